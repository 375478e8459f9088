"""`/admin` as an ASGI app: the page's files, and the API.

The API takes only a bearer credential, which no browser adds by itself, so another site cannot forge a request.
"""

import asyncio
import json
import time

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from pagewire.wire.jsonrpc import Message
from pagewire.wire.records import BadRecord
from pagewire.wire.standing import Person
from relay_lambda.admin.acts import ACTS, Acts, Declined
from relay_lambda.audit import Log, named
from relay_lambda.company.signins import Refused, SignIns, Unconfirmed
from relay_lambda.front.pages import STATIC
from relay_lambda.store import StoreError

GROUPS_AGE = 60
"""For how many seconds the provider's word on an administrator's groups serves."""
UNRENEWABLE_LIFE = 15 * 60
"""That of a sign-in with no refresh token, whose groups cannot be asked for again."""
MAX_BODY = 64 * 1024
_BODY_TIMEOUT = 10

_FILES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "x-robots-tag": "noindex",
}


def admin_app(signins: SignIns, log: Log) -> ASGIApp:
    def administrator(request: Request, audited: dict[str, object]) -> Person:
        """Blocks. Raises `Declined` or `StoreError`."""
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise Declined(403, "site", "Only the relay's own page may administer it.")
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        try:
            signin = signins.check(credential.strip() if scheme.lower() == "bearer" else "", "admin", GROUPS_AGE)
            if not signin.renewable and time.time() > signin.created + UNRENEWABLE_LIFE:
                raise Refused("lapsed")
        except Refused as refusal:
            if refusal.why == "blocked":
                raise Declined(403, "blocked", "An administrator has blocked you.") from None
            raise Declined(401, "signin", "You are not signed in as an administrator. Sign in again.") from None
        except Unconfirmed as doubt:
            raise Declined(503, "unconfirmed", str(doubt)) from None
        audited |= named(signin.person)
        if not signin.is_admin(signins.settings):
            raise Declined(403, "group", "You are not in the administrators' group.")
        return signin.person

    async def api(request: Request) -> Response:
        act = ACTS.get((request.method, request.path_params["name"]))
        if not act:
            return _json({"error": "The administration API has no such request.", "why": "invalid"}, 404)
        source = request.client.host if request.client else "unknown"
        audited: dict[str, object] = {"act": act.__name__, "person": None, "source": source}
        outcome = "failed"
        try:
            admin = await asyncio.to_thread(administrator, request, audited)
            body = await _body(request)
            answer = await asyncio.to_thread(act, Acts(signins.records, admin, audited), body)
            outcome = "ok"
            return _json(answer)
        except Declined as declined:
            outcome, audited["why"] = "refused", declined.why
            return _json({"error": str(declined), "why": declined.why}, declined.status)
        except BadRecord as error:
            outcome, audited["why"] = "refused", "invalid"
            return _json({"error": f"This cannot be used: {error}.", "why": "invalid"}, 400)
        except StoreError as failure:
            log.write("store error", {"kind": str(failure)})
            log.count("StoreErrors")
            words = "The relay's records did not answer, so a change may not have been made. Try again."
            return _json({"error": words, "why": "unavailable"}, 503)
        finally:
            log.write("admin", audited | {"outcome": outcome})

    def file(suffix: str, path: str) -> Route:
        async def send(request: Request) -> Response:
            return Response((STATIC / f"admin.{suffix}").read_bytes(), 200, _HEADERS, _FILES[suffix])

        return Route(path, send)

    routes = [
        file("html", "/admin"),
        file("js", "/admin/admin.js"),
        file("css", "/admin/admin.css"),
        Route("/admin/", RedirectResponse("../admin"), methods=["GET"]),
        Route("/admin/api/{name}", api, methods=["GET", "POST"]),
    ]
    return Router(routes, redirect_slashes=False)


async def _body(request: Request) -> Message:
    if request.method == "GET":
        return {}
    body = b""
    try:
        async with asyncio.timeout(_BODY_TIMEOUT):
            async for piece in request.stream():
                if len(body := body + piece) > MAX_BODY:
                    raise Declined(413, "invalid", f"The request is over the limit of {MAX_BODY} bytes.")
        value = json.loads(body)
    except (TimeoutError, ClientDisconnect):
        raise Declined(408, "invalid", f"The request's body did not arrive within {_BODY_TIMEOUT} seconds.") from None
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise BadRecord("the body must be a JSON object")
    return value


def _json(value: Message, status: int = 200) -> Response:
    # As ASCII, since a name may hold half a character, which UTF-8 cannot.
    return Response(json.dumps(value), status, _HEADERS, "application/json")
