"""One tab as a `Backend`. Messages pass through unchanged."""

from mobile_shell.model.document import Document, stamped
from mobile_shell.model.naming import tool_title
from mobile_shell.model.tab import Tab
from mobile_shell.workspace.page_tools import withheld
from mobile_shell.workspace.policy import Policy
from mobile_shell.workspace.teaching import check_teaching
from pagewire.backend import PORTAL_KEY, Channel, Inspection, Peer, Target
from pagewire.gate.rules import names_of
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, is_modern, member
from pagewire.wire.policy import wrapped_names


class TabBackend:
    """Serves a tab's page for as long as a policy's grant allows it."""

    def __init__(self, tab: Tab, policy: Policy) -> None:
        self.tab, self._policy = tab, policy

    def document(self) -> Document:
        """The document to serve from. Raises `Failure` if there is none, or it may not be used."""
        return self._policy.grant.page_of(self.tab)

    def connect(self, peer: Peer) -> Channel:
        """Raises `Failure` like `document`. A channel outlives the grant that opened it, so each request is checked."""
        document = self.document()

        def check(request: Message) -> None:
            self._policy.grant.check(self.tab, document)
            check_teaching(self.tab, request)
            if request["method"] == "tools/call":
                self._check_tool(member(request, "params").get("name"))

        return document.open(peer, check)

    def _check_tool(self, name: object) -> None:
        if refusal := self._policy.denial(self.tab, name) or withheld(self._policy.grant, self.tab, name):
            raise refusal

    @property
    def serving(self) -> bool:
        try:
            self.document()
        except Failure:
            return False
        return True

    def listed(self) -> Document | None:
        """The document whose lists the agent may see: the one that serves, or the one that a sleeping tab had."""
        page, grant = self.tab.slept, self._policy.grant
        if not page:
            return self.tab.document if self.serving else None
        # A grant with no user at this origin yet takes the one whom the page declares when it wakes.
        same_login = page.origin not in grant.logins or grant.acts_as(page.origin, page.user)
        return page if same_login and not page.outdated and grant.covers(self.tab) else None

    def open(self, peer: Peer) -> Channel:
        try:
            return self.connect(peer)
        except Failure:
            return _PendingChannel(self, peer)

    async def target(self, name: str, arguments: Message, *, fresh: bool) -> Target:
        await self.tab.settled()
        document = self.document()
        tool = (not fresh and document.tools.get(name)) or await document.tool(name)
        if document.is_guest:
            # The first to sign in becomes the share's user, and has approved nothing yet.
            tool = tool | {"pagewire/guest": True}

        async def check() -> Inspection:
            self._check_tool(name)
            return await document.check(name, arguments)

        app, title = self.tab.app.name, tool_title(name, tool)
        user = document.signed_in
        terms = self._policy.grant.terms(self.tab.app, document)
        names = [*names_of(tool), *await self._wrapped(document, name, arguments)]
        aliases = tuple(alias for each in (name, *names) for alias in self._policy.aliases(self.tab, each))
        return Target(
            tool, arguments, document.origin, user, check=check, app=app, title=title, terms=terms, aliases=aliases
        )

    async def _wrapped(self, document: Document, name: str, arguments: Message) -> list[str]:
        """The names of what a portal in this tab would run.

        Only the portal knows what a shortened one stands for, so this raises `Failure` if it cannot say.
        """
        names = wrapped_names(name, arguments)
        tool = await document.tool(name) if names else {}
        for inner in names.copy():
            if not member(tool, "_meta").get(PORTAL_KEY):
                break
            name = name.removesuffix("call_tool") + inner
            tool = await document.tool(name)
            names += names_of(tool)
        return names


class _PendingChannel:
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
            self._held.append(stamped(message))
            if self._backend.tab.status == "asleep":
                self._backend.tab.wake()
            self._review()

    def close(self) -> None:
        self._unsubscribe()
        self._held.clear()
        if self._channel:
            self._channel.close()

    def _review(self) -> None:
        status = self._backend.tab.status
        try:
            self._backend.document()
        except Failure as failure:
            if status != "loading" and not (self._refused and status == "asleep"):
                self._refuse(failure)
                return
            if not self._refused:
                return
        self._unsubscribe()
        if self._refused:
            # The conversation has lost its beginning, so its other end must start it again. It hears that before the
            # next page is there, or the call that waits for that page would be lost with it.
            self._peer.lost("The page was loaded again.")
            return
        self._channel = self._backend.connect(self._peer)
        while self._held:
            self._channel.send(self._held.pop(0))

    def _refuse(self, failure: Failure) -> None:
        # Hosts do not open a subscription again, so that one waits for as long as it takes.
        while message := next((held for held in self._held if held.get("method") != "subscriptions/listen"), None):
            self._held.remove(message)
            self._refused = True
            if "method" in message and "id" in message:
                self._peer.deliver(failure.response(message, modern=is_modern(message)))
