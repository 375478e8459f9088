"""What one app's hosts may hold of the relay at a time."""

APP_FACTOR = 4


class Quota:
    """Counts what is in use, by share. An app may use `APP_FACTOR` times a share's limit, so no one share fills it."""

    __slots__ = ("_by_share", "total")

    def __init__(self) -> None:
        self._by_share: dict[str, int] = {}
        self.total = 0

    def allows(self, share: str, amount: int, limit: int) -> bool:
        return self._by_share.get(share, 0) + amount <= limit and self.total + amount <= APP_FACTOR * limit

    def add(self, share: str, amount: int) -> None:
        """A negative amount gives back."""
        self.total += amount
        if used := self._by_share.pop(share, 0) + amount:
            self._by_share[share] = used
