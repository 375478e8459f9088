"""Compares what hosts were told with what apps did."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Write:
    note: str
    app: str
    began: float
    ended: float = 0
    told: str = "hung"
    """succeeded, a failure's fate, cut off (the host's connection broke), abandoned, hung or unclear."""
    detail: str = ""
    misdelivered: bool = False


@dataclass
class Ledger:
    writes: list[Write] = field(default_factory=list)
    ran: Counter = field(default_factory=Counter)
    started: dict[str, float] = field(default_factory=dict)
    """When each write last began to run. All times are the wall clock's."""
    upsets: list[tuple[str, float, float]] = field(default_factory=list)
    """Faults that are not the transport's, each with its start and end."""

    def _excused(self, write):
        """Only an outage or a page's reload can fail a call, and only a front's death can cut a host off."""
        failing = {"outage", "reload"} if write.app == "page" else {"outage"}
        causes = {"cut off": {"kill", "restart"}, "unknown": failing, "not_run": failing}
        met = {name for name, began, ended in self.upsets if began <= write.ended and write.began <= ended}
        return write.told in ("succeeded", "abandoned") or bool(met & causes.get(write.told, set()))

    def _started_late(self, write):
        return write.told in ("succeeded", "not_run", "unknown") and self.started.get(write.note, 0) > write.ended

    def breaches(self):
        """Each promise, with the writes that broke it."""
        rules = {
            "ran twice": lambda write: self.ran[write.note] > 1,
            "reached the wrong host": lambda write: write.misdelivered,
            "hung": lambda write: write.told == "hung",
            "succeeded without running": lambda write: write.told == "succeeded" and not self.ran[write.note],
            'ran after "not_run"': lambda write: write.told == "not_run" and self.ran[write.note],
            "started after its host was answered": self._started_late,
            "failed on transport faults alone": lambda write: not self._excused(write),
        }
        return {name: [write for write in self.writes if broke(write)] for name, broke in rules.items()}
