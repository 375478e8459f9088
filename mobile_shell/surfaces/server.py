"""Serves the Flet UI on loopback, to the person who started the shell and nobody else."""

import contextlib
import mimetypes
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path

import flet as ft
import flet_web.fastapi
import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import FileResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from mobile_shell.model.errors import ShellError
from mobile_shell.surfaces.reconnecting import with_distinct_controls
from mobile_shell.surfaces.screens_key import behind_key, with_key_script
from pagewire.web_server import listen, serving
from pagewire.wire.limits import MAX_RESULT

_HERE = Path(__file__).parent
_HEADERS = {
    # The pages in the tabs must not learn the launch token from a Referer.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}
# Even offline, Flet would fetch one script from a CDN, into the page where the user gives approvals.
_POLICY = "frame-ancestors {}; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:"
# Flet's own. The first blocks ordinary frames, the second cuts a login pop-up off from its opener.
_UNWANTED = ("Cross-Origin-Embedder-Policy", "Cross-Origin-Opener-Policy", "Access-Control-Allow-Origin")
# Windows' registry may name other types for these, and with "nosniff" a browser would then refuse the files.
TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".mjs": "text/javascript",
    ".otf": "font/otf",
    ".ttf": "font/ttf",
    ".wasm": "application/wasm",
}
_STRANGER = "This is a Pagewire shell. Open it by the address that it printed when it started."


class UiServer:
    """The launch token is in the path. A cookie would also go to every other server on this machine."""

    def __init__(self, port: int, extension: str = "") -> None:
        """`extension` is the origin of a browser extension. It alone may frame the UI and open `stage_url`."""
        self._extension = extension
        self._headers = _HEADERS | {"Content-Security-Policy": _POLICY.format(extension or "'self'")}
        try:
            self._socket = listen("127.0.0.1", port)
        except (OSError, OverflowError) as problem:
            cause = os.strerror(problem.errno) if isinstance(problem, OSError) and problem.errno else problem
            raise ShellError(
                f"Cannot use port {port}: {cause}. Is the shell already running?",
                f"无法使用端口 {port}：{cause}。是否已在运行？",
            ) from None
        self._host = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._root = f"/{secrets.token_urlsafe(16)}"
        self.origin = f"http://{self._host}"
        self.url = f"{self.origin}{self._root}/"
        # Another extension may be allowed to read the screens' address, and to set a request's origin.
        self._stage = f"/stage/{secrets.token_urlsafe(16)}" if extension else "/stage"
        self.stage_url = f"ws://{self._host}{self._root}{self._stage}"
        self.screens_key = secrets.token_urlsafe(16)

    def close(self) -> None:
        self._socket.close()

    @contextlib.asynccontextmanager
    async def serving(
        self,
        main: Callable[[ft.Page], Awaitable[None]],
        stage: Callable[[WebSocket], Awaitable[None]],
        files: Mapping[str, Path],
        assets_dir: Path | str | None,
    ) -> AsyncIterator[None]:
        for suffix, media_type in TYPES.items():
            mimetypes.add_type(media_type, suffix)
        assets = str(assets_dir) if assets_dir else None
        ui: ASGIApp = flet_web.fastapi.app(main, assets_dir=assets, app_name="Pagewire", no_cdn=True)
        if self._extension:
            ui, files = behind_key(ui, self.screens_key), with_key_script(files)
        served = {**files, **{f"/{name}": _HERE / name for name in ("stage.html", "stage.js")}}

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_guarded(message: Message) -> None:
                if message["type"] == "http.response.start":
                    headers = MutableHeaders(scope=message)
                    headers.update(self._headers)
                    for name in _UNWANTED:
                        del headers[name]
                elif frame := message.get("bytes"):
                    message["bytes"] = with_distinct_controls(frame)
                # A window may close while an update is on its way. Flet would then fail before it ends the session.
                with contextlib.suppress(OSError):
                    await send(message)

            if scope["type"] == "lifespan":
                return await ui(scope, receive, send)
            path = scope["path"][len(self._root) :]
            if not self._admits(scope, path):
                if scope["type"] == "websocket":
                    return await send({"type": "websocket.close"})
                return await PlainTextResponse(_STRANGER, 403)(scope, receive, send_guarded)
            if scope["type"] == "websocket" and self._is_stage(path):
                return await stage(WebSocket(scope, receive, send))
            if scope["type"] == "websocket" and path == "/alive":
                return await _hold_open(WebSocket(scope, receive, send))
            if scope["type"] == "http" and path in served:
                return await FileResponse(served[path])(scope, receive, send_guarded)
            return await ui(scope | {"root_path": self._root}, receive, send_guarded)  # type: ignore[operator]

        settings = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            ws="websockets-sansio",
            # The page measures a result in characters, and one can take three bytes.
            ws_max_size=4 * MAX_RESULT,
            ws_per_message_deflate=False,
            ws_ping_interval=None,
            timeout_graceful_shutdown=2,
        )
        async with serving(settings, self._socket):
            yield

    def _admits(self, scope: Scope, path: str) -> bool:
        headers = Headers(scope=scope)
        # A browser names the origin of every socket, and of every request whose answer another site could read.
        origin = headers.get("origin", None if scope["type"] == "websocket" else self.origin)
        token = "/" + scope["path"].removeprefix("/").partition("/")[0]
        known = secrets.compare_digest(token.encode(), self._root.encode())
        expected = self._extension if self._extension and self._is_stage(path) else self.origin
        return known and headers.get("host") == self._host and origin == expected

    def _is_stage(self, path: str) -> bool:
        return secrets.compare_digest(path.encode(), self._stage.encode())


async def _hold_open(websocket: WebSocket) -> None:
    """A window learns from this socket's end that the shell has ended."""
    await websocket.accept()
    while (await websocket.receive())["type"] != "websocket.disconnect":
        pass
