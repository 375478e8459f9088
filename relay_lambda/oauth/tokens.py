"""What OAuth hands out. Each value is a sealed record, so the relay stores none of them and cannot leak one."""

import math
import time
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from pagewire.wire.tokens import digest
from relay_lambda.company import sealing
from relay_lambda.keys import Secret, same
from relay_lambda.oauth import redirects

MAX_SEALED = 6000


@dataclass(slots=True, kw_only=True)
class Sealed:
    """Good until `expires`, in seconds since the epoch, and only for the resource `audience`."""

    audience: str
    expires: int
    version: int = 1


T = TypeVar("T", bound=Sealed)


@dataclass(slots=True, kw_only=True)
class Ticket(Sealed):
    """A checked authorization request, as the browser carries it from page to page."""

    client: str
    """The digest of the client's id."""
    name: str
    publisher: str | None = None
    redirect: str
    redirect_named: bool
    """The request named `redirect`, so the token request must too."""
    state: str | None = None
    challenge: str
    browser: str
    """The digest of a cookie, without which the ticket is of no use."""
    person: str = ""
    """Who has signed in, once someone has."""
    account: str = ""
    """What to call them."""
    check: str = ""
    """The number that the page and the shell both show. It stays when the page is reloaded."""

    @property
    def host(self) -> str:
        """What the audit log calls the client."""
        return f"{self.name} ({self.publisher or redirects.destination(self.redirect)[0]})"

    def answer(self, **fields: str) -> str:
        """The address that takes a code or an error back to the host."""
        return redirects.with_query(self.redirect, **fields, state=self.state, iss=self.audience)


@dataclass(slots=True, kw_only=True)
class Grant(Sealed):
    """A share that a person gave to a client."""

    client: str
    host: str
    """What the audit log calls the client."""
    person: str
    token: str


@dataclass(slots=True, kw_only=True)
class Code(Grant):
    """An authorization code."""

    redirect: str
    challenge: str


@dataclass(slots=True, kw_only=True)
class RefreshToken(Grant):
    generation: int
    """How many refresh tokens the grant has had, this one included."""


@dataclass(slots=True, kw_only=True)
class AccessToken(Sealed):
    host: str
    token: str
    person: str
    """It keys MCP sessions, which so outlive a new sign-in too, even if the host registers again for that."""


def after(seconds: float) -> int:
    return math.ceil(time.time() + seconds)


def seal(secret: Secret, record: Sealed) -> str:
    """It may block, to fetch a rotated secret."""
    secret.refresh()
    return sealing.seal(secret.values[0], _purpose(type(record)), asdict(record))


def unseal(secret: Secret, kind: type[T], text: str, audience: str) -> T | None:
    """None unless `text` was sealed as this kind, for this audience, and has not expired. It may block."""
    data: dict[str, Any] = {}

    def opens(value: str) -> bool:
        data.update(sealing.unseal(value, _purpose(kind), text) or {})
        return bool(data)

    if len(text) > MAX_SEALED or text.count(".") != 4 or not secret.accepts(opens):
        return None
    return kind(**data) if data["audience"] == audience and time.time() < data["expires"] else None


def open_ticket(secret: Secret, text: str, audience: str, cookie: str | None) -> Ticket | None:
    """None also in another browser than the one that it was given to."""
    ticket = unseal(secret, Ticket, text, audience)
    return ticket if ticket and cookie and same(ticket.browser, digest(cookie)) else None


def _purpose(kind: type[Sealed]) -> str:
    """Each kind has a key of its own, so that none can pass for another. Renaming one voids those given out."""
    return f"oauth {kind.__name__}"
