"""Keeps the screens to the extension's side panel.

The launch token is not enough there: another extension may watch the browser's requests, and open the same address. It
sees neither a message between frames nor one on a socket, and the key travels only in those.
"""

import secrets
from collections.abc import Mapping
from pathlib import Path

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_FIRST_SCRIPT = "/flutter_bootstrap.js"


def with_key_script(files: Mapping[str, Path]) -> Mapping[str, Path]:
    """`screens_key.js` takes the place of the screens' first script, and then starts it."""
    if _FIRST_SCRIPT not in files:
        return files
    return {**files, _FIRST_SCRIPT: Path(__file__).with_suffix(".js"), "/start.js": files[_FIRST_SCRIPT]}


def behind_key(app: ASGIApp, key: str) -> ASGIApp:
    """A socket reaches `app` only if its first message is `key`."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await app(scope, receive, send)
        opening = [await receive()]
        await send({"type": "websocket.accept"})
        if not secrets.compare_digest(((await receive()).get("text") or "").encode(), key.encode()):
            return await send({"type": "websocket.close", "code": 1008})

        async def receive_again() -> Message:
            return opening.pop() if opening else await receive()

        async def send_accepted(message: Message) -> None:
            if message["type"] != "websocket.accept":
                await send(message)

        return await app(scope, receive_again, send_accepted)

    return guarded
