"""The one interface that hides how a page is shown."""

from abc import abstractmethod

from mobile_shell.model.tab import Tab
from mobile_shell.model.views import Views
from mobile_shell.surfaces.stage import Stage


class Surface(Views):
    """Views, and their place among the screens."""

    shows_pages = True
    """False where the pages are the browser's own tabs, and the screens stand beside them."""

    @abstractmethod
    def stage(self) -> Stage:
        """The control in whose place the pages appear."""

    def reload(self, tab: Tab) -> None:
        """At the user's own request, so even a page that they are working in."""
        tab.reload()

    def retitle(self, title: str) -> None:
        """Name the window even while it is hidden, when Flutter does not."""
