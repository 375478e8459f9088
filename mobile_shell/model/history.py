"""Where a tab has been within its app."""

MAX_HISTORY = 50


class History:
    """A tab's addresses within its app. Pages on other sites, and redirects, are no places to come back to."""

    def __init__(self, url: str, home: str | None) -> None:
        self.address = url
        """The latest, which a reload loads."""
        self.home = home or url
        """The latest that had tools, which a restart comes back to. Until one has, the latest that loaded."""
        self.shown = False
        """Whether a page was shown at `address`."""
        self._home_is_good = home is not None
        self._earlier: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._earlier)

    def move(self, url: str) -> None:
        if url != self.address:
            if self.shown:
                self._earlier = [*self._earlier[-MAX_HISTORY:], self.address]
            self.address, self.shown = url, False

    def settle(self, *, loaded: bool, has_tools: bool) -> None:
        self.shown = True
        self._home_is_good |= has_tools
        if has_tools or (loaded and not self._home_is_good):
            self.home = self.address

    def back(self) -> None:
        self.address, self.shown = self._earlier.pop(), False
