"""What all the shares behind one gate have in common."""

from collections.abc import Callable
from dataclasses import dataclass

from pagewire.activity import ActivityLog
from pagewire.clock import Clock
from pagewire.questions import Questions


@dataclass
class GateContext:
    """The gate makes one, and hands it to each share's guard and conversations."""

    clock: Clock
    questions: Questions
    activity: ActivityLog
    save: Callable[[], None]
    """Called when something has changed that must outlive this run."""
    paused: bool = False
    """While true, hosts can list but not call or read."""
