"""What agents did, for the user to read."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pagewire.wire.access import READS
from pagewire.wire.failures import Fate
from pagewire.wire.jsonrpc import Message

Outcome = Literal["ok", "error", "denied", "cancelled"]

KEPT = 200
_HOUSEKEEPING = READS - {"prompts/get", "resources/read"}


@dataclass(slots=True)
class Activity:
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


class ActivityLog:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self.entries: deque[Activity] = deque(maxlen=KEPT)
        self.working = 0
        self.paused = False
        """While true, whatever would be logged is refused."""

    def begin(self, share: str, method: str, params: Message) -> Activity | None:
        if method in _HOUSEKEEPING:
            return None
        entry = Activity(time.time(), share, method[:200], str(params.get("name", params.get("uri", "")))[:200])
        self.entries.append(entry)
        self.working += 1
        self._changed()
        return entry

    def end(self, entry: Activity, outcome: Outcome) -> None:
        entry.outcome = outcome
        self.working -= 1
        self._changed()
