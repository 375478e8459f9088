"""The one thing that OAuth stores: for each grant, how far its refresh tokens have rotated.

A record has the key of its grant's refresh tokens. That makes no token, as each holds the share's, which is not here.
"""

import secrets
import time

from pagewire.wire.tokens import digest
from relay_lambda.keys import Secret
from relay_lambda.oauth.tokens import Grant, RefreshToken, after, seal, unseal
from relay_lambda.store import LONGEST_ABSENCE
from relay_lambda.store.records import Records, Value

KIND = "oauth"
_NAME_LENGTH = 22


class Replayed(Exception):
    """A code or a refresh token was used before, so two parties have it."""


class Families:
    """A family is named by its share's digest. Every method blocks, and may raise `StoreError`.

    A refresh token may be used again for `reuse` seconds, unless its successor has been: hosts refresh twice at once.
    """

    def __init__(self, records: Records, reuse: float) -> None:
        self._records, self._reuse = records, reuse

    def start(self, grant: Grant) -> str:
        """The first refresh token. Raises `Replayed`."""
        family = {"key": secrets.token_urlsafe(32), "generation": 1, "rotated": 0}
        if not self._write(grant, family, None):
            raise Replayed
        return _refresh_token(grant, family)

    def read(self, text: str, audience: str) -> RefreshToken | None:
        """What a refresh token holds, whether or not it has been used."""
        name, _, sealed = text.partition(".")
        if len(name) != _NAME_LENGTH or not name.isascii() or not (family := self._records.get(KIND, name)):
            return None
        token = unseal(Secret.fixed([family["key"]]), RefreshToken, sealed, audience)
        return token if token and digest(token.token) == name else None

    def rotate(self, token: RefreshToken) -> str:
        """The next refresh token. Raises `Replayed`."""
        while family := self._records.get(KIND, digest(token.token)):
            # A token is ahead of its record after the records were restored from a backup.
            if token.generation >= family["generation"]:
                rotated = family | {"generation": token.generation + 1, "rotated": time.time()}
                if self._write(token, rotated, family):
                    return _refresh_token(token, rotated)
            elif token.generation == family["generation"] - 1 and time.time() < family["rotated"] + self._reuse:
                return _refresh_token(token, family)
            else:
                break
        raise Replayed

    def _write(self, grant: Grant, family: Value, expected: Value | None) -> bool:
        return self._records.put(KIND, digest(grant.token), family, after(LONGEST_ABSENCE), expected=expected)


def _refresh_token(grant: Grant, family: Value) -> str:
    token = RefreshToken(
        audience=grant.audience,
        expires=after(LONGEST_ABSENCE),
        client=grant.client,
        host=grant.host,
        person=grant.person,
        token=grant.token,
        generation=family["generation"],
    )
    return f"{digest(grant.token)}.{seal(Secret.fixed([family['key']]), token)}"
