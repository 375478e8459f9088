"""One showing of a task, gathered from what the recorder says in each document. It has no I/O.

The page sends `["recorded", run, number, message]`. A run is one document's recorder, and numbers its messages from 0.
A message is an event of `inference/recording.py`, or has one of these kinds:

    mark      nothing; it shows whether an earlier message was lost
    end       the answer to "finish" and to "point": the document records no more
    signin    someone is signing in, which is not recorded
    fault     the recorder could not describe something
    full      the document has reached its limit, and says no more

The shell sends `["teach", command, value]`. `page_script/src/recorder/index.ts` lists the commands.
"""

from typing import Any

from mobile_shell.teach.inference import Event, Recording, RecordingError, parse_event, recording_of
from mobile_shell.teach.inference.recording import MAX_EVENTS, Page
from pagewire.wording import Text, text_of

MAX_SIZE = 32_000_000
"""Characters of all a showing's messages."""

_TOO_LONG = Text(
    "The task is too long to record. Teach it in shorter parts.", "任务太长，无法记录。请分成较短的几部分来教。"
)
_LOST = Text("Part of what you did was not recorded. Please show it again.", "有一部分操作没有记录下来，请再演示一次。")


class Showing:
    """The events so far. It holds tokens and typed text, so it is never stored or logged."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.run = ""
        """The newest."""
        self.ended = False
        """The newest run has said "end"."""
        self.signed_in = False
        """Someone signed in, and all that came before was dropped."""
        self.faulty = False
        self.problem: Text | None = None
        """Why it cannot be used. Nothing more is taken then."""
        self._counts: dict[str, int] = {}
        self._gaps: set[str] = set()
        self._size = 0

    @property
    def has_page(self) -> bool:
        return any(isinstance(event, Page) for event in self.events)

    def take(self, run: str, number: int, message: dict[str, Any], size: int) -> int | None:
        """Returns the number from which the run must send again, on the first sign that a message was lost."""
        if self.problem:
            return None
        if run != self.run:
            self.run, self.ended = run, False
        if number > (count := self._counts.setdefault(run, 0)):
            known = run in self._gaps
            self._gaps.add(run)
            return None if known and message.get("kind") != "mark" else count
        if number == count:
            self._gaps.discard(run)
            self._counts[run] += 1
            self._size += size
            self._note(message)
        # A request comes twice.
        if self._size > MAX_SIZE or len(self.events) > 2 * MAX_EVENTS or len(self._counts) > MAX_EVENTS:
            self._fail(_TOO_LONG)
        return None

    def _note(self, message: dict[str, Any]) -> None:
        match message.get("kind"):
            case "mark":
                pass
            case "end":
                self.ended = True
            case "signin":
                self.restart()
                self.signed_in = True
            case "fault":
                self.faulty = True
            case "full":
                self._fail(_TOO_LONG)
            case _:
                try:
                    self.events.append(parse_event(message))
                except RecordingError as error:
                    self._fail(text_of(error))

    def _fail(self, problem: Text) -> None:
        self.problem, self.events = problem, []

    def restart(self) -> None:
        """Drop the events so far."""
        self.events, self._size, self.faulty = [], 0, False
        self._gaps &= {self.run}

    def recording(self) -> Recording:
        """Raises `RecordingError`."""
        if problem := self.problem or (self._gaps and _LOST):
            raise RecordingError(problem)
        events = list(recording_of(self.events).events)
        # The page that was loaded again for the recorder's sake is where the person began.
        if events and isinstance(first := events[0], Page):
            events[0] = first.model_copy(update={"how": "start", "redirected": False})
        return Recording(tuple(events))
