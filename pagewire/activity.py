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
    app: str = ""
    """The name of the app that it went to, where a session serves several."""
    title: str = ""
    """The tool as people read it. Empty if only `name` is known."""
    by_chat: bool = False
    """The app's own chat made it, through no share."""


class ActivityLog:
    """The latest entries, oldest first, and how many calls through shares are running. It decides nothing."""

    def __init__(
        self, clock: Clock, changed: Callable[[], None], describe: Callable[[str], tuple[str, str]] = lambda _: ("", "")
    ) -> None:
        """`describe` gives the app and the title that a tool's name stands for, even if the call is then refused."""
        self._clock, self._changed, self._describe = clock, changed, describe
        self.entries: deque[Activity] = deque(maxlen=KEPT)
        self.working = 0
        self._carried: deque[tuple[str, Activity]] = deque(maxlen=KEPT)

    def begin(self, share: str, method: str, name: str) -> Activity:
        self.working += 1
        return self._add(Activity(self._clock.now(), share, method[:MAX_NAME], name[:MAX_NAME]), *self._describe(name))

    def begin_chat(self, name: str, app: str = "", title: str = "") -> Activity:
        """A tool call of the app's own chat. Give `app` and `title` for a tool that `describe` cannot know."""
        entry = Activity(self._clock.now(), "", "tools/call", name[:MAX_NAME], by_chat=True)
        return self._add(entry, *((app, title) if app else self._describe(name)))

    def end(
        self, entry: Activity, outcome: Outcome, fate: Fate, code: Code | None = None, ticket: str | None = None
    ) -> None:
        """With a `ticket`, the next page may yet answer the call."""
        self.working -= not entry.by_chat
        if ticket:
            self._carried.append((ticket, entry))
        self.amend(entry, outcome, fate, code)

    def amend(self, entry: Activity, outcome: Outcome, fate: Fate, code: Code | None) -> None:
        entry.outcome, entry.fate, entry.code = outcome, fate, code
        self._changed()

    def with_ticket(self, ticket: object) -> Activity | None:
        return next((entry for own, entry in self._carried if own == ticket), None)

    def _add(self, entry: Activity, app: str, title: str) -> Activity:
        entry.app, entry.title = app[:MAX_NAME], title[:MAX_NAME]
        self.entries.append(entry)
        self._changed()
        return entry
