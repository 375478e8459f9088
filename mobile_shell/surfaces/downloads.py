"""Noticing that a native view was sent to a file. Flet has no event for it, and each engine fails in its own way."""

import asyncio
from collections.abc import Awaitable, Callable

QUIET = 0.5
"""Seconds without a further load, after which the view has come to rest."""


class Downloads:
    """Hears a view's events. `found` gets the file's address, and whether it is certainly a file."""

    def __init__(self, found: Callable[[str, bool], None]) -> None:
        self._found = found
        self._timer: asyncio.TimerHandle | None = None

    def started(self, url: str) -> None: ...

    def moved(self, url: str) -> None: ...

    def progressed(self, percent: int) -> None: ...

    def ended(self) -> None: ...

    def failed(self) -> None: ...

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _when_quiet(self, act: Callable[[], None]) -> None:
        self.stop()
        self._timer = asyncio.get_running_loop().call_later(QUIET, act)


class WebKitDownloads(Downloads):
    """A file that WebKit cannot show may be a load that fails, after which the view is back at its page.

    Where WebKit goes to the file instead, `links.js` notices.
    """

    _wanted = _shown = ""

    def started(self, url: str) -> None:
        self.stop()
        self._wanted = url

    def moved(self, url: str) -> None:
        self._shown = url

    def ended(self) -> None:
        self.started("")

    def failed(self) -> None:
        # A load also fails when the next one takes its place.
        self._when_quiet(self._report)

    def _report(self) -> None:
        wanted, self._wanted = self._wanted, ""
        if wanted and self._shown and wanted != self._shown:
            self._found(wanted, False)


class AndroidDownloads(Downloads):
    """Android's view answers a file by loading its address again, for as long as that is not a prevented link.

    All that shows of it is progress, and the view's address while each load is under way.
    """

    def __init__(
        self,
        found: Callable[[str, bool], None],
        address: Callable[[], Awaitable[str | None]],
        prevent: Callable[[str], None],
    ) -> None:
        """`prevent` keeps the view from one address, or with "" from none."""
        super().__init__(found)
        self._address, self._prevent = address, prevent
        self._shown = self._tried = self._prevented = ""
        self._loading = False
        self._looks: set[asyncio.Task[None]] = set()

    def moved(self, url: str) -> None:
        self._shown, self._tried = url, ""

    def progressed(self, percent: int) -> None:
        was_loading, self._loading = self._loading, percent < 100
        if not self._loading:
            self._when_quiet(self._rest)
        elif not was_loading:
            self.stop()
            self._looks.add(look := asyncio.create_task(self._look()))
            look.add_done_callback(self._looks.discard)

    async def _look(self) -> None:
        url = await self._address()
        if not url or url in (self._shown, self._prevented):
            return
        if url == self._tried:
            self._prevented = url
            self._prevent(url)
            self._found(url, True)
            if not self._loading:
                self._when_quiet(self._rest)
        self._tried = url

    def _rest(self) -> None:
        self._tried = ""
        if self._prevented:
            self._prevented = ""
            self._prevent("")
