"""Keeps Flet's web client from freezing when its socket comes back.

It is then sent the whole page again, and compares each new control with the old one. For two trees that are equal, that
takes twice as long with each level, and ours have dozens. Controls that differ are told apart at once.
"""

import secrets
from typing import Any

import msgpack

_WHOLE_PAGE = b"\x00\x92\x01"
"""How the answer to a client's registration starts: a frame of the protocol, a pair, and action 1."""


def with_distinct_controls(frame: bytes) -> bytes:
    """Gives each control of a whole page a property that no earlier page had. The client ignores it."""
    if not frame.startswith(_WHOLE_PAGE):
        return frame
    mark = secrets.randbits(31)

    def marked(value: dict[Any, Any]) -> dict[Any, Any]:
        return value | {"_sent": mark} if "_c" in value and "_i" in value else value

    return frame[:1] + bytes(msgpack.packb(msgpack.unpackb(frame[1:], object_hook=marked, strict_map_key=False)))
