"""What the model needs of whatever shows pages. `surfaces/` has the implementations."""

from abc import ABC, abstractmethod
from typing import Protocol

from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Wire


class Watcher(Protocol):
    """What a view tells its tab."""

    url: str
    strayed: bool
    """The page left by itself and no other has joined, so `url` may be that of the page before."""

    def started(self) -> None:
        """A navigation began. It may yet come to nothing, as a download does."""

    def moved(self, url: str) -> None: ...

    def finished(self) -> None:
        """A navigation ended, well or not."""

    def joined(self, wire: Wire) -> None:
        """A document in the main frame, on an allowed origin, can be reached. It takes the place of any earlier one."""

    def heard(self, text: str) -> None:
        """That document said something."""

    def dropped(self, reason: str) -> None:
        """The view lost its document, and will load the tab's address again when it can."""


class View(ABC):
    """One tab's page. It starts to load `watcher.url` when it is made."""

    injects = False
    """It brings the script and its chunks to a page. Otherwise the page must load them itself."""

    def __init__(self, watcher: Watcher, origins: tuple[str, ...]) -> None:
        self.watcher, self.origins = watcher, origins
        self.kept: str | None = None

    @property
    def held(self) -> bool:
        """It is a tab of the user's own browser that they opened or have worked in, so no agent may close it."""
        return False

    @abstractmethod
    def load(self, url: str) -> None: ...

    def bring(self, chunk: str) -> None:  # noqa: B027
        """Run `pagewire/static/pagewire-{chunk}.js` in the document that has joined, before any later message.

        Twice is harmless. Only a view that `injects` does it.
        """

    async def cookies(self, url: str) -> dict[str, str]:
        """By name, a digest of each HttpOnly cookie that a request to `url` would carry, where the view can tell."""
        return {}

    def keep(self, chunk: str | None) -> None:
        """Run a chunk in each document from now on, as early as the view can, or with None no longer."""
        self.kept = chunk

    def restore(self, url: str) -> None:
        """Load `url` in a view that has stopped answering."""
        self.load(url)

    def unload(self) -> None:
        """Let go of the page until the next `load`, and report nothing meanwhile. Only phones' tabs sleep."""
        raise NotImplementedError

    @abstractmethod
    async def diagnose(self) -> Diagnosis:
        """Why no document has joined."""

    @abstractmethod
    def close(self) -> None: ...


class Views(Protocol):
    """Makes and shows the tabs' views."""

    @abstractmethod
    def open(self, watcher: Watcher, origins: tuple[str, ...]) -> View:
        """Only pages at `origins` get the bridge."""

    @abstractmethod
    def show(self, view: View | None) -> None:
        """Bring one view to the front. The others stay alive."""
