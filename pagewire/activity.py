"""What agents did, for the user to read."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pagewire.clock import Clock
from pagewire.wire.failures import Code, Fate

Outcome = Literal["ok", "error", "denied", "cancelled"]

KEPT = 200
MAX_NAME = 200


@dataclass(slots=True)
class Activity:
    """One call or read."""

    time: float
    share: str
    """The share's name."""
    method: str
    name: str
    """The tool, prompt or resource."""
    outcome: Outcome | Literal["running", "unknown"] = "running"
    """It is unknown for a call that was running when the app last stopped."""
    fate: Fate | None = None
    """Whether it ran. None while it runs, and in entries that release 0.1.0 stored."""
    code: Code | None = None
    """Why it failed, if it did."""


class ActivityLog:
    """The latest entries, oldest first, and how many calls are running. It decides nothing."""

    def __init__(self, clock: Clock, changed: Callable[[], None]) -> None:
        self._clock, self._changed = clock, changed
        self.entries: deque[Activity] = deque(maxlen=KEPT)
        self.working = 0

    def begin(self, share: str, method: str, name: str) -> Activity:
        entry = Activity(self._clock.now(), share, method[:MAX_NAME], name[:MAX_NAME])
        self.entries.append(entry)
        self.working += 1
        self._changed()
        return entry

    def end(self, entry: Activity, outcome: Outcome, fate: Fate, code: Code | None) -> None:
        entry.outcome, entry.fate, entry.code = outcome, fate, code
        self.working -= 1
        self._changed()
