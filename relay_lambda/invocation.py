"""Carries an HTTP request from the front to a function that has no address of its own, and its answer back.

So the relay has one origin, while the code that signs people in and administers runs under other roles.
"""

import asyncio
import base64
from collections.abc import Callable, Iterable
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from relay_lambda.audit import Log, report_store_error
from relay_lambda.store import StoreError

MAX_BODY = 256 * 1024

Event = dict[str, Any]


def forwarded(invoke: Callable[[Event], Event], log: Log) -> ASGIApp:
    """The front's side. `invoke` blocks, and may raise `StoreError`."""

    async def answer(request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > MAX_BODY:
                return JSONResponse({"error": f"The request is over the limit of {MAX_BODY} bytes."}, 413)
        scope = request.scope
        event = {
            "scope": {name: scope[name] for name in ("method", "scheme", "path", "client")},
            "query": scope["query_string"].decode("latin-1"),
            "headers": _as_text(scope["headers"]),
            "body": base64.b64encode(body).decode(),
        }
        try:
            result = await asyncio.to_thread(invoke, {"http": event})
        except StoreError as failure:
            report_store_error(log, failure, "function error")
            words = "This part of the relay did not answer. What you asked for may or may not have been done."
            return JSONResponse({"error": words}, 502, {"access-control-allow-origin": "*"})
        response = Response(base64.b64decode(result["body"]), result["status"])
        response.raw_headers = _as_bytes(result["headers"])
        return response

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await answer(Request(scope, receive))
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    return app


async def serve(app: ASGIApp, event: Event) -> Event:
    """The other function's side: `app`'s whole answer to the request in the member `http` of an event."""
    scope = {
        **event["scope"],
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.4"},
        "http_version": "1.1",
        "query_string": event["query"].encode("latin-1"),
        "headers": _as_bytes(event["headers"]),
    }
    unread = asyncio.Queue[Message]()
    unread.put_nowait({"type": "http.request", "body": base64.b64decode(event["body"])})
    sent: list[Message] = []

    async def send(message: Message) -> None:
        sent.append(message)

    await app(scope, unread.get, send)
    start, *pieces = sent
    body = b"".join(piece.get("body", b"") for piece in pieces)
    return {"status": start["status"], "headers": _as_text(start["headers"]), "body": base64.b64encode(body).decode()}


def _as_text(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _as_bytes(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
