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


def to_stderr(line: str) -> None:
    sys.stderr.write(f"{line}\n")


class JsonLog:
    """A `Log` that passes each event to `write` as a line, and counts metrics in memory."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self.metrics: Counter[Metric] = Counter()

    def write(self, event: str, fields: dict[str, object]) -> None:
        try:
            # In the loop's next turn, so that the host has its answer first.
            asyncio.get_running_loop().call_soon(self._record, event, fields)
        except RuntimeError:
            # The store's thread has no loop, and no host waits on it.
            self._record(event, fields)

    def _record(self, event: str, fields: dict[str, object]) -> None:
        self._write(_encode({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **fields}))

    def count(self, metric: Metric) -> None:
        self.metrics[metric] += 1
