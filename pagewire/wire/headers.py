"""The types of frame header. A class's name is the header's `t`, and docs/protocol.md explains each field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from pagewire.wire import records
from pagewire.wire.frames import BadFrame, pack

H = TypeVar("H", bound="Header")


@dataclass(slots=True)
class Header:
    """The first line of a frame."""

    def pack(self, payload: bytes = b"") -> bytes:
        return pack(records.write(self, {"t": type(self).__name__.lower()}), payload)


def by_type(*kinds: type[H]) -> dict[str, type[H]]:
    return {kind.__name__.lower(): kind for kind in kinds}


def read(kinds: Mapping[str, type[H]], raw: Mapping[str, object]) -> H | None:
    """A header as `frames.unpack` gave it, typed. None if its type is not among `kinds`. Raises `BadFrame`."""
    kind = kinds.get(str(raw["t"]))
    try:
        return records.read(kind, raw) if kind else None
    except records.BadRecord as fault:
        raise BadFrame(str(fault)) from None


@dataclass(slots=True)
class ToApp(Header):
    """From the front, about exchange `x`."""

    x: str
    load: str
    to: str


@dataclass(slots=True)
class Req(ToApp):
    i: int
    of: int
    done: list[int] | None = None
    mark: int | None = None
    by: int | None = None


@dataclass(slots=True)
class Ack(ToApp):
    n: int
    probe: bool = False
    echo: int | None = None
    have: list[int] | None = None
    mark: int | None = None
    until: int | None = None
    policy: int | None = None
    """The policy's revision, if that has changed since the request was sent."""


@dataclass(slots=True)
class Cancel(ToApp):
    pass


TO_APP = by_type(Req, Ack, Cancel)


@dataclass(slots=True)
class ToFront(Header):
    """From an app, about exchange `x`."""

    x: str
    to: str


@dataclass(slots=True)
class Got(ToFront):
    n: int
    echo: int | None = None
    have: list[int] | None = None
    mark: int | None = None
    since: int | None = None
    blocked: bool | None = None


@dataclass(slots=True)
class Res(ToFront):
    i: int
    more: bool = False
    end: str | None = None
    code: object = None
    """A JSON-RPC error's code, as the app's server gave it."""
    fate: str | None = None
    origin: str | None = None
    user: str | None = None
    ticket: str | None = None
    mark: int | None = None
    approved: str | None = None
    """`once` if the user approved this call, and `always` if an earlier choice of theirs covered it."""


@dataclass(slots=True)
class No(ToFront):
    why: str


@dataclass(slots=True)
class Hello(Header):
    v: int
    rev: int


@dataclass(slots=True)
class Welcome(Header):
    rev: int
    now: int | None = None
    """The relay's clock, in milliseconds since 1970."""


@dataclass(slots=True)
class Ping(Header):
    pass


@dataclass(slots=True)
class Pong(Header):
    pass


@dataclass(slots=True)
class Stale(Header):
    rev: int


@dataclass(slots=True)
class Replaced(Header):
    rev: int


@dataclass(slots=True)
class Code(Header):
    id: str | int
    resume: str
    share: str


@dataclass(slots=True)
class Coded(Header):
    id: str | int
    code: str


@dataclass(slots=True)
class Error(Header):
    why: str
    message: str
    id: str | int | None = None
    signin: str | None = None
    """Why a relay with an issuer refuses the session: a `standing.Refusal`."""
