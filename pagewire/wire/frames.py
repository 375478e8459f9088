"""A frame is one line of JSON, the header, and then an opaque payload."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pagewire.wire.jsonrpc import dumps
from pagewire.wire.limits import MAX_CHUNK, MAX_FRAME, MAX_HEADER

_decode = json.JSONDecoder().decode


class BadFrame(ValueError):
    """A frame that breaks the wire format. The message names the cause and never quotes the frame."""


def pack(header: Mapping[str, object], payload: bytes = b"") -> bytes:
    return b"%b\n%b" % (dumps(header), payload)


def unpack(frame: bytes) -> tuple[Mapping[str, Any], bytes]:
    """The header as it came, for `headers.read`, and the payload. Raises `BadFrame`."""
    if len(frame) > MAX_FRAME:
        raise BadFrame(f"the frame is over the limit of {MAX_FRAME} bytes")
    end = frame.find(b"\n", 0, MAX_HEADER + 1)
    if end < 0:
        raise BadFrame(f"the frame has no header line within {MAX_HEADER} bytes")
    return _header(frame[:end]), frame[end + 1 :]


@lru_cache(maxsize=1)
def _header(line: bytes) -> Mapping[str, Any]:
    """On one machine a reply's header is read twice in a row: to route it, and by its front."""
    try:
        header = _decode(line.decode())
    except (ValueError, RecursionError):
        raise BadFrame("the frame's header is not JSON") from None
    if not isinstance(header, dict) or not isinstance(header.get("t"), str):
        raise BadFrame('the frame\'s header is not an object with a type "t"')
    return header


def split(message: bytes) -> list[bytes]:
    """Cut UTF-8 into the fewest chunks that are each valid text. An empty message is one empty chunk."""
    chunks = []
    start = 0
    while len(message) - start > MAX_CHUNK:
        end = start + MAX_CHUNK
        while message[end] & 0xC0 == 0x80 and end > start + MAX_CHUNK - 3:
            end -= 1
        chunks.append(message[start:end])
        start = end
    chunks.append(message[start:])
    return chunks
