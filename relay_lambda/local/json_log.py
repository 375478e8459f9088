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
_PAUSE = 0.005
"""The least seconds between two writes of calls' lines."""


def to_stderr(lines: list[str]) -> None:
    sys.stderr.write("\n".join([*lines, ""]))


class JsonLog:
    """A `Log` that passes events to `write` as lines, and counts metrics in memory."""

    def __init__(self, write: Callable[[list[str]], object]) -> None:
        self._write = write
        self._pending: list[tuple[str, dict[str, object]]] = []
        self._flushed = 0.0
        self.metrics: Counter[Metric] = Counter()

    def write(self, event: str, fields: dict[str, object]) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            # The store's thread has no loop, and no host waits on it.
            self._record([(event, fields)])
            return
        # Hosts have their answers first, and in a burst of calls one write serves many.
        if not self._pending:
            loop.call_at(self._flushed + _PAUSE, self.flush)
        self._pending.append((event, fields))

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        if pending:
            self._flushed = asyncio.get_running_loop().time()
            self._record(pending)

    def _record(self, events: list[tuple[str, dict[str, object]]]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._write([_encode({"time": now, "event": event, **fields}) for event, fields in events])

    def count(self, metric: Metric) -> None:
        self.metrics[metric] += 1
