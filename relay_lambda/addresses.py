"""Reply addresses, and callers' own.

A reply address lets the socket handler route a reply with no store, and only to the front that asked.
"""

import ipaddress
import time
from typing import NamedTuple

from pagewire.wire.frames import BadFrame
from relay_lambda.keys import Secret

LIFETIME = 900


class ReplyAddress(NamedTuple):
    """The connection that replies go to, and the only one that they may come from."""

    front: str
    app: str


def write_address(signing: Secret, front: str, app: str, x: str) -> str:
    route = f"{front} {app} {int(time.time()) + LIFETIME}"
    return f"{route} {signing.sign(f'reply {route} {x}')}"


def read_address(signing: Secret, address: str, x: str) -> ReplyAddress:
    parts = address.split(" ")
    if len(parts) != 4 or not signing.signed(f"reply {address.rpartition(' ')[0]} {x}", parts[3]):
        raise BadFrame("the reply address was not made for this exchange")
    if int(parts[2]) < time.time():
        raise BadFrame("the reply address has expired")
    return ReplyAddress(parts[0], parts[1])


def write_source(signing: Secret, connection: str, source: str) -> str:
    """A front's word for where an app is, when it holds the app's connection and the gateway sees only the front."""
    return f"{source} {signing.sign(f'source {connection} {source}')}"


def read_source(signing: Secret, connection: str, claim: object) -> str | None:
    source, _, claimed = claim.rpartition(" ") if isinstance(claim, str) else ("", "", "")
    return source if source and signing.signed(f"source {connection} {source}", claimed) else None


def network_of(source: str) -> str:
    """One IPv6 customer has a whole /64, so that counts as one source."""
    try:
        address = ipaddress.IPv6Address(source)
    except ValueError:
        return source
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
