"""The shell's end of the bridge to one loaded page. `page_script/src/bridge/` is the other.

Each message is a JSON array. The shell sends:

    ["hello"]                        drop every channel, and report the user, the page and the tools
    ["message", channel, message, t] the first one opens the channel; t is when the shell took it, in milliseconds
    ["close", channel]
    ["engine", settings]             page tools and adapters to serve from now on; see `page_script/src/engine.ts`
    ["teach", command, value]        for the recorder, which answers with "recorded"; see `teach/showing.py`
    ["ask", number, name]            for a tool's current definition; with null for a name, for a sign of life
    ["ask", number, name, arguments] the same, and whether the tool would take these arguments
    ["account", key]                 the echo of the page's own; what follows was let in under that account
    ["who", number]                  find out afresh who is signed in, report the account, and answer
    ["cookies", number, digests]     the answer to the page's own
    ["sync", number, t]              the echo of the page's own; a call from before t may not start

The page sends:

    ["join"]
    ["user", user, ended]            if a login ended, the page serves nothing until the next "hello"
    ["account", name, key, lapsed]   from a page that declares no user; see `account.py`
    ["cookies", number]              asks for digests of the cookies that scripts cannot read
    ["outdated"]                     after "hello": a login ended while this page was loaded
    ["page", url, title, loaded, asks for a password]
    ["icon", data URL]               a PNG of at most 64 by 64 pixels
    ["tools", definitions, true]     without `true` the script is of 0.1.0, and a fate in a reply is a tool's own claim
    ["message", channel, message, related]
    ["answer", number, value]        for a tool, its definition, or a sentence that says why there is none,
                                     or in a list, one that says why it would refuse the arguments, perhaps with a
                                     code and advice. With arguments, a definition has a form's other values under
                                     "pagewire/unlisted", and the engine's "pagewire/preview".
                                     A sign of life is {"draft": the user has unsent input}, or from 0.1.0 `true`
    ["sync", number]                 a call came late, and waits for the echo in case it was cancelled since
    ["problem", reason]              the engine did not start
    ["leave", reason]
"""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mobile_shell.model.account import Account
from mobile_shell.model.apps import origin_of
from mobile_shell.model.icons import read_icon
from mobile_shell.model.requests import OpenRequests
from pagewire.backend import Change, Inspection, Peer, Preview
from pagewire.wire.access import READS
from pagewire.wire.failures import CODES, FATE_KEY, Failure, as_app_error, marks_of
from pagewire.wire.jsonrpc import Message, dumps, is_modern
from pagewire.wire.values import checked_answer, refusal_of_values

MAX_QUEUED = 20
"""Seconds. While the link is down no cancellation can arrive, and after longer the relay may have answered the host."""

QUEUED = "pagewire/queued"
"""The key under which a message carries, from queue to queue, the time at which it entered the first."""

_numbers = itertools.count(1)


def stamped(message: Message) -> Message:
    """A message as it enters the shell's queues. A time that a host wrote can only make it older."""
    now, given = time.time(), message.get(QUEUED)
    return message | {QUEUED: given if isinstance(given, float) and 0 < given < now else now}


def _preview(given: Any) -> Preview | None:
    if given is None:
        return None
    try:
        changes = tuple(Change(*(str(one[key]) for key in ("label", "before", "after"))) for one in given["changes"])
        page, url, form, button, seal = (str(given[key]) for key in ("page", "url", "form", "button", "seal"))
    except (TypeError, KeyError):
        raise Failure("internal", "The page could not say what the call would do.") from None
    return Preview(page, url, form, button, changes, seal)


@dataclass(frozen=True, eq=False)
class Wire:
    """A surface's way into one document. The surface vouches for the origin."""

    origin: str
    send: Callable[[str], None]


class Document:
    """One load of a page: its tools, its declared user and its open channels. None of them outlives it."""

    def __init__(self, wire: Wire, engine: Message | None = None) -> None:
        self.wire, self.origin = wire, wire.origin
        self.url = self.title = ""
        self.icon: bytes | None = None
        self.number = next(_numbers)
        self.tools: dict[str, Message] = {}
        self.revision = 0
        """Grows whenever one of the page's lists may have changed."""
        self.user: str | None = None
        self.declared = False
        """Whether the page has said who is logged in, if only that nobody is."""
        self.account: Account | None = None
        """Who is signed in to a page that declares no user."""
        self.reported: Account | None = None
        """The account that the page last reported. `account` is unknown while another page has newer word."""
        self.lapsed = False
        """The account's login has ended since the page was loaded."""
        self.outdated = False
        """The login has changed since the page declared it. See `logins.py`."""
        self.loaded = self.asks_password = False
        self.recent_script = False
        """Its script is later than 0.1.0, so it marks fates and checks the values of tool calls itself."""
        self.lists: dict[str, list[Message]] = {}
        """By method, the lists that hosts have read since the last `revision`."""
        self.requests = OpenRequests()
        self._peers: dict[int, Peer] = {}
        self._asked: dict[int, asyncio.Future[object]] = {}
        self._lookups = 0
        self.engine: Message = engine or {}
        """The engine's settings. Empty if the app has neither page tools nor adapters."""
        self.engine_problem = ""
        """Why the engine did not start, in the page's words."""
        self.relisting = False
        """The engine's settings have changed, and `tools` are still those from before."""
        self._greet()

    def _greet(self) -> None:
        # In this order, the first list of tools waits for the engine's.
        self.post("engine", self.engine)
        self.post("hello")

    def use_engine(self, settings: Message) -> None:
        self.engine, self.engine_problem, self.relisting = settings, "", True
        self.post("engine", settings)

    @property
    def busy(self) -> bool:
        """A mere sign of life is not work."""
        return bool(self.requests or self._lookups)

    @property
    def signed_in(self) -> str | None:
        """The name of whoever the page declared, or the engine read."""
        return self.user or (self.account and self.account.name) or None

    @property
    def is_guest(self) -> bool:
        """It is known that nobody is signed in."""
        return self.account.name is None if self.account else self.declared and not self.user

    @property
    def has_lapsed(self) -> bool:
        """The app has answered that nobody is signed in to a page that declares no user."""
        return bool(self.account and (self.lapsed or (self.account.name is None and self.account.key)))

    def post(self, *message: object) -> None:
        self.wire.send(dumps(message).decode())

    def sync(self, number: int) -> None:
        self.post("sync", number, (time.time() - MAX_QUEUED) * 1000)

    def open(self, peer: Peer, check: Callable[[Message], None]) -> "DocumentChannel":
        """`check` runs before each request, and refuses it by raising `Failure`."""
        number = next(_numbers)
        self._peers[number] = peer
        return DocumentChannel(self, number, self._peers, check)

    async def ask(self, tool: str | None, *arguments: Message) -> object:
        """Raises `Failure` if the document goes away before it answers."""
        return await self._request("ask", tool, *arguments, is_work=tool is not None)

    async def _request(self, kind: str, *fields: object, is_work: bool) -> object:
        number = next(_numbers)
        answer = self._asked[number] = asyncio.get_running_loop().create_future()
        self.post(kind, number, *fields)
        self._lookups += is_work
        try:
            return await answer
        finally:
            del self._asked[number]
            self._lookups -= is_work

    async def find_account(self, timeout: float) -> None:
        """Have the page ask its app who is signed in. A page that is silent or goes leaves `account` as it was."""
        with contextlib.suppress(Failure, TimeoutError):
            await asyncio.wait_for(self._request("who", is_work=True), timeout)

    async def answers(self, timeout: float) -> bool:
        """False if the page stays silent. One that goes away meanwhile has not."""
        try:
            await asyncio.wait_for(self.ask(None), timeout)
        except TimeoutError:
            return False
        except Failure:
            pass
        return True

    async def may_hold_draft(self, timeout: float) -> bool:
        """False only if the page says that the user has typed nothing there that is unsent."""
        try:
            return await asyncio.wait_for(self.ask(None), timeout) != {"draft": False}
        except (Failure, TimeoutError):
            return True

    async def tool(self, name: str) -> Message:
        """A tool's current definition. Raises `Failure`."""
        answer = await self.ask(name)
        if not isinstance(answer, dict):
            raise Failure("no_tool", str(answer))
        return answer

    async def check(self, name: str, arguments: Message) -> Inspection:
        """What a form would send beside the arguments. Raises `Failure` if the tool would refuse or change them."""
        if refusal := refusal_of_values({"method": "tools/call", "params": {"arguments": arguments}}, in_page=True):
            raise refusal
        match await self.ask(name, arguments):
            case str(reason):
                raise Failure("no_tool", reason)
            case [str(reason)]:
                raise Failure("invalid", reason)
            case [str(reason), code, str(advice)] if code in CODES:
                raise Failure(code, reason, advice=advice)
            case {"pagewire/unlisted": dict(unlisted), **more}:
                return Inspection(unlisted, _preview(more.get("pagewire/preview")))
        return Inspection()

    def hear(self, kind: str, fields: list[Any]) -> bool:
        """Take a message from the page. True if its tab must hear of it too."""
        match kind:
            case "message":
                self.deliver(*fields)
            case "answer":
                self.answered(*fields)
            case "sync":
                self.sync(*fields)
            case "join":
                if not self.revision:
                    self._greet()
            case _:
                self._note(kind, fields)
                return True
        return False

    def _note(self, kind: str, fields: list[Any]) -> None:
        if kind == "tools":
            self.tools = {tool["name"]: tool for tool in fields[0] if isinstance(tool.get("name"), str)}
            self.recent_script = fields[1:2] == [True]
            self.revision += 1
            self.lists.clear()
        elif kind == "page":
            url, title, self.loaded, self.asks_password = fields
            self.title = str(title)[:200]
            self.url = url if origin_of(url) == self.origin else self.url
        elif kind == "icon":
            self.icon = self.icon or read_icon(fields[0])
        elif kind == "outdated":
            self.outdated = True
        elif kind == "problem":
            self.engine_problem = str(fields[0])[:500]

    def leave_reason(self, url: str) -> str:
        """For a page whose own reason never arrived. It leaves out the query, which can hold a secret."""
        where = url.partition("#")[0].partition("?")[0]
        return "The page was reloaded or left." if url == self.url else f"The page navigated to {where}."

    def deliver(self, channel: int, message: Message, related: object) -> None:
        well_formed = isinstance(message.get("method", ""), str) and isinstance(message.get("id", 0), str | int)
        if well_formed and (peer := self._peers.get(channel)):
            self.requests.received(channel, message)
            if not self.recent_script and FATE_KEY in marks_of(message):
                message = as_app_error(message)
            peer.deliver(message, related if isinstance(related, str | int) else None)

    def answered(self, number: int, value: object) -> None:
        if (answer := self._asked.get(number)) and not answer.done():
            answer.set_result(value)

    def hang_up(self, reason: str) -> None:
        """End every channel of a page that stays."""
        for number in list(self._peers):
            self.post("close", number)
        self.end(reason)

    def end(self, reason: str) -> None:
        peers = list(self._peers.values())
        self._peers.clear()
        self.requests = OpenRequests()
        for peer in peers:
            peer.lost(reason)
        for answer in self._asked.values():
            if not answer.done():
                answer.set_exception(Failure("lost", reason))


class DocumentChannel:
    def __init__(
        self, document: Document, number: int, peers: dict[int, Peer], check: Callable[[Message], None]
    ) -> None:
        self._document, self._number, self._peers, self._check = document, number, peers, check

    def send(self, message: Message) -> None:
        if not (peer := self._peers.get(self._number)):
            return
        message = stamped(message)
        queued = message.pop(QUEUED)
        if "method" not in message:
            message = checked_answer(message, in_page=True)
        elif "id" in message and (refusal := self._refusal(message, queued)):
            peer.deliver(refusal.response(message, modern=is_modern(message)))
            return
        self._document.requests.sent(self._number, message)
        self._document.post("message", self._number, message, round(queued * 1000))

    def close(self) -> None:
        if self._peers.pop(self._number, None):
            self._document.requests.closed(self._number)
            self._document.post("close", self._number)

    def _refusal(self, request: Message, queued: float) -> Failure | None:
        try:
            self._check(request)
        except Failure as failure:
            return failure
        if request["method"] in READS:
            return None
        if time.time() > queued + MAX_QUEUED:
            return Failure("busy", "The page did not take the call in time.", advice="Try again.")
        if self._document.recent_script and request["method"] == "tools/call":
            return None
        return refusal_of_values(request, in_page=True)
