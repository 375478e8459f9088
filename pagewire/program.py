"""The way in for a Python program."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os import PathLike

from pagewire.addresses import relay_url
from pagewire.network.certificates import read_pem
from pagewire.questions import Answer, Ask, Question
from pagewire.sdk import AnyServer, SdkBackend
from pagewire.session import Session
from pagewire.timeouts import Timeouts
from pagewire.websocket import WebSocketTransport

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
    timeouts: Timeouts = Timeouts(),  # noqa: B008
) -> AsyncIterator[Session]:
    """Serve an official SDK server through a relay. Nothing is reachable until `session.share()`.

    `ask` is given each `Approval` and `Pairing`, and returns "once", "always" or "deny". Without it, all are denied.
    `ca_file` holds certificate authorities to trust beside the system's.
    Leaving the block revokes every share. Raises `RelayError` if the relay refuses the app or stays out of reach.
    """
    transport = WebSocketTransport(relay_url(relay), read_pem(ca_file) if ca_file else "")
    async with (
        SdkBackend.of(server) as backend,
        Session(
            lambda share: backend, relay=relay, key=key, ask=ask or _refuse, timeouts=timeouts, transport=transport
        ) as session,
    ):
        await session.connected()
        try:
            yield session
        finally:
            await session.close()
