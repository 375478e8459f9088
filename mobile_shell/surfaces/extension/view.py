"""One tab of the shell, which follows one tab of the browser."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

from mobile_shell.model.apps import origin_of
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Document, Wire
from mobile_shell.model.tab import Tab
from mobile_shell.model.views import View
from mobile_shell.surfaces.probe import probe


@dataclass(frozen=True)
class TabState:
    """What the extension says of a browser's tab. `extension/src/messages.ts` explains the fields."""

    id: int
    url: str
    loading: bool
    asleep: bool
    wire: int
    origin: str
    going: str
    sent: bool
    held: bool
    key: str = ""


class Browser(Protocol):
    """What a view needs of its surface."""

    granted: frozenset[str]

    @property
    def connected(self) -> bool: ...

    def tell(self, *command: object) -> None: ...

    def post(self, wire: int, text: str) -> None: ...

    async def cookies(self, url: str) -> dict[str, str]: ...

    def announce_sites(self, *, again: bool = False) -> None: ...

    def forget(self, view: "ExtensionView") -> None: ...


class ExtensionView(View):
    """Without a `state` it has no tab in the browser, and the next load opens one."""

    injects = True

    def __init__(self, browser: Browser, tab: Tab, origins: tuple[str, ...]) -> None:
        super().__init__(tab, origins)
        self.tab, self._browser = tab, browser
        self.state: TabState | None = None
        self.wanted = False
        """It was told to load, and has no tab in the browser yet."""
        self.opening = False
        """The browser has been asked for that tab."""
        self.wire = 0
        self.forced = False
        """The user asks for this load, so a page that they are working in is not spared."""
        self._known_origins = origins
        self._asleep = self._needed_login = False
        self._last: Document | None = None
        tab.diagnosed.subscribe(self._note_diagnosis)

    @property
    def held(self) -> bool:
        return bool(self.state and self.state.held)

    @property
    def permitted(self) -> bool:
        return origin_of(self.tab.address) in self._browser.granted

    @property
    def abandoned(self) -> bool:
        """The user has taken the tab to another site, and not to sign in."""
        state = self.state
        away = state and not (state.url or state.loading or state.sent or state.wire)
        return bool(away and self.permitted and not self._needed_login)

    def load(self, url: str) -> None:
        how: Literal["careful", "wake", "forced"] = "wake" if self._asleep else "forced" if self.forced else "careful"
        rescoped, self._known_origins = self._known_origins != self.origins, self.origins
        self._asleep, self.wanted = False, not self.state
        # Until its site is allowed, nothing shows whether the user has the app open. The answer is a survey.
        self._browser.announce_sites(again=not self.state and not self.permitted)
        soon = asyncio.get_running_loop().call_soon
        if self.state and (rescoped or not self.permitted):
            # A load would change nothing, and the page may be in use.
            soon(self._rejoin)
        elif not self._browser.connected:
            soon(self.tab.finished)
        elif self.permitted:
            self.opening = not self.state
            self._browser.tell("load", self.tab.key, url, how)

    def unload(self) -> None:
        """Only the browser unloads a page."""
        self._asleep, self.wire = True, 0

    def bring(self, chunk: str) -> None:
        self._browser.tell("bring", self.wire, chunk)

    def keep(self, chunk: str | None) -> None:
        super().keep(chunk)
        self._browser.tell("keep", self.tab.key, chunk)

    async def cookies(self, url: str) -> dict[str, str]:
        return await self._browser.cookies(url if url not in self.origins else f"{url}/")

    def close(self) -> None:
        self._browser.forget(self)

    def sleep(self) -> None:
        """The tab lists what its last page offered, and loads again when it is used."""
        if not self._asleep:
            self.tab.sleep()
            self.tab.slept, self.tab.unread = self.tab.slept or self._last, False
            self.tab.changed()

    def disconnect(self) -> None:
        self.state, self.wire, self.opening = None, 0, False
        if not self._asleep:
            self._lose("The browser was closed, or its Pagewire extension restarted.")

    def follow(self, state: TabState) -> None:
        tab, before = self.tab, self.state
        if not before or before.id != state.id:
            before = replace(state, loading=not state.loading, asleep=False)
            if self.kept:
                self.keep(self.kept)
        self.state, self.wanted, self.opening = state, False, False
        if state.asleep:
            if state.url:
                tab.moved(state.url)
            return self.sleep()
        if self._asleep:
            tab.wake()
        if state.loading and not before.loading:
            tab.started()
        if self.wire and not state.wire:
            self.wire = 0
            if tab.document:
                self._lose(tab.document.leave_reason(state.going or tab.document.url))
        if origin_of(state.url) in self.origins:
            tab.moved(state.url)
        if state.wire != self.wire:
            self._join(state)
        if not state.loading and (before.loading or not tab.document):
            tab.finished()
        return None

    def heard(self, text: str) -> None:
        self._last = self.tab.document or self._last
        self.tab.heard(text)

    async def diagnose(self) -> Diagnosis:
        state, origin = self.state, origin_of(self.tab.address)
        if not self._browser.connected:
            return Diagnosis("browser_closed")
        if not self.permitted:
            return Diagnosis("not_allowed", origin)
        if state and state.origin in self.origins:
            # The load came to nothing, as when the user chose to stay.
            asyncio.get_running_loop().call_soon(self._rejoin)
            return Diagnosis("loading")
        if not state or state.loading:
            return Diagnosis("timed_out")
        if origin_of(state.url) not in self.origins:
            return Diagnosis("left_app", origin)
        found = await probe(f"{origin_of(state.url)}/", self.origins, "")
        unknown = Diagnosis("load_failed", origin, "the browser shows an error, or a file")
        return found if found.cause in ("unreachable", "certificate") else unknown

    def _join(self, state: TabState) -> None:
        self.wire = state.wire if state.origin in self.origins else 0
        if self.wire:
            self.tab.joined(Wire(state.origin, partial(self._browser.post, state.wire)))
        elif self.tab.document:
            self._lose("The page went to another site.")

    def _rejoin(self) -> None:
        if self.state and not self.tab.closed and not self.tab.document:
            self.wire = 0
            self.follow(self.state)

    def _lose(self, reason: str) -> None:
        self._last = self.tab.document or self._last
        self.tab.dropped(reason)

    def _note_diagnosis(self) -> None:
        self._needed_login = self.tab.status == "login"
