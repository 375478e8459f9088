"""What browsers fetch: the page script, the pairing page and `/health`."""

import base64
import gzip
import hashlib
import html
import re
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

import pagewire.wire
from pagewire.wire.limits import VERSION
from relay_lambda.settings import Settings

STATIC = Path(pagewire.wire.__file__).parents[1] / "static"
RELEASED = Path(__file__).with_name("released")
"""The script and chunks of every release, each as NAME.VERSION.js. Pages pin those addresses."""

_PINNED = "public, max-age=31536000, immutable"
# A browser runs its copy at once and asks for a newer one meanwhile, so a blocking tag does not wait for the relay.
_LATEST = "public, max-age=300, stale-while-revalidate=2592000, stale-if-error=2592000"

_PUBLIC = {"access-control-allow-origin": "*", "cross-origin-resource-policy": "cross-origin"}
_PRIVATE = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-robots-tag": "noindex",
}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


class _File:
    def __init__(self, path: Path) -> None:
        self.content, self.kind = path.read_bytes(), _TYPES[path.suffix]
        hashed = hashlib.sha384(self.content).digest()
        self.version = hashed[:8].hex()
        self.integrity = f"sha384-{base64.b64encode(hashed).decode()}"

    @cached_property
    def zipped(self) -> bytes:
        return gzip.compress(self.content, mtime=0)

    def response(self, request: Request, headers: dict[str, str]) -> Response:
        etag = f'W/"{self.version}"'
        usual = {"cache-control": "no-cache", "x-content-type-options": "nosniff", "vary": "accept-encoding"}
        headers = usual | headers | {"etag": etag}
        if request.headers.get("if-none-match") == etag:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(self.zipped, media_type=self.kind, headers=headers | {"content-encoding": "gzip"})
        return Response(self.content, media_type=self.kind, headers=headers)


@lru_cache(maxsize=32)
def _load(path: Path, modified: int) -> _File:
    return _File(path)


def _file(name: str, folder: Path = STATIC) -> _File | None:
    path = folder / name
    return _load(path, path.stat().st_mtime_ns) if path.exists() else None


def script_tag(source: str, attributes: str = "data-connect") -> str:
    """The HTML that loads the script at `source` without ever delaying the page."""
    loader = (STATIC / "loader.js").read_text("utf-8").strip()
    return f'<script type="pagewire" src="{html.escape(source)}" {attributes}></script><script>{loader}</script>'


def _missing(text: str = "Not found") -> Response:
    return PlainTextResponse(f"{text}\n", 404)


def _pair_headers(chat_url: str | None) -> dict[str, str]:
    """The page posts the token to the chat. A policy cannot name an IPv6 address, so there it names the scheme."""
    if not chat_url:
        return _PRIVATE
    chat = urlsplit(chat_url)
    target = f"{chat.scheme}:" if "[" in chat.netloc else f"{chat.scheme}://{chat.netloc}"
    return {name: value.replace("form-action 'none'", f"form-action {target}") for name, value in _PRIVATE.items()}


def pages(settings: Settings, *, signin: bool = False) -> Router:
    pair_headers = _pair_headers(settings.chat_url)

    async def health(request: Request) -> Response:
        base = settings.public_url or f"{request.scope['scheme']}://{request.headers.get('host')}"
        file = _file("pagewire.js")
        facts = {
            "ok": True,
            "version": VERSION,
            "socket": settings.socket_url or f"ws{base.removeprefix('http')}/socket",
            "link": "link",
            "originAllowed": settings.origins.allow(request.headers.get("origin")),
            "keyRequired": settings.key_required,
            "script": file and {"url": f"{base}/pagewire.{file.version}.js", "integrity": file.integrity},
        }
        if signin:
            facts["signIn"] = f"{base}/signin"
        if settings.chat_url:
            facts["chat"] = settings.chat_url
        return JSONResponse(facts, headers=_PUBLIC | {"cache-control": "no-store"})

    async def script(request: Request) -> Response:
        return versioned(request, "pagewire", request.path_params.get("version"))

    async def chunk(request: Request) -> Response:
        # In the query, so that a site's own copy of the script finds its copy of the chunk under a plain name.
        return versioned(request, Path(request.url.path).stem, request.query_params.get("v"))

    def versioned(request: Request, name: str, version: str | None) -> Response:
        file = _file(f"{name}.js")
        if version and not (file and version == file.version):
            file = _file(f"{name}.{version}.js", RELEASED) if re.fullmatch("[0-9a-f]{16}", version) else None
        if not file:
            return _missing("This relay has no such version of the script. /health names its newest.")
        return file.response(request, _PUBLIC | {"cache-control": _PINNED if version else _LATEST})

    async def pair(request: Request) -> Response:
        file = _file(f"pair.{request.path_params.get('suffix', 'html')}")
        return file.response(request, pair_headers) if file else _missing()

    async def pair_part(request: Request) -> Response:
        return await pair(request) if request.path_params["suffix"] in ("js", "css") else _missing()

    async def confirm(request: Request) -> Response:
        file = _file("confirm.js") if signin else None
        return file.response(request, _PRIVATE) if file else _missing()

    async def to_pair(request: Request) -> Response:
        return RedirectResponse("../pair")

    async def nowhere(scope: Scope, receive: Receive, send: Send) -> None:
        advice = ". This is a Pagewire relay. To use a code, open /pair." if scope["path"] == "/" else ""
        await _missing(f"Not found{advice}")(scope, receive, send)

    routes = [
        Route("/health", health),
        Route("/pagewire.js", script),
        Route("/pagewire.{version}.js", script),
        Route("/pagewire-engine.js", chunk),
        Route("/pagewire-portal.js", chunk),
        Route("/pagewire-https.js", chunk),
        Route("/pagewire-company.js", chunk),
        Route("/confirm.js", confirm),
        Route("/pair", pair),
        Route("/pair/", to_pair),
        Route("/pair.{suffix}", pair_part),
    ]
    return Router(routes, redirect_slashes=False, default=nowhere)
