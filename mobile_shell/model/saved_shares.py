"""The file of shares, which must never bring back what the user took away, even if the disk refused to record that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from mobile_shell.model.storage import FileStore, Json
from pagewire.files import NewerFormat
from pagewire.session import FORMAT as SESSION_FORMAT
from pagewire.wire.tokens import digest, share_id
from pagewire.wording import Text

T = TypeVar("T")

_NAME = "shares"
_PAUSED = "paused"
_DRIFT = 60
"""Seconds by which an expiry may move when a clock is corrected."""


@dataclass(frozen=True)
class _Terms:
    scope: Json
    expires: float
    always: frozenset[str]

    def outdoes(self, now: "_Terms") -> bool:
        """Whether these terms might allow something that `now` does not."""
        return self.scope != now.scope or self.expires > now.expires + _DRIFT or not self.always <= now.always


class SavedShares:
    """Sessions by relay. When a write fails, each share of which the file now says too much is flagged.

    A flag needs no room on the disk. A flagged share is left out when the file is read, and the others come back.
    """

    def __init__(self, store: FileStore, report: Callable[[str], None]) -> None:
        self._store, self._report = store, report
        self._written: dict[str, _Terms] = {}

    def read(self, build: Callable[[Json], T]) -> T:
        flags = self._store.flags(_NAME)

        def trusted(sessions: Json) -> T:
            self._written = _terms(sessions)
            for session in sessions.values():
                session["paused"] |= _PAUSED in flags
                for share in [share for share in session["shares"] if _id(share) in flags]:
                    session["shares"].remove(share)
                    self._report(_ended(share["name"]))
            return build(sessions)

        return self._store.read(_NAME, trusted)

    def write(self, sessions: Json) -> None:
        """Raises OSError."""
        now = _terms(sessions)
        try:
            self._store.save(_NAME, sessions, secret=True)
        except OSError:
            flags = {name for name, terms in self._written.items() if name not in now or terms.outdoes(now[name])}
            self._flag(flags | {_PAUSED for session in sessions.values() if session["paused"]})
            raise
        self._written = now
        self._store.set_flags(_NAME, set())

    def _flag(self, flags: set[str]) -> None:
        try:
            self._store.set_flags(_NAME, flags)
        except OSError:
            self._store.wipe(_NAME)


def refuse_newer_sessions(sessions: Json) -> None:
    """Those of other relays count too, since saving one session rewrites them all."""
    for session in sessions.values():
        if session["format"] > SESSION_FORMAT:
            raise NewerFormat


def _id(share: Json) -> str:
    return share_id(digest(share["token"]))


def _terms(sessions: Json) -> dict[str, _Terms]:
    return {
        _id(share): _Terms(share["scope"], share["expires"] or float("inf"), frozenset(share["always"]))
        for session in sessions.values()
        for share in session["shares"]
    }


def _ended(name: str) -> Text:
    return Text(
        f"The share “{name}” has ended. It was changed or revoked while the disk refused to save that.",
        f"共享“{name}”已终止：更改或撤销它时，磁盘无法保存。",
    )
