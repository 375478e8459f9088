"""The front as an ASGI app. MCP and pairing take a short path; the pages behind it are Starlette's."""

import re
from urllib.parse import urlsplit

from starlette.types import Receive, Scope, Send

from pagewire.wire.jsonrpc import INVALID_REQUEST
from relay_lambda.front.errors import Rejected
from relay_lambda.front.pages import pages
from relay_lambda.front.pairing import Pairing
from relay_lambda.front.reply import JSON, TEXT, Reply
from relay_lambda.front.request import Request
from relay_lambda.front.switchboard import Switchboard
from relay_lambda.front.visit import OldStreams, Visit
from relay_lambda.settings import Settings

# A pasted URL often brings a slash or a space with it.
_MCP_PATH = re.compile(r"/+(?:([^/]+)/+)?(mcp|sse|messages)[/\s]*")
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, DELETE"),
    (b"access-control-allow-private-network", b"true"),
    (b"access-control-max-age", b"7200"),
]


class Front:
    def __init__(self, settings: Settings, board: Switchboard) -> None:
        self._settings, self._board = settings, board
        self._pages, self._pairing = pages(settings), Pairing(board)
        self._old_streams: OldStreams = {}
        public = urlsplit(settings.public_url or "")
        self._prefix, self._public_origin = public.path, f"{public.scheme}://{public.netloc}".lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._pages(scope, receive, send)
        path, method = scope["path"], scope["method"]
        mcp = _MCP_PATH.fullmatch(path)
        if not (mcp or method == "OPTIONS" or (method == "POST" and path in ("/pair", "/pair/"))):
            return await self._pages(scope, receive, send)
        request, reply = Request(scope, receive), Reply(receive, send, self._board.clocks.away)
        try:
            if b"origin" in request.headers:
                self._admit_origin(request, reply, own_page=not mcp)
            if method == "OPTIONS":
                asked = request.headers.get(b"access-control-request-headers", b"")
                reply.headers += [*_PREFLIGHT, (b"access-control-allow-headers", asked)]
                await reply.whole(200)
            elif mcp:
                visit = Visit(self._board, self._old_streams, mcp[1] or _bearer(request), request, reply)
                await visit.serve(mcp[2], f"{self._prefix}/{mcp[1]}/messages" if mcp[1] else f"{self._prefix}/messages")
            else:
                await self._pairing.serve(request, reply, self._settings.public_url or request.base_url)
        except Rejected as rejection:
            await _reject(reply, rejection)
        finally:
            reply.close()
        return None

    def _admit_origin(self, request: Request, reply: Reply, *, own_page: bool) -> None:
        """The relay has a page that pairs, and none that speaks MCP."""
        origin = request.header(b"origin")
        own = self._public_origin if self._settings.public_url else request.base_url
        if not (own_page and origin == own) and not self._settings.origins.allow(origin):
            self._board.log.count("Refusals")
            raise Rejected(403, "This page's origin is not on the relay's list.", INVALID_REQUEST)
        reply.headers += [
            (b"access-control-allow-origin", request.headers[b"origin"]),
            (b"access-control-expose-headers", b"mcp-session-id"),
            (b"vary", b"origin"),
        ]


def _bearer(request: Request) -> str:
    """Some hosts add the scheme to what the user typed, and some do not."""
    return (request.header(b"authorization") or "").rpartition(" ")[2]


async def _reject(reply: Reply, rejection: Rejected) -> None:
    if reply.started:
        return await reply.end()
    reply.headers = [header for header in reply.headers if header[0] != b"mcp-session-id"]
    reply.headers += {405: [(b"allow", b"POST")], 408: [(b"connection", b"close")], 429: [(b"retry-after", b"1")]}.get(
        rejection.status, []
    )
    return await reply.whole(rejection.status, rejection.body(), TEXT if rejection.code is None else JSON)
