"""The chat's web server. It reads no cookie, host name or address, so it needs no setting behind a proxy."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator
from string import Template
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.visitors.limits import Limits
from mobile_shell.chat.visitors.relay import Relay
from mobile_shell.chat.visitors.visits import Refused, Visit, Visits
from mobile_shell.web_chat.files import PAGE, Files
from mobile_shell.web_chat.sockets import PROTOCOL, Screen
from pagewire.web_server import BoundedHttp, serving
from pagewire.wire.limits import MIB
from pagewire.wire.tokens import session_of

logger = logging.getLogger("pagewire")

_MAX_FORM = 1024
_STALLED = 10
_STATUS = {"ended": 403, "full": 503, "crowded": 429, "relay": 502}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' blob: data:; "
        "img-src 'self' blob: data:; media-src blob:; font-src 'self'; style-src 'self' 'unsafe-inline'; "
        "base-uri 'self'; form-action 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}


class ChatServer:
    """The ASGI app. A token arrives only in the body of a POST, and a socket opens only with the key of a visit."""

    def __init__(self, visits: Visits) -> None:
        self.visits, self._files = visits, Files()
        self._page = Template((PAGE / "index.html").read_text("utf-8"))
        self._screens: dict[Visit, Screen] = {}
        self._closing: set[asyncio.Task[None]] = set()
        routes = [
            Route("/", self._index, methods=["GET", "POST"]),
            Route("/enter", self._enter, methods=["POST"]),
            Route("/closed", self._closed, methods=["POST"]),
            Route("/health", self._health),
            Route("/ws", _not_upgraded),
            Route("/static/{version}/{name:path}", self._files.serve),
        ]
        self._http = Starlette(routes=routes)
        self._http.router.redirect_slashes = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        if scope["type"] == "http":
            return await self._http(scope, receive, send_with_headers)
        match scope["path"], scope["subprotocols"]:
            case "/ws", [protocol, key] if protocol == PROTOCOL and (visit := self.visits.find(key)):
                return await self._screens[visit].serve(scope, receive, send)
        return await send({"type": "websocket.close"})

    async def close(self) -> None:
        await self.visits.close()
        await asyncio.gather(*self._closing)

    async def _index(self, request: Request) -> Response:
        """`/pair` posts the token here. The page keeps it in its tab, and takes its own place in the history."""
        token = (await _form(request)).get("token", "") if request.method == "POST" else ""
        return HTMLResponse(self._page.substitute(root=self._files.root, token=token if session_of(token) else ""))

    async def _enter(self, request: Request) -> Response:
        """Gives the key of the visit that the page has, or else of a new one for its token."""
        form = await _form(request)
        if visit := self.visits.find(form.get("key", "")):
            visit.expect(soon=False)
            return JSONResponse({"key": visit.key})
        if form.get("key"):
            return JSONResponse({"why": "expired"}, 410)
        try:
            visit = await self.visits.enter(form.get("token", ""), "zh" if form.get("language") == "zh" else "en")
        except Refused as refusal:
            return JSONResponse({"why": refusal.why}, _STATUS[refusal.why])
        self._seat(visit)
        return JSONResponse({"key": visit.key})

    async def _closed(self, request: Request) -> Response:
        if visit := self.visits.find((await _form(request)).get("key", "")):
            visit.expect(soon=True)
        return Response(status_code=204)

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"ok": True, "visitors": len(self.visits)})

    def _seat(self, visit: Visit) -> None:
        def clear() -> None:
            self._closing.add(task := asyncio.create_task(self._screens.pop(visit).close()))
            task.add_done_callback(self._closing.discard)

        self._screens[visit] = Screen(visit)
        visit.ending.subscribe(clear)


async def _not_upgraded(request: Request) -> Response:
    logger.warning(advice := "A request for /ws came with no Upgrade header. The proxy must pass WebSockets.")
    return PlainTextResponse(f"{advice}\n", 400)


async def _form(request: Request) -> dict[str, str]:
    body = b""
    try:
        async with asyncio.timeout(_STALLED):
            async for piece in request.stream():
                if len(body := body + piece) > _MAX_FORM:
                    raise HTTPException(413, f"The body is over the limit of {_MAX_FORM} bytes.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive.", {"connection": "close"}) from None
    return dict(parse_qsl(body.decode("latin-1")))


@contextlib.asynccontextmanager
async def serving_chat(
    listener: socket.socket, relay_url: str, endpoint: Endpoint | None, limits: Limits | None = None
) -> AsyncIterator[Visits]:
    """Serve the chat on a listening socket. Raises ValueError if `relay_url` is no address."""
    async with contextlib.AsyncExitStack() as stack:
        relay = await stack.enter_async_context(contextlib.aclosing(Relay(relay_url)))
        app = ChatServer(Visits(relay, endpoint, limits or Limits()))
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            http=BoundedHttp,
            ws="websockets-sansio",
            # The page shrinks a photo to well under this.
            ws_max_size=2 * MIB,
            ws_per_message_deflate=False,
            # Pings keep a proxy from closing a quiet socket, and find a phone that has gone.
            ws_ping_interval=20,
            ws_ping_timeout=40,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        server = await stack.enter_async_context(serving(config, listener))
        stack.push_async_callback(app.close)

        async def drop_stalled() -> None:
            while True:
                await asyncio.sleep(_STALLED)
                server.drop_stalled(_STALLED)
                server.drop_unread(6 * _STALLED)

        stack.callback(asyncio.create_task(drop_stalled()).cancel)
        yield app.visits
