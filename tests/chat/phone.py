"""The whole shell in a browser of a phone's size, with chat open."""

import re
from contextlib import asynccontextmanager
from urllib.parse import quote

from mobile_shell.launch import in_browser
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from mobile_shell.ui.chat import screen
from tests.chat.desk import Desk
from tests.support.flet_ui import PHONE, FletUI
from tests.support.host import eventually


class Phone(FletUI):
    shell = desk = flet_page = window = None
    received = 0
    """How many bytes the shell has sent to the screen."""

    def __init__(self, page):
        def count(frame):
            self.received += len(frame)

        super().__init__(page)
        page.on("websocket", lambda socket: socket.on("framereceived", count))

    async def follow_link(self, url):
        """As a phone hands over pagewire://chat?url=…"""
        await self.flet_page.push_route(f"/?url={quote(url, safe='')}")

    async def allow(self, title):
        await (button := self.button(f"Allow {title}")).wait_for()
        await eventually(lambda: self.desk.host.conversation.settled)
        await button.click()

    async def say(self, text):
        await self.fill(re.compile(".*"), text)
        await self.click("Send")


@asynccontextmanager
async def open_phone(context, folder, size=PHONE, **options):
    pages, windows = [], []

    async def show(page, shell):
        pages.append(page)
        windows.append(await draw(page, shell))

    async with in_browser(show, port=0, files=assets.files(), folder=folder, keychain=None, **options) as shell:
        shell.store.save("settings", {"welcomed": True})
        phone = await Phone.open(context, shell.surface.url, size)
        try:
            await phone.click(re.compile("Chat|对话"))
            phone.shell, phone.desk = shell, Desk(await eventually(lambda: screen._hosts.get(shell)))
            [phone.flet_page], [phone.window] = pages, await eventually(lambda: windows)
            yield phone
        finally:
            await phone.page.close()
            if phone.desk:
                await phone.desk.host.close()
