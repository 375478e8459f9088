"""One tab as a `Backend`. Messages pass through unchanged."""

from collections.abc import Callable

from mobile_shell.document import Document, Gone
from mobile_shell.tabs import Tab
from pagewire.backend import Channel, Peer, Target
from pagewire.wire import jsonrpc
from pagewire.wire.jsonrpc import Message, member

Objection = Callable[[Document], str | None]
"""Says why a share may not use a document."""


def is_modern(request: Message) -> bool:
    return str(member(member(request, "params"), "_meta").get(jsonrpc.VERSION_KEY, "")) >= jsonrpc.MODERN_VERSION


class TabBackend:
    def __init__(self, tab: Tab, objection: Objection) -> None:
        self.tab, self._objection = tab, objection

    def document(self) -> Document | str:
        """The document to serve from, or a sentence that says why there is none."""
        document = self.tab.document
        if not document or not document.revision or self.tab.status == "loading":
            return self.tab.detail
        return self._objection(document) or document

    def open(self, peer: Peer) -> Channel:
        document = self.document()
        return _Waiting(self, peer) if isinstance(document, str) else document.open(peer)

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target | str:
        await self.tab.settled()
        if isinstance(document := self.document(), str):
            return document
        try:
            tool = (not fresh and document.tools.get(name)) or await document.ask(name)
        except Gone as gone:
            return f"{gone} The call did not run."
        return Target(tool, arguments, document.origin, document.user) if isinstance(tool, dict) else str(tool)


class _Waiting:
    """A channel to a page that is not there. It holds messages while the page loads, and otherwise says why not."""

    def __init__(self, backend: TabBackend, peer: Peer) -> None:
        self._backend, self._peer = backend, peer
        self._held: list[Message] = []
        self._refused = False
        self._channel: Channel | None = None
        self._unsubscribe = backend.tab.changed.subscribe(self._review)

    def send(self, message: Message) -> None:
        if self._channel:
            self._channel.send(message)
        elif message.get("method") == "notifications/cancelled":
            cancelled = member(message, "params").get("requestId")
            self._held = [held for held in self._held if held.get("id") != cancelled]
        else:
            self._held.append(message)
            self._review()

    def close(self) -> None:
        self._unsubscribe()
        self._held.clear()
        if self._channel:
            self._channel.close()

    def _review(self) -> None:
        found = self._backend.document()
        if isinstance(found, str):
            if self._refused or self._backend.tab.status != "loading":
                self._refuse(found)
            return
        self._unsubscribe()
        if self._refused:
            # The conversation has lost its beginning, so its other end must start it again.
            self._peer.lost("The page was loaded.")
            return
        self._channel = found.open(self._peer)
        while self._held:
            self._channel.send(self._held.pop(0))

    def _refuse(self, reason: str) -> None:
        # Hosts do not open a subscription again, so that one waits for as long as it takes.
        while message := next((held for held in self._held if held.get("method") != "subscriptions/listen"), None):
            self._held.remove(message)
            self._refused = True
            if "method" in message and "id" in message:
                text = f"{reason} The call did not run."
                self._peer.deliver(jsonrpc.failure(message, text, modern=is_modern(message)))
