"""Asks a signed-in person's shells to let a host in, and gives the waiting browser an authorization code."""

import asyncio
import contextlib
import time
from collections import Counter

from starlette.requests import cookie_parser
from starlette.types import Message

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Failure
from pagewire.wire.grants import GrantRequest
from pagewire.wire.jsonrpc import dumps
from pagewire.wire.tokens import digest, session_of
from relay_lambda.front.delivery import AppRequest, Delivery
from relay_lambda.front.directory import CachedApp
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError
from relay_lambda.front.pairing import token_in
from relay_lambda.front.request import Request
from relay_lambda.front.response import NDJSON, Response
from relay_lambda.front.transfer import Ending
from relay_lambda.oauth.addresses import BROWSER_COOKIE
from relay_lambda.oauth.audit import audit_grant
from relay_lambda.oauth.redirects import destination
from relay_lambda.oauth.tokens import MAX_SEALED, Code, Ticket, after, open_ticket, seal

MAX_WAITING = 5
"""Browsers of one person, in one process."""
CODE_LIFE = 120


class ConfirmationHandler:
    """Serves `POST /me/confirm`, whose body is a ticket. The answer is JSON lines, each with the page's next state."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._waiting = Counter[str]()

    async def serve(self, request: Request, response: Response, audience: str) -> None:
        def admit(size: int) -> None:
            if size > MAX_SEALED:
                raise HttpError(413, f"The body is over the limit of {MAX_SEALED} bytes.")

        dispatcher = self._dispatcher
        text = (await request.body(dispatcher.timeouts.body, admit)).decode("latin-1")
        cookie = cookie_parser(request.header(b"cookie") or "").get(BROWSER_COOKIE)
        try:
            ticket = await dispatcher.directory.run_blocking(open_ticket, dispatcher.signing, text, audience, cookie)
            if not ticket or not ticket.person:
                return await response.last(403, _line("expired"))
            if self._waiting[ticket.person] >= MAX_WAITING:
                return await response.last(429, _line("busy"))
            self._waiting[ticket.person] += 1
            try:
                await _Confirmation(dispatcher, ticket, request, response).run()
            finally:
                self._waiting -= Counter([ticket.person])
        except Failure:
            await response.last(503, _line("broken"))
        return None


class _Confirmation:
    """One wait. Every shell is asked, also one that connects meanwhile, and the first answer counts."""

    def __init__(self, dispatcher: Dispatcher, ticket: Ticket, request: Request, response: Response) -> None:
        self._dispatcher, self._ticket, self._request, self._response = dispatcher, ticket, request, response
        self._ends = time.monotonic() + dispatcher.timeouts.grant
        self._asking: dict[asyncio.Task[Ending], CachedApp] = {}
        self._over = asyncio.Event()

    async def run(self) -> None:
        """Raises `Failure`."""
        self._response.stream_type = NDJSON
        self._response.watch(self._over.set)
        try:
            await self._response.write(await self._wait())
        finally:
            # Before the response ends, since a Lambda is frozen then.
            self._over.set()
            await asyncio.gather(*self._asking, return_exceptions=True)
        await self._response.end()

    async def _wait(self) -> bytes:
        pause, check = 2 * self._dispatcher.timeouts.probe, self._ticket.check
        while not self._response.gone and not self._dispatcher.closing:
            await self._ask_new_shells()
            # Repeated, it keeps the connection alive.
            await self._response.write(_line("asking", check=check) if self._asking else _line("away"))
            if not self._asking:
                await asyncio.sleep(pause)
            elif line := await self._answer(pause):
                return line
            if time.monotonic() >= self._ends:
                return self._refused("late" if self._asking else "absent")
        return _line("broken")

    async def _ask_new_shells(self) -> None:
        for app in await self._dispatcher.directory.shells(self._ticket.person):
            # A page may call itself a shell, but cannot hide its origin.
            if app.row.origin is None and app not in self._asking.values():
                self._asking[asyncio.create_task(self._ask(app))] = app

    async def _ask(self, app: CachedApp) -> Ending:
        async def until_over() -> Message:
            await self._over.wait()
            return {"type": "http.disconnect"}

        # A delivery is cancelled when its host leaves, so each has a host that leaves when the wait is over.
        host = Response(self._request.scope, until_over, _discard, 1)
        ticket, left = self._ticket, max(self._ends - time.monotonic(), 0.001)
        body = GrantRequest(ticket.name, *destination(ticket.redirect), ticket.publisher).pack()
        envelope = Envelope("grant", 0, check=ticket.check, source=self._request.source)
        # The shell's own limit comes later, so that its `denied` always means its user's refusal.
        limit = left + 4 * self._dispatcher.timeouts.probe
        try:
            request = AppRequest("", envelope, body, repeatable=True, cancellable=True, limit=limit)
            return await Delivery(self._dispatcher, app, request, host).run()
        except Failure:
            return Ending("failed")
        finally:
            host.close()

    async def _answer(self, within: float) -> bytes | None:
        done, _ = await asyncio.wait(self._asking, timeout=within, return_when=asyncio.FIRST_COMPLETED)
        for task in sorted(done, key=lambda task: task.result().end != "ok"):
            app, ending = self._asking.pop(task), task.result()
            if ending.end == "ok":
                self._over.set()
                return await self._allowed(app, token_in(ending.message))
            if ending.end == "denied":
                return self._refused("denied")
            if ending.end == "cancelled":
                # The page was reloaded, and the shell keeps the newer request.
                return _line("broken")
        if done:
            # That shell is away, closing or full. It is asked again if it is still listed.
            await asyncio.sleep(within / 2)
        return None

    async def _allowed(self, app: CachedApp, token: str | None) -> bytes:
        dispatcher, ticket = self._dispatcher, self._ticket
        if not token or session_of(token) != app.row.session or not await self._is_listed(app, digest(token)):
            return self._refused("broken")
        code = Code(
            audience=ticket.audience,
            expires=after(CODE_LIFE),
            client=ticket.client,
            host=ticket.host,
            person=ticket.person,
            token=token,
            redirect=ticket.redirect if ticket.redirect_named else "",
            challenge=ticket.challenge,
        )
        sealed = await dispatcher.directory.run_blocking(seal, dispatcher.signing, code)
        audit_grant(dispatcher.log, ticket.person, ticket.host, token, self._request.source, "ok")
        return _line("allowed", url=ticket.answer(code=sealed))

    async def _is_listed(self, app: CachedApp, share: str) -> bool:
        """The shell's answer may overtake the `hello` that lists its new share."""
        dispatcher = self._dispatcher
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(dispatcher.timeouts.away):
                while not await dispatcher.directory.find(app.row.session, share, self._ticket.host):
                    await asyncio.sleep(dispatcher.timeouts.probe / 4)
                return True
        return False

    def _refused(self, state: str) -> bytes:
        audit_grant(self._dispatcher.log, self._ticket.person, self._ticket.host, None, self._request.source, state)
        return _line(state)


def _line(state: str, **more: str) -> bytes:
    return dumps({"state": state, **more}) + b"\n"


async def _discard(message: Message) -> None:
    """What a shell sends before its answer is for nobody."""
