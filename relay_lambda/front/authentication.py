"""Finds the share that a request's token opens."""

from functools import lru_cache
from typing import NamedTuple

from pagewire.wire.tokens import digest, session_of
from relay_lambda.front.directory import CachedApp, Directory
from relay_lambda.front.errors import ShareNotFound
from relay_lambda.front.request import Request

_digest = lru_cache(maxsize=1024)(digest)


class Credential(NamedTuple):
    """A token that the app's row lists. The app checks it again on each exchange."""

    token: str
    digest: str
    app: CachedApp


def token_of(request: Request, in_path: str | None) -> str:
    # Some hosts add the scheme to what the user typed, and some do not.
    return in_path or (request.header(b"authorization") or "").rpartition(" ")[2]


async def authenticate(directory: Directory, token: str, host: str | None) -> Credential:
    """Raises `ShareNotFound` if the token opens no share, and `Failure` if that cannot be known."""
    if not (session := session_of(token)) or not (app := await directory.find(session, hashed := _digest(token), host)):
        raise ShareNotFound
    return Credential(token, hashed, app)
