"""The way in for a Python program."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os import PathLike

from pagewire.account import SignInRefused
from pagewire.addresses import relay_url
from pagewire.credentials import Credentials
from pagewire.network.certificates import read_pem
from pagewire.questions import Answer, Ask, Question
from pagewire.sdk import AnyServer, SdkBackend
from pagewire.session import Session
from pagewire.timeouts import Timeouts
from pagewire.transports import relay_transport
from pagewire.wire.standing import Person

logger = logging.getLogger("pagewire")


async def _refuse(question: Question) -> Answer:
    logger.warning("Refused a request that needs the user's consent: pass ask= to pagewire.connect to ask them")
    return "deny"


@asynccontextmanager
async def connect(
    server: AnyServer,
    relay: str,
    key: str | None = None,
    *,
    ask: Ask | None = None,
    ca_file: str | PathLike[str] | None = None,
    sign_in: bool | None = None,
    timeouts: Timeouts = Timeouts(),  # noqa: B008
) -> AsyncIterator[Session]:
    """Serve an official SDK server through a relay. Nothing is reachable until `session.share()`.

    `ask` is given each `Approval` and `Pairing`, and returns "once", "always" or "deny". Without it, all are denied.
    `ca_file` holds certificate authorities to trust beside the system's.
    A relay with an issuer gets the sign-in that this machine has kept. Where there is none, `sign_in` says whether to
    ask the person for one; by default, only at a terminal.
    Leaving the block revokes every share. Raises `RelayError` if the relay refuses the app or stays out of reach.
    """
    authorities = read_pem(ca_file) if ca_file else ""
    transport = relay_transport(relay_url(relay), timeouts, authorities)
    credentials = Credentials(relay, authorities=authorities)
    kept = await credentials.load()
    async with (
        SdkBackend.of(server) as backend,
        Session(
            lambda share: backend,
            relay=relay,
            key=key,
            ask=ask or _refuse,
            timeouts=timeouts,
            transport=transport,
            signin=kept.credential if kept else None,
        ) as session,
    ):
        try:
            await session.connected()
        except SignInRefused as refusal:
            if refusal.why == "blocked":
                raise
            if not (sys.stdin and sys.stdin.isatty() if sign_in is None else sign_in):
                raise SignInRefused(refusal.why, f"{refusal} Run: pagewire signin {session.relay}") from None
            await session.sign_in((await credentials.sign_in()).credential)
        try:
            yield session
        finally:
            await session.close()


async def sign_in(relay: str, *, paste: bool | None = None, ca_file: str | PathLike[str] | None = None) -> Person:
    """Have the person sign in, and keep that for `connect`. Raises `SignInFailed`.

    It opens the system's browser. With `paste`, or where there is none, it prints an address and reads a code.
    """
    return (await Credentials(relay, authorities=read_pem(ca_file) if ca_file else "").sign_in(paste=paste)).person


async def sign_out(relay: str, *, ca_file: str | PathLike[str] | None = None) -> Person | None:
    """End the kept sign-in, and return whose it was. Raises `SignInFailed` if the relay could not be told."""
    return await Credentials(relay, authorities=read_pem(ca_file) if ca_file else "").sign_out()
