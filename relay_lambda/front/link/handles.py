"""Handles. One lets any front serve an app's POST with no store, for one connection and from one origin."""

import time

from relay_lambda.front.errors import HttpError
from relay_lambda.keys import Secret

LIFETIME = 2 * 3600
"""No connection lasts longer."""


def write_handle(signing: Secret, connection: str, origin: str | None) -> str:
    terms = f"{connection} {int(time.time()) + LIFETIME}"
    return f"{terms} {signing.sign(_signed_text(terms, origin))}"


def read_handle(signing: Secret, handle: str, origin: str | None) -> str:
    """The connection, which serves one session. Raises `HttpError`."""
    terms, _, claimed = handle.rpartition(" ")
    if terms.count(" ") != 1 or not signing.signed(_signed_text(terms, origin), claimed):
        raise HttpError(403, "The handle was not made by this relay for this origin.")
    connection, expires = terms.split(" ")
    if int(expires) < time.time():
        raise HttpError(410, "The handle has expired. Open the link again.")
    return connection


def _signed_text(terms: str, origin: str | None) -> str:
    return f"link {terms} {origin!r}"
