"""Turns showings and answers into a draft tool."""

from collections.abc import Sequence

from mobile_shell.teach.inference.outcomes import Answers, Outcome, Refusal
from mobile_shell.teach.inference.recording import Recording
from pagewire.wording import Text


def infer(recordings: Sequence[Recording], answers: Answers | None = None, *, app: str = "App") -> Outcome:
    """The same input gives the same outcome, so call it again after each answer. `app` names the adapter."""
    return Refusal(Text("Nothing was sent to the app.", "没有向应用发送任何内容。"))
