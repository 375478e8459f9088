"""What a session serves: anything that opens plain JSON-RPC streams and can say what a tool call would reach."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from pagewire.wire.jsonrpc import Message, RequestId, member

SHARE_KEY = "pagewire/share"
"""The key in a request's `_meta` under which the gate names its share."""
SEAL_KEY = "pagewire/seal"
"""The key in a request's `_meta` under which the gate passes on the seal of the preview that the user approved."""
ONCE_KEY = "pagewire/once"
"""The key in a tool's `_meta` that rules out "always", as its arguments decide what it does."""
NAME_KEY = "pagewire/inner"
"""The key in a listed tool's `_meta` for the name that it has in its app, with or without `app__`."""
PORTAL_KEY = "pagewire/portal"
"""The key in the `_meta` of a portal's `call_tool`, when that is looked up. What it would run can be looked up too."""


class Channel(Protocol):
    """The server's end of one MCP conversation: a legacy session, or a single 2026-07-28 request."""

    def send(self, message: Message) -> None:
        """Hand the server a message. The receiver may keep it, but must not change it."""

    def close(self) -> None:
        """Cancel whatever runs on the channel. Nothing is delivered afterwards."""


class Peer(Protocol):
    """The host's end of a channel."""

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        """Hand the host a message. `related` is the host's request that a question or notification belongs to."""

    def lost(self, reason: str) -> None:
        """The server went away. `reason` is a sentence for the host, such as "The page navigated to /login."

        Running calls fail with it. Streams and legacy sessions go on, through a newly opened channel.
        """

    def when_startable(self, request: RequestId, start: Callable[[], None]) -> None:
        """For a call that has waited in a backend's queue. Calls `start` once it may run, or cancels it."""
        start()


@dataclass(frozen=True)
class Change:
    label: str
    before: str
    after: str


@dataclass(frozen=True)
class Preview:
    """The form that a call would send, in the page's own words."""

    page: str
    """The page's title."""
    url: str
    form: str
    button: str
    changes: tuple[Change, ...]
    seal: str
    """Differs whenever anything else here would, or where the form goes."""


@dataclass(frozen=True)
class Inspection:
    """What a call would do beyond what its arguments say. It is for the user, and never for the host."""

    unlisted: Message = field(default_factory=dict)
    """What a form would send beside its schema's fields, such as its hidden ones. A secret is masked."""
    preview: Preview | None = None


@dataclass(slots=True)
class Target:
    """What a `tools/call` would run. The gate judges this, and shows it to the user."""

    tool: Message
    """The tool's definition, as `tools/list` gives it. Under `pagewire/…` a backend adds what else approvals bind."""
    arguments: Message
    origin: str = ""
    """Where the tool lives, if a backend has several places. "Always" binds it."""
    user: str | None = None
    """Whom that place has declared as logged in."""
    free: bool = False
    """The backend guards this call itself, so it runs at every access level."""
    check: Callable[[], Awaitable[Inspection | None]] | None = field(default=None, compare=False)
    """Raises `Failure` if the tool would refuse or change the arguments, so that nobody is asked in vain."""
    app: str = ""
    """The name of the app that has the tool, if a backend has several."""
    title: str = ""
    """The tool as people read it."""
    terms: str = ""
    """Kept with an "always" choice, so that the backend can tell when that is void. See `Share.keep_always`."""
    aliases: tuple[str, ...] = ()
    """Its other names, such as `app__tool`. A policy's rule for any of them holds for this call."""

    @property
    def can_always(self) -> bool:
        return not member(self.tool, "_meta").get(ONCE_KEY)


class Backend(Protocol):
    """What stands behind the gate. A failure that it makes itself carries its fate; any other error counts as `ran`."""

    def open(self, peer: Peer) -> Channel: ...

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target:
        """What calling `name` would run. Raises `Failure` if nothing would. `fresh` rules out a stale answer."""


class OwnPeer(Peer):
    """The peer of a request that Pagewire makes itself."""

    def __init__(self) -> None:
        self.response: asyncio.Future[Message] = asyncio.get_running_loop().create_future()

    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        if "method" not in message and not self.response.done():
            self.response.set_result(message)

    def lost(self, reason: str) -> None:
        self.deliver({})
