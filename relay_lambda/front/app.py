"""The front as an ASGI app. MCP and pairing take a short path; the pages behind it are Starlette's."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import INVALID_REQUEST
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError, RpcError, not_found, send_error
from relay_lambda.front.link.connection import Dialer
from relay_lambda.front.link.handler import LinkHandler
from relay_lambda.front.mcp import McpHandler
from relay_lambda.front.pages import pages
from relay_lambda.front.pairing import PairingHandler
from relay_lambda.front.request import Request
from relay_lambda.front.response import Response
from relay_lambda.settings import Settings

# A pasted URL often brings a slash or a space with it.
_MCP_PATH = re.compile(r"/+(?:([^/]+)/+)?(mcp|sse|messages)[/\s]*")
_POSTED = ("/pair", "/pair/", "/link", "/me/confirm")
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, DELETE"),
    (b"access-control-allow-private-network", b"true"),
    (b"access-control-max-age", b"7200"),
]


class Front:
    """The relay's HTTP side. It checks the origin, picks a handler, and answers whatever error that raises."""

    def __init__(
        self, settings: Settings, dispatcher: Dispatcher, dialer: Dialer, apps: Mapping[str, ASGIApp] | None = None
    ) -> None:
        """`apps` are those of a relay with an issuer, by the first segment of their paths."""
        self._apps = apps or {}
        self._settings, self._dispatcher = settings, dispatcher
        self._link = LinkHandler(dispatcher, dialer)
        public = urlsplit(settings.public_url or "")
        self._public_origin = f"{public.scheme}://{public.netloc}".lower()
        self._pages, self._pairing, self._mcp = (
            pages(settings, signin="signin" in self._apps),
            PairingHandler(dispatcher),
            McpHandler(dispatcher, public.path),
        )
        self._me = None
        if "me" in self._apps:
            from relay_lambda.front.me import MeHandler

            self._me = MeHandler(dispatcher, self._mcp, settings.public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._pages(scope, receive, send)
        path, method = scope["path"], scope["method"]
        mcp = _MCP_PATH.fullmatch(path)
        if not (mcp or method == "OPTIONS" or (method == "POST" and path in _POSTED)):
            return await self._apps.get(path[1:].partition("/")[0], self._pages)(scope, receive, send)
        request, response = Request(scope, receive), Response(scope, receive, send, self._dispatcher.timeouts.away)
        try:
            if b"origin" in request.headers:
                self._admit_origin(request, response, own_page=not mcp and path != "/link")
            if method == "OPTIONS":
                asked = request.headers.get(b"access-control-request-headers", b"")
                response.headers += [*_PREFLIGHT, (b"access-control-allow-headers", asked)]
                await response.whole(200)
            elif mcp and mcp[1] == "me" and self._me:
                await self._me.serve(request, response, mcp[2])
            elif mcp:
                await self._mcp.serve(request, response, mcp[1], mcp[2])
            elif path == "/link":
                await self._link.serve(request, response)
            elif path == "/me/confirm":
                if not self._me:
                    raise not_found()
                await self._me.confirm(request, response)
            else:
                await self._pairing.serve(request, response, self._settings.public_url or request.base_url)
        except HttpError as error:
            await send_error(response, error)
        except Exception:
            await send_error(
                response, RpcError(500, Failure("internal", "The relay met an internal error.", "unknown"))
            )
            raise
        finally:
            response.close()
        return None

    def _admit_origin(self, request: Request, response: Response, *, own_page: bool) -> None:
        """The relay has pages that pair and confirm, and none that speaks MCP."""
        origin = request.header(b"origin")
        own = self._public_origin if self._settings.public_url else request.base_url
        if not (own_page and origin == own) and not self._settings.origins.allow(origin):
            self._dispatcher.log.count("Refusals")
            reason = "This page's origin is not on the relay's list."
            raise RpcError(403, Failure("invalid", reason, rpc_code=INVALID_REQUEST))
        response.headers += [
            (b"access-control-allow-origin", request.headers[b"origin"]),
            (b"access-control-expose-headers", b"mcp-session-id"),
            (b"vary", b"origin"),
        ]
