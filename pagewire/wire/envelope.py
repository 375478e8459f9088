"""A request to an app is one line of JSON, the envelope, and then the host's HTTP body."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from pagewire.wire import records
from pagewire.wire.jsonrpc import Message, dumps

Kind = Literal["modern", "legacy", "stream", "close", "stop", "pair", "grant"]


@dataclass(slots=True)
class Envelope:
    """What the relay tells an app about a request. docs/protocol.md explains each field."""

    kind: Kind
    ttl: int
    """Milliseconds until the app ends the exchange itself."""
    token: str = ""
    channel: str = ""
    init: Message | None = None
    sse: bool = False
    on_stream: bool = False
    params: dict[str, str] | None = None
    host: str | None = None
    idle: int = 0
    again: bool = False
    share: str = ""
    check: str = ""
    source: str = ""
    policy: int = 0
    """The revision of the policy that the front knows."""

    def line(self) -> bytes:
        """What goes before the body."""
        return b"%b\n" % dumps(records.write(self, {}))

    @staticmethod
    def unpack(request: bytes) -> "tuple[Envelope, bytes]":
        """Raises `BadRecord`."""
        line, _, body = request.partition(b"\n")
        return Envelope(*_values(line)), body


@lru_cache(maxsize=1)
def _values(line: bytes) -> list[Any]:
    """A host's calls all have the same envelope, which costs more to read than to compare."""
    try:
        data = json.loads(line.decode())
    except (ValueError, RecursionError):
        raise records.BadRecord("the envelope is not JSON") from None
    return records.values(Envelope, data)
