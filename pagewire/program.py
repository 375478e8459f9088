"""The way in for a Python program."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pagewire.questions import Answer, Ask, Question
from pagewire.sdk import AnyServer, SdkBackend
from pagewire.session import Session
from pagewire.timeouts import Timeouts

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
    timeouts: Timeouts = Timeouts(),  # noqa: B008
) -> AsyncIterator[Session]:
    """Serve an official SDK server through a relay. Nothing is reachable until `session.share()`.

    `ask` is given each `Approval` and `Pairing`, and returns "once", "always" or "deny". Without it, all are denied.
    Leaving the block revokes every share. Raises `RelayError` if the relay refuses the app or stays out of reach.
    """
    async with (
        SdkBackend.of(server) as backend,
        Session(lambda share: backend, relay=relay, key=key, ask=ask or _refuse, timeouts=timeouts) as session,
    ):
        await session.connected()
        try:
            yield session
        finally:
            await session.close()
