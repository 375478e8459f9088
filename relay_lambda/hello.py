"""Reads the payload of a `hello` frame."""

import json
import re
from dataclasses import dataclass

from pagewire.wire import records
from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import MAX_SHARES

_DIGEST = re.compile(r"[A-Za-z0-9_-]{22}")
_NAME = re.compile(r"[!-~]{1,64}")
_LONGEST_USER = 256


@dataclass(slots=True)
class HelloPayload:
    resume: str
    load: str
    kind: str
    shares: dict[str, float]
    key: str | None = None
    user: str | None = None


def read_hello(payload: bytes) -> HelloPayload:
    """Raises `BadFrame`."""
    try:
        hello = records.read(HelloPayload, json.loads(payload.decode()))
    except records.BadRecord as error:
        raise BadFrame(f"in the payload of hello, {error}") from None
    except (ValueError, RecursionError):
        raise BadFrame("the payload of hello is not JSON") from None
    if not _DIGEST.fullmatch(hello.resume):
        raise BadFrame('"resume" must be 16 random bytes in URL-safe base64')
    for name, value in (("load", hello.load), ("kind", hello.kind)):
        if not _NAME.fullmatch(value):
            raise BadFrame(f'"{name}" must be 1 to 64 ASCII characters')
    if len(hello.shares) > MAX_SHARES:
        raise BadFrame(f'"shares" must be an object with at most {MAX_SHARES} members')
    for digest, expires in hello.shares.items():
        if not _DIGEST.fullmatch(digest) or type(expires) not in (int, float) or not 0 <= expires < 2**53:
            raise BadFrame('"shares" must map digests to times')
    hello.key, hello.user = hello.key and hello.key.strip(), hello.user and hello.user[:_LONGEST_USER]
    return hello
