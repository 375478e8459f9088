"""The files that a visitor's browser loads. They are megabytes, so they are compressed once, and cached for good."""

import asyncio
import gzip
import hashlib
import json
import mimetypes
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse

from mobile_shell.surfaces.server import TYPES
from mobile_shell.ui import assets

PAGE = Path(__file__).with_name("page")
_FLUTTER = ("main.dart.*", "canvaskit/**/*.js", "canvaskit/**/*.wasm", "assets/**/*")
_FONT_LIST = "assets/FontManifest.json"
_PIECE = 64 * 1024
_CACHED = {"cache-control": "public, max-age=31536000, immutable", "vary": "accept-encoding"}


class Files:
    """A fixed list of files under `static/VERSION/`. The version changes with any of them."""

    def __init__(self) -> None:
        shared = {path.lstrip("/"): file for path, file in assets.files().items()}
        flutter = shared["flet_bootstrap.js"].parent
        found = (file for pattern in _FLUTTER for file in flutter.glob(pattern) if file.is_file())
        self._paths = {
            **shared,
            **{file.relative_to(flutter).as_posix(): file for file in found},
            **{file.name: file for file in PAGE.iterdir()},
        }
        marks = sorted((name, path.stat().st_size, path.stat().st_mtime_ns) for name, path in self._paths.items())
        self.root = f"static/{hashlib.sha256(repr(marks).encode()).hexdigest()[:12]}/"
        self._zipped: dict[str, asyncio.Task[bytes]] = {}

    async def serve(self, request: Request) -> Response:
        name = request.path_params["name"]
        if not (path := self._paths.get(name)):
            return PlainTextResponse("Not found\n", 404)
        if name == _FONT_LIST:
            # Unless the list has Roboto, Flutter asks Google for it.
            roboto = {"family": "Roboto", "fonts": [{"asset": "fonts/roboto.woff2"}]}
            return JSONResponse([*json.loads(path.read_bytes()), roboto], headers=_CACHED)
        kind = TYPES.get(path.suffix) or mimetypes.guess_type(path)[0] or "application/octet-stream"
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return FileResponse(path, media_type=kind, headers=_CACHED)
        if name not in self._zipped:
            self._zipped[name] = asyncio.create_task(asyncio.to_thread(lambda: gzip.compress(path.read_bytes(), 6)))
        zipped = await asyncio.shield(self._zipped[name])
        headers = _CACHED | {"content-encoding": "gzip", "content-length": str(len(zipped))}
        return StreamingResponse(_pieces(zipped), media_type=kind, headers=headers)


async def _pieces(content: bytes) -> AsyncIterator[bytes]:
    """Written whole, a file would be copied into the buffer of each slow phone."""
    for start in range(0, len(content), _PIECE):
        yield content[start : start + _PIECE]
