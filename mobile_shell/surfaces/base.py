"""The one interface that hides how a page is shown."""

from abc import abstractmethod

from mobile_shell.model.views import Views
from mobile_shell.surfaces.stage import Stage


class Surface(Views):
    """Views, and their place among the screens."""

    @abstractmethod
    def stage(self) -> Stage:
        """The control in whose place the pages appear."""

    def retitle(self, title: str) -> None:
        """Name the window even while it is hidden, when Flutter does not."""
