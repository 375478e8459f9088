"""What all the shares behind one gate have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pagewire.activity import ActivityLog
from pagewire.clock import Clock
from pagewire.questions import Questions
from pagewire.signals import Signal
from pagewire.wire.policy import Policy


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
    policy: Policy = field(default_factory=Policy)
    revision: int = 0
    """That of the policy which the relay last gave this run. A request that names a later one waits."""
    renew: Callable[[], None] = lambda: None
    """Asks the relay for its policy."""
    policy_changed: Signal = field(default_factory=Signal)

    def adopt(self, policy: Policy, revision: int) -> None:
        if (policy, revision) != (self.policy, self.revision):
            self.policy, self.revision = policy, revision
            self.policy_changed()
