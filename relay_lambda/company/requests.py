"""Reads the requests of signing in and of administration."""

import asyncio
import json
from typing import Any

from starlette.requests import ClientDisconnect, Request

_BODY_TIMEOUT = 10


class BadBody(Exception):
    """The message names the fault."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def source_of(request: Request) -> str:
    return request.client.host if request.client else "unknown"


async def read_body(request: Request, limit: int) -> bytes:
    """Raises `BadBody`."""
    body = b""
    try:
        async with asyncio.timeout(_BODY_TIMEOUT):
            async for piece in request.stream():
                if len(body := body + piece) > limit:
                    raise BadBody(413, f"the body is over the limit of {limit} bytes")
    except (TimeoutError, ClientDisconnect):
        raise BadBody(408, f"the body did not arrive within {_BODY_TIMEOUT} seconds") from None
    return body


async def read_object(request: Request, limit: int) -> dict[str, Any]:
    """Raises `BadBody`."""
    try:
        value = json.loads(await read_body(request, limit))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise BadBody(400, "the body must be a JSON object")
    return value
