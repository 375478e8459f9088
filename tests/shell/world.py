"""A real shell, gate and workspace between a relay and a browser that are played in memory, so that steps are quick."""

import asyncio
import errno
import itertools
import json
import shutil
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

from mobile_shell.model.apps import App, origin_of
from mobile_shell.model.config import Config
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Wire
from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.model.views import View
from mobile_shell.shell import Shell
from pagewire.wire import jsonrpc
from pagewire.wire.frames import pack, unpack

TRIPS = App("trips", "Trips", "https://trips.test/")
LEAVE = App("leave", "Leave", "https://portal.test/leave/")
PAY = App("pay", "Pay", "https://portal.test/pay/")
HR = App("hr", "HR", "https://hr.test/")
SILENT = App("silent", "Silent", "https://silent.test/")
"""Its pages never say who is signed in, and ask for a password if nobody is."""
COMPANY = Config("https://relay.test", "key", (TRIPS, LEAVE, PAY), "Example")

TOOLS = [{"name": "whoami", "annotations": {"readOnlyHint": True}}, {"name": "save_note"}, {"name": "hang"}]
PAGE_TOOLS = [
    {"name": "read_page", "annotations": {"readOnlyHint": True}},
    {"name": "submit_form", "_meta": {"pagewire/once": True}},
]
INIT = {"protocolVersion": "2025-11-25", "capabilities": {}}
TURNS = 200
"""More turns of the event loop than the longest chain of callbacks takes."""


async def settle():
    """Run the event loop until it has nothing to do. uvloop does not say when that is, but no step here takes time."""
    for _ in range(TURNS):
        await asyncio.sleep(0)


def soon(callback, *arguments):
    asyncio.get_running_loop().call_soon(callback, *arguments)


class Page:
    """One load of a page. It follows `page_script/src/bridge/index.ts`, and its tools act with the browser's cookie."""

    def __init__(self, view, url):
        self.view, self.browser, self.url, self.origin = view, view.browser, url, origin_of(url)
        self.declares, self.serving, self.user = self.origin != SILENT.origin, False, None
        self.sign_of_life, self.outdated = {"draft": False}, False
        self.engine, self.chunks = None, set()
        if self.declares:
            self.user = self.browser.cookies.get(self.origin, "ann")
            self.login = self.browser.declare(self.origin, self.user)
        view.page = self
        view.watcher.joined(Wire(self.origin, lambda text: soon(self.receive, *json.loads(text))))

    @property
    def tools(self):
        page_tools = PAGE_TOOLS if self.engine and self.engine["pageTools"] else []
        own = [] if self.url.endswith("/help") else TOOLS
        return [tool | {"inputSchema": {"type": "object"}} for tool in (*own, *page_tools)]

    def post(self, *message):
        if self.view.page is self:
            self.view.watcher.heard(json.dumps(message))

    def set_user(self, user):
        self.login = self.browser.declare(self.origin, user)
        if user != self.user:
            ended, self.user = bool(self.user), user
            self.serving, self.outdated = self.serving and not ended, ended and not user
            self.post("user", user, ended)

    def check_login(self):
        if self.declares and self.login != self.browser.logins[self.origin]:
            self.login, self.user, self.serving = self.browser.logins[self.origin], None, False
            self.outdated = True
            self.post("user", None, True)

    def receive(self, kind, number=None, body=None, *more):
        if self.view.page is not self:
            return
        self.check_login()
        if kind == "hello":
            self.serving = True
            if self.outdated:
                self.post("outdated")
            if self.declares:
                self.post("user", self.user, False)
            login_page = not self.declares and not self.browser.cookies.get(self.origin, "ann")
            password = login_page or self.browser.shows_password
            self.post("page", self.url, self.browser.titles.get(self.origin, ""), True, password)
            self.post("tools", [] if login_page else self.tools, True)
        elif kind == "engine":
            before, self.engine = self.tools, number
            if self.serving and self.tools != before:
                self.post("tools", self.tools, True)
        elif kind == "ask":
            tool = next((t for t in self.tools if t["name"] == body), "No such tool.")
            if body == "submit_form" and more:
                tool = tool | {"pagewire/unlisted": {}, "pagewire/preview": self.browser.preview}
            self.post("answer", number, self.sign_of_life if body is None else tool)
        elif kind == "message" and self.serving and "id" in body and body["params"].get("name") != "hang":
            acted = {"url": self.url, "user": self.browser.cookies.get(self.origin, "ann"), "shown": self.user}
            self.browser.requests.append(body)
            result = {"content": [{"type": "text", "text": json.dumps(acted)}], "tools": self.tools} | INIT
            result |= {"resultType": "complete"} if jsonrpc.is_modern(body) else {}
            self.post("message", number, {"jsonrpc": "2.0", "id": body["id"], "result": result}, None)


class Frame(View):
    """Addresses that end in /404 or /plain have no script."""

    def __init__(self, browser, watcher, origins):
        super().__init__(watcher, origins)
        self.browser, self.page, self.url = browser, None, None
        self.load(watcher.url)

    def load(self, url):
        self.page, self.url = None, url
        soon(self._arrive, url)

    def bring(self, chunk):
        self.page.chunks.add(chunk)

    def follow_link(self, url):
        """As in a frame, the shell learns the address only from the next page's script."""
        self.page.post("leave", "The page navigated.")
        self.load(url)

    def _arrive(self, url):
        if self.url is url and not self.page:
            if not url.endswith(("/404", "/plain")):
                Page(self, url)
            soon(self.watcher.finished)

    async def diagnose(self):
        return Diagnosis("http_error", detail="404") if self.url.endswith("/404") else Diagnosis("no_script")

    def close(self):
        self.page = self.url = None

    unload = close


class Browser:
    """Everybody starts signed in as ann."""

    def __init__(self):
        self.cookies, self.logins, self.titles, self.frames = {}, {}, {}, []
        self.requests = []
        self.preview = {"page": "Trip 7", "url": "/7", "form": "Trip", "button": "Save", "changes": [], "seal": "one"}
        self.shows_password = False
        """Pages have a password field even while somebody is signed in."""
        self._numbers = itertools.count()

    def open(self, watcher, origins):
        self.frames.append(Frame(self, watcher, origins))
        return self.frames[-1]

    def show(self, view):
        pass

    def declare(self, origin, user, *, events=True):
        """What pages note in localStorage. A frozen page gets no event, and notices with the shell's next message."""
        if origin not in self.logins or self.logins[origin][0] != user:
            self.logins[origin] = (user, next(self._numbers))
            for frame in self.frames:
                if events and frame.page:
                    soon(frame.page.check_login)
        return self.logins[origin]


class Relay:
    """The transport of the shell's session, and the hosts beyond it."""

    name = "websocket"
    timed_out = "The relay does not answer."

    def __init__(self):
        self.online, self._answers, self._numbers = True, {}, itertools.count()

    def connect(self, listener):
        self._listener = listener
        soon(listener.opened)
        return SimpleNamespace(send=self._hear, close=lambda: None)

    async def wait_closed(self):
        pass

    def _hear(self, frame):
        header, payload = unpack(frame)
        if header["t"] == "hello" and self.online:
            self._load = json.loads(payload)["load"]
            soon(self._listener.received, pack({"t": "welcome", "rev": header["rev"]}, b""))
        elif header["t"] == "res" and "end" in header and not self._answers[header["x"]].done():
            self._answers[header["x"]].set_result(json.loads(payload) if payload else header["end"])

    def call(self, token, tool, arguments, era):
        """The future response, or "share" for a share that has ended."""
        name = f"front.{(number := next(self._numbers))}"
        answer = self._answers[name] = asyncio.get_running_loop().create_future()
        params = {"name": tool, "arguments": arguments}
        if era == "modern":
            envelope = {"kind": "modern", "host": "host"}
            params["_meta"] = {jsonrpc.VERSION_KEY: jsonrpc.MODERN_VERSION}
        else:
            envelope = {"kind": "legacy", "channel": "host", "init": INIT}
        request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        body = f"{json.dumps(envelope | {'token': token, 'ttl': 600_000})}\n{json.dumps(request)}"
        header = {"t": "req", "x": name, "load": self._load, "to": "front", "i": 0, "of": 1}
        self._listener.received(pack(header, body.encode()))
        return answer


def value_of(response):
    """What a tool returned, or None if the call failed."""
    result = response.get("result") if isinstance(response, dict) else None
    return json.loads(result["content"][0]["text"]) if result and not result.get("isError") else None


class World:
    def __init__(self, folder, **options):
        self.folder, self.browser, self.relay, self.disk_full = folder, Browser(), Relay(), False
        self.shell, self._options = None, {"built_in": COMPANY, "keychain": None} | options

    @property
    def grants(self):
        return self.shell.grants

    @property
    def questions(self):
        return self.shell.session.questions

    def fsync(self, descriptor):
        if self.disk_full:
            raise OSError(errno.ENOSPC, "No space left on device")

    async def restart(self, *, crash=False):
        """After a crash the next run has only what was on the disk."""
        if self.shell:
            if crash:
                after = self.folder.with_name(f"{self.folder.name}+")
                self.folder = shutil.copytree(self.folder, after, ignore=shutil.ignore_patterns(".*"))
            await self.shell.__aexit__()
        timeouts = TabTimeouts(load=60, grace=0.0, quiet=0, answer=60)
        self.shell = Shell(self.browser, folder=self.folder, tab_timeouts=timeouts, **self._options)
        await self.shell.__aenter__()
        await settle()

    async def open(self, wanted, new=False):
        tab = self.shell.tabs.open(wanted, new)
        await settle()
        return tab

    async def set_up(self, *apps):
        await self.shell.configure(replace(COMPANY, apps=apps))
        await settle()

    async def share(self, *apps, access="full"):
        return await self.grants.share_workspace(apps, access=access, expires_in=None)

    async def sign_in(self, origin, user, *, tab=None, events=True):
        """In `tab`, without a load, or else in an ordinary tab of the browser."""
        self.browser.cookies[origin] = user
        if tab:
            tab.view.page.set_user(user)
        else:
            self.browser.declare(origin, user, events=events)
        await settle()

    async def start(self, share, tool, era="modern", **arguments):
        response = self.relay.call(share.token, tool, arguments, era)
        await settle()
        return response

    async def call(self, share, tool, era="modern", **arguments):
        """The tool's value, or None. It fails if the call waits for anything."""
        return value_of((await self.start(share, tool, era, **arguments)).result())

    async def acts_as(self, share, prefix, era="modern"):
        acted = await self.call(share, f"{prefix}__whoami", era)
        return acted["user"] if acted else "refused"

    async def answer(self, response, answer):
        [question] = self.questions
        question.answer(answer)
        await settle()
        return value_of(response.result())


@asynccontextmanager
async def running_world(folder, **options):
    world = World(folder / "shell", **options)
    with patch("pagewire.session.relay_transport", lambda *_: world.relay), patch("os.fsync", world.fsync):
        await world.restart()
        try:
            yield world
        finally:
            await world.shell.__aexit__()
