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
    upsets: list[tuple[str, float, float]] = field(default_factory=list)
    """Faults that are not the transport's, each with its start and end."""

    def _excused(self, write):
        """Only a reload can leave a page's call in doubt, and only a front's death can cut a host off."""
        causes = {"cut off": {"kill", "restart"}}
        if write.app == "page":
            causes |= {"unknown": {"reload"}, "not_run": {"reload"}}
        met = {name for name, began, ended in self.upsets if began <= write.ended and write.began <= ended}
        return write.told in ("succeeded", "abandoned") or bool(met & causes.get(write.told, set()))

    def breaches(self):
        """Each promise, with the writes that broke it."""
        rules = {
            "ran twice": lambda write: self.ran[write.note] > 1,
            "reached the wrong host": lambda write: write.misdelivered,
            "hung": lambda write: write.told == "hung",
            "succeeded without running": lambda write: write.told == "succeeded" and not self.ran[write.note],
            'ran after "not_run"': lambda write: write.told == "not_run" and self.ran[write.note],
            "failed on transport faults alone": lambda write: not self._excused(write),
        }
        return {name: [write for write in self.writes if broke(write)] for name, broke in rules.items()}
