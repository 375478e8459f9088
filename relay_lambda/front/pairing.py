"""Trades a six-character code for an MCP URL, once the app's user confirms, and says what a token opens."""

import asyncio
import contextlib
import json
import secrets
import time
from functools import partial

from pagewire.wire.envelope import Envelope
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY, dumps
from pagewire.wire.tokens import digest, session_of
from relay_lambda.addresses import network_of
from relay_lambda.audit import audit
from relay_lambda.codes import LENGTH, MAX_GUESSES, code_name, normalise
from relay_lambda.front import outcomes
from relay_lambda.front.delivery import AppRequest, Delivery
from relay_lambda.front.directory import CachedApp
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError, PairingError
from relay_lambda.front.messages import parse
from relay_lambda.front.request import Request
from relay_lambda.front.response import NDJSON, Response

_MAX_BODY = 2048
_MAX_UNDER_WAY = 20
_NO_CODE = "That code is wrong, used or expired. Ask for a new one."
_LONGEST_NAME = 100
_NAME_WAIT = 3
_DISCOVER = dumps(
    {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "server/discover",
        "params": {"_meta": {VERSION_KEY: MODERN_VERSION, CAPABILITIES_KEY: {}}},
    }
)


class PairingHandler:
    """Serves `POST /pair`, and limits each source's wrong guesses."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._under_way: dict[str, int] = {}

    async def serve(self, request: Request, response: Response, base_url: str) -> None:
        """Raises `PairingError`."""
        fields = await self._read_fields(request)
        try:
            if isinstance(token := fields.get("token"), str):
                about = await self._describe(token, response, ask_app=fields.get("askApp") is not False)
                return await response.last(200, dumps(about) + b"\n")
            response.stream_type = NDJSON
            app, share = await self._redeem(_code(fields), request.source)
            token = await self._confirm(app, share, request.source, response)
        except Failure as failure:
            raise PairingError(503, "away", failure.reason) from None
        return await response.last(200, dumps({"url": f"{base_url}/{token}/mcp"}) + b"\n")

    async def _read_fields(self, request: Request) -> dict[str, object]:
        def admit(size: int) -> None:
            if size > _MAX_BODY:
                raise HttpError(413, f"The body is over the limit of {_MAX_BODY} bytes.")

        try:
            fields = parse(await request.body(self._dispatcher.timeouts.body, admit))
        except HttpError as error:
            raise PairingError(error.status, "code", str(error)) from None
        return fields if isinstance(fields, dict) else {}

    async def _describe(self, token: str, response: Response, *, ask_app: bool) -> dict[str, object]:
        """What the holder of a token is shown. The name comes from the app, so that the relay need not keep it."""
        ended = PairingError(404, "ended", "This share has ended. Ask for a new one.")
        directory, share = self._dispatcher.directory, digest(token) if token.isascii() else ""
        if not (session := session_of(token)) or not (app := await directory.find(session, share)):
            raise ended
        await directory.read(session, time.monotonic())
        name, online = None, False
        if ask_app and app.row.has(share) and app.row.connection:
            discover = AppRequest(share, Envelope("modern", 0, token), _DISCOVER, repeatable=True, limit=_NAME_WAIT)
            with contextlib.suppress(Failure, TimeoutError):
                # A delivery would wait much longer for an app that is silent.
                async with asyncio.timeout(_NAME_WAIT):
                    ending = await Delivery(self._dispatcher, app, discover, response).run()
                if ending.end == "share":
                    raise ended
                name, online = _server_name(ending.message), True
        if not (row := app.row).has(share) or not await directory.find(session, share):
            raise ended
        terms: dict[str, object] = {"access": row.access.get(share), "expires": row.shares[share] or None}
        if permit := app.permit:
            terms["access"] = permit.level(row, share)
            if permit.endpoints is not None:
                terms["endpoints"] = permit.endpoints
        return {"name": name, "origin": row.origin, "kind": row.kind, "online": online, **terms}

    async def _redeem(self, code: str, source: str) -> tuple[CachedApp, str]:
        dispatcher, network = self._dispatcher, network_of(source)
        # A flood from one source must not fill the queue for the store.
        if self._under_way.get(network, 0) >= _MAX_UNDER_WAY:
            raise self._too_many()
        self._under_way[network] = self._under_way.get(network, 0) + 1
        try:
            found = await dispatcher.directory.run_blocking(self._take, code, network)
        finally:
            if (others := self._under_way.pop(network) - 1) > 0:
                self._under_way[network] = others
        if found and (app := await dispatcher.directory.find(*found)):
            return app, found[1]
        dispatcher.log.write("pairing", {"source": source, "outcome": "wrong code"})
        dispatcher.log.count("WrongGuesses")
        raise PairingError(404, "code", _NO_CODE)

    def _take(self, code: str, network: str) -> tuple[str, str] | None:
        store, signing, window = (
            self._dispatcher.directory.store,
            self._dispatcher.signing,
            self._dispatcher.timeouts.guess,
        )
        # Counted first and given back if right, so that guesses made at once cannot pass the limit.
        if store.count(f"guesses {network}", window) > MAX_GUESSES:
            raise self._too_many()
        signing.refresh()
        if found := store.take_code(code_name(signing, code)):
            store.count(f"guesses {network}", window, -1)
        return found

    def _too_many(self) -> PairingError:
        minutes = self._dispatcher.timeouts.guess / 60
        return PairingError(429, "guesses", f"Too many wrong codes from your address. Wait up to {minutes:g} minutes.")

    async def _confirm(self, app: CachedApp, share: str, source: str, response: Response) -> str:
        dispatcher, check = self._dispatcher, f"{secrets.randbelow(10_000):04}"
        record = partial(audit, dispatcher.log, "pairing", app.row, share, source)
        await response.write(dumps({"check": check}) + b"\n")
        envelope = Envelope("pair", 0, share=share, check=check, source=source)
        app_request = AppRequest(share, envelope, repeatable=True, cancellable=True, limit=dispatcher.timeouts.pair)
        try:
            ending = await Delivery(dispatcher, app, app_request, response).run()
        except Failure as failure:
            record(outcomes.of_failure(failure))
            raise
        if ending.end == "ok" and (token := token_in(ending.message)) and digest(token) == share:
            record("ok")
            dispatcher.log.count("Pairings")
            return token
        record("revoked" if ending.end == "share" else "denied")
        if ending.end == "share":
            raise PairingError(404, "code", "That share has ended. Ask for a new code.")
        raise PairingError(403, "denied", "The app's user did not confirm. Ask for a new code.")


def _code(fields: dict[str, object]) -> str:
    if not isinstance(typed := fields.get("code"), str):
        raise PairingError(400, "code", 'Send JSON like {"code": "7GK2QX"}.')
    if not (code := normalise(typed)):
        raise PairingError(404, "code", f"A code has {LENGTH} letters and digits. Check what you typed.")
    return code


def _server_name(message: bytes) -> str | None:
    """What the app calls itself in its answer to `server/discover`."""
    try:
        server = json.loads(message)["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]
        name = server.get("title") or server["name"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return name[:_LONGEST_NAME] if isinstance(name, str) else None


def token_in(message: bytes) -> str | None:
    """The token in an app's answer, if it is well formed."""
    try:
        token = json.loads(message)["token"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return token if isinstance(token, str) and session_of(token) else None
