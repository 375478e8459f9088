"""The frame headers that only the relay's own parts exchange, and the reading of those that reach a front."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pagewire.wire.frames import BadFrame
from pagewire.wire.headers import Got, Header, No, Res, by_type, read


@dataclass(slots=True)
class Who(Header):
    """A front asks for the id of its own connection."""


@dataclass(slots=True)
class You(Header):
    connection: str


@dataclass(slots=True)
class Moved(Header):
    """The app of exchange `x` may be on another socket now."""

    x: str


Inbound = Got | Res | No | Moved

_INBOUND: dict[str, type[Inbound]] = {**by_type(Got), **by_type(Res), **by_type(No), **by_type(Moved)}
_FOR_THE_LOG = ("fate", "origin", "user", "approved")


def read_inbound(raw: Mapping[str, Any]) -> Inbound | None:
    """None for a frame that is not about an exchange. Raises `BadFrame`."""
    try:
        return read(_INBOUND, raw)
    except BadFrame:
        # A field that only the audit log reads is not worth a host's result.
        return read(_INBOUND, {**raw} | {name: None for name in _FOR_THE_LOG if not isinstance(raw.get(name), str)})
