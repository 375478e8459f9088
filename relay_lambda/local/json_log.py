"""The log of a relay on one machine: one line of JSON for each event."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime

from relay_lambda.audit import Metric

# ASCII only, so that no name from a page or a host can move a terminal's cursor or break a line.
_encode = json.JSONEncoder(separators=(",", ":")).encode


def to_stderr(lines: list[str]) -> None:
    sys.stderr.write("\n".join([*lines, ""]))


class JsonLog:
    """A `Log` that passes events to `write` as lines, and counts metrics in memory."""

    def __init__(self, write: Callable[[list[str]], object]) -> None:
        self._write = write
        self._pending: list[tuple[str, dict[str, object]]] = []
        self.metrics: Counter[Metric] = Counter()

    def write(self, event: str, fields: dict[str, object]) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            # The store's thread has no loop, and no host waits on it.
            self._record([(event, fields)])
            return
        # In the loop's next turn, so that hosts have their answers first and one write serves them all.
        if not self._pending:
            loop.call_soon(self._flush)
        self._pending.append((event, fields))

    def _flush(self) -> None:
        pending, self._pending = self._pending, []
        self._record(pending)

    def _record(self, events: list[tuple[str, dict[str, object]]]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._write([_encode({"time": now, "event": event, **fields}) for event, fields in events])

    def count(self, metric: Metric) -> None:
        self.metrics[metric] += 1
