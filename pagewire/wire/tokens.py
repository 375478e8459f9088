"""Session ids, share tokens and their digests. Each part is 128 bits in URL-safe base64."""

import base64
import hashlib
import re
import secrets

_PART = 22
_TOKEN = re.compile(r"[A-Za-z0-9_-]{44}")


def random_id() -> str:
    return secrets.token_urlsafe(16)


def digest(value: str) -> str:
    hashed = hashlib.sha256(value.encode(errors="backslashreplace")).digest()
    return base64.urlsafe_b64encode(hashed[:16]).decode()[:_PART]


def session_id(resume_key: str) -> str:
    return digest(f"session {resume_key}")


def new_token(session: str) -> str:
    return session + random_id()


def session_of(token: str) -> str | None:
    """The session that `token` claims to be of, or None if it is not shaped like a token."""
    return token[:_PART] if _TOKEN.fullmatch(token) else None


def share_id(token_digest: str) -> str:
    """A share's public name in logs."""
    return token_digest[:8]
