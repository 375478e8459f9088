"""From recordings of a task to an adapter, with no I/O and no model."""

from mobile_shell.teach.inference.drafting import infer
from mobile_shell.teach.inference.outcomes import (
    Answers,
    Argument,
    Draft,
    Option,
    Outcome,
    Question,
    Refusal,
    ShowAgain,
)
from mobile_shell.teach.inference.recording import (
    Event,
    Recording,
    RecordingError,
    parse_event,
    parse_recording,
    recording_of,
)

__all__ = [
    "Answers",
    "Argument",
    "Draft",
    "Event",
    "Option",
    "Outcome",
    "Question",
    "Recording",
    "RecordingError",
    "Refusal",
    "ShowAgain",
    "infer",
    "parse_event",
    "parse_recording",
    "recording_of",
]
