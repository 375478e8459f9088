"""The place in the Flet tree where pages appear."""

from collections.abc import Callable

import flet as ft
from flet_webview import WebView

_HERE = ft.Offset(0, 0)
_AWAY = ft.Offset(2, 0)


class Stage(ft.Stack):
    """Put it in the tree once, and leave it there: hiding or moving a WebView in any other way reloads its page."""

    def __init__(self, covered: Callable[["Stage"], None] = lambda stage: None) -> None:
        super().__init__(expand=True, fit=ft.StackFit.EXPAND)
        self.covered = self.mounted = False
        self._on_cover = covered
        self._front: WebView | None = None

    def is_isolated(self) -> bool:
        return True

    def did_mount(self) -> None:
        self.mounted = True

    def will_unmount(self) -> None:
        self.mounted = False

    def cover(self, covered: bool) -> None:
        """Move the pages off-screen, or back. A click on a dialog above a page would go to the page."""
        if covered != self.covered:
            self.covered = covered
            self._on_cover(self)
            self._arrange()

    def hold(self, views: list[WebView], front: WebView | None) -> None:
        self.controls, self._front = list(views), front
        self._arrange()

    def _arrange(self) -> None:
        for view in self.controls:
            assert isinstance(view, WebView)
            view.offset = _HERE if view is self._front and not self.covered else _AWAY
        if self.mounted:
            self.update()
