"""A visitor's Chromium, of a phone's size."""

import re
from urllib.parse import urlsplit

from tests.support.flet_ui import MARK_HEARD_FIELDS, PHONE, FletUI

RIVE = "rive_native.js"


class Phone(FletUI):
    """`requests` has each request's line and headers, and `received` all that came over sockets."""

    def __init__(self, page):
        super().__init__(page)
        self.requests, self.received, self.errors = [], b"", []
        self._stopped = set()
        page.on("request", self._note_request)
        page.on("requestfailed", self._note_failure)
        page.on("websocket", self._watch)
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("console", self._note_violation)

    @property
    def hosts(self):
        """Those that it asked for anything, unless the page's policy stopped the request before it left."""
        urls = {line.split()[0] for line in self.requests if line.startswith(("http", "ws"))}
        return {urlsplit(url).netloc for url in urls - self._stopped}

    def _note_failure(self, request):
        if request.failure == "csp":
            self._stopped.add(request.url)

    def _note_violation(self, line):
        # Flet always asks a CDN for one script, which the policy refuses.
        if "Content Security Policy" in line.text and RIVE not in line.text:
            self.errors.append(line.text)

    def _note_request(self, request):
        self.requests.append(f"{request.url.partition('#')[0]} {request.headers}")

    def _watch(self, socket):
        def keep(frame):
            self.received += frame

        self.requests.append(socket.url)
        socket.on("framereceived", keep)

    async def say(self, text):
        await self.fill(re.compile(".*"), text)
        await self.click(re.compile("^(Send|发送)$"))

    async def reload(self):
        await self.page.reload()
        await self.turn_semantics_on()


async def press_chat_now(context, address, size=PHONE):
    phone = Phone(await context.new_page())
    await phone.page.set_viewport_size(size)
    await phone.page.add_init_script(MARK_HEARD_FIELDS)
    await phone.page.goto(address)
    await phone.button(re.compile("Chat now|立即对话")).click()
    return phone


async def open_chat(context, address, size=PHONE):
    phone = await press_chat_now(context, address, size)
    await phone.turn_semantics_on()
    return phone
