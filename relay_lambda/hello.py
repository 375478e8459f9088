"""Reads the payload of a `hello` frame."""

import json
import re
from typing import NamedTuple

from pagewire.wire.frames import BadFrame, text
from pagewire.wire.limits import MAX_SHARES
from pagewire.wire.tokens import session_id

_DIGEST = re.compile(r"[A-Za-z0-9_-]{22}")
_NAME = re.compile(r"[!-~]{1,64}")
_LONGEST_USER = 256


class Hello(NamedTuple):
    session: str
    load: str
    key: str | None
    kind: str
    user: str | None
    shares: dict[str, float]


def read_hello(payload: bytes) -> Hello:
    try:
        fields = json.loads(payload.decode())
    except (ValueError, RecursionError):
        raise BadFrame("the payload of hello is not JSON") from None
    if not isinstance(fields, dict):
        raise BadFrame("the payload of hello is not an object")
    if not _DIGEST.fullmatch(text(fields, "resume")):
        raise BadFrame('"resume" must be 16 random bytes in URL-safe base64')
    for name in ("load", "kind"):
        if not _NAME.fullmatch(text(fields, name)):
            raise BadFrame(f'"{name}" must be 1 to 64 ASCII characters')
    key, user = (None if fields.get(name) is None else text(fields, name) for name in ("key", "user"))
    shares = fields.get("shares")
    if not isinstance(shares, dict) or len(shares) > MAX_SHARES:
        raise BadFrame(f'"shares" must be an object with at most {MAX_SHARES} members')
    for digest, expires in shares.items():
        if not _DIGEST.fullmatch(digest) or type(expires) not in (int, float) or not 0 <= expires < 2**53:
            raise BadFrame('"shares" must map digests to times')
    session = session_id(fields["resume"])
    return Hello(session, fields["load"], key and key.strip(), fields["kind"], user and user[:_LONGEST_USER], shares)
