"""Encrypts a JSON object under a secret, as a compact JWE."""

import hmac
import json
from typing import Any

from joserfc import jwe
from joserfc.errors import JoseError
from joserfc.jwk import OctKey

_HEADER = {"alg": "dir", "enc": "A256GCM"}
_ALGORITHMS = list(_HEADER.values())


def seal(secret: str, purpose: str, value: dict[str, Any]) -> str:
    """`secret` must be random, and not a password."""
    return jwe.encrypt_compact(dict(_HEADER), json.dumps(value), _key(secret, purpose), _ALGORITHMS)


def unseal(secret: str, purpose: str, sealed: str) -> dict[str, Any] | None:
    """None unless it was sealed under this secret, for this purpose."""
    try:
        opened = jwe.decrypt_compact(sealed, _key(secret, purpose), _ALGORITHMS)
    except (JoseError, ValueError, LookupError, TypeError, RecursionError):
        return None
    value: dict[str, Any] = json.loads(opened.plaintext or b"")
    return value


def _key(secret: str, purpose: str) -> OctKey:
    return OctKey.import_key(hmac.digest(secret.encode(errors="backslashreplace"), purpose.encode(), "sha256"))
