"""The records of a relay with an issuer. Unlike sessions' rows, no heartbeat could restore them."""

from enum import Enum, auto
from typing import Any, Protocol

FORMAT = 1

Value = dict[str, Any]


class Anything(Enum):
    """What a write expects if it has no condition."""

    ANYTHING = auto()


class Records(Protocol):
    """JSON objects by kind and key. Each kind has one writer, since IAM tells rows apart by kind alone.

    An expired record counts as absent. Every method is atomic, blocks, and may raise `StoreError`.
    """

    def get(self, kind: str, key: str) -> Value | None: ...

    def put(
        self,
        kind: str,
        key: str,
        value: Value,
        expires: float | None = None,
        *,
        expected: Value | Anything | None = Anything.ANYTHING,
    ) -> bool:
        """False, with nothing written, if what `get` would give is not `expected`."""

    def take(self, kind: str, key: str) -> Value | None:
        """Delete a record. Of any number of takers, one gets it."""

    def find(self, kind: str, prefix: str = "") -> dict[str, Value]:
        """By key, and in their order, the records whose key starts with `prefix`."""
