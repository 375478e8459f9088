"""A request to an app is one line of JSON, the envelope, and then the host's HTTP body."""

import json
from dataclasses import dataclass
from typing import Literal, Self

from pagewire.wire import records
from pagewire.wire.jsonrpc import Message, dumps

Kind = Literal["modern", "legacy", "stream", "close", "stop", "pair"]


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

    def line(self) -> bytes:
        """What goes before the body."""
        return b"%b\n" % dumps(records.write(self, {}))

    @classmethod
    def unpack(cls, request: bytes) -> tuple[Self, bytes]:
        """Raises `BadRecord`."""
        line, _, body = request.partition(b"\n")
        try:
            data = json.loads(line.decode())
        except (ValueError, RecursionError):
            raise records.BadRecord("the envelope is not JSON") from None
        return records.read(cls, data), body
