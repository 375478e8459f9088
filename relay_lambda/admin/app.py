"""`/admin` as an ASGI app: the page's files, and the API.

The API takes only a bearer credential, which no browser adds by itself, so another site cannot forge a request.
"""

import asyncio
import json
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from pagewire.wire.jsonrpc import Message
from pagewire.wire.records import BadRecord
from pagewire.wire.standing import Person
from relay_lambda.admin.acts import ACTS, CHANGES, Acts, Declined
from relay_lambda.audit import Log, named, report_store_error
from relay_lambda.company.requests import BadBody, read_object, source_of
from relay_lambda.company.signins import Refused, SignIns, Unconfirmed
from relay_lambda.front.pages import STATIC
from relay_lambda.store import StoreError

GROUPS_AGE = 60
"""For how many seconds the provider's word on an administrator's groups serves."""
MAX_BODY = 64 * 1024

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


def admin_app(signins: SignIns, log: Log, on_change: Callable[[], None] = lambda: None) -> ASGIApp:
    """`on_change` tells a front in the same process."""

    def administrator(request: Request, audited: dict[str, object]) -> Person:
        """Blocks. Raises `Declined` or `StoreError`."""
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise Declined(403, "site", "Only the relay's own page may administer it.")
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        try:
            signin = signins.check(credential.strip() if scheme.lower() == "bearer" else "", "admin", GROUPS_AGE)
        except Refused as refusal:
            audited |= named(refusal.person) if refusal.person else {}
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
        audited: dict[str, object] = {"act": act.__name__, "person": None, "source": source_of(request)}
        outcome = "failed"
        try:
            admin = await asyncio.to_thread(administrator, request, audited)
            body = await read_object(request, MAX_BODY) if request.method == "POST" else {}
            answer = await asyncio.to_thread(act, Acts(signins.records, admin, audited), body)
            outcome = "ok"
            if act in CHANGES:
                on_change()
            return _json(answer)
        except Declined as declined:
            outcome, audited["why"] = "refused", declined.why
            return _json({"error": str(declined), "why": declined.why}, declined.status)
        except (BadBody, BadRecord) as error:
            outcome, audited["why"] = "refused", "invalid"
            status = error.status if isinstance(error, BadBody) else 400
            return _json({"error": f"This cannot be used: {error}.", "why": "invalid"}, status)
        except StoreError as failure:
            report_store_error(log, failure)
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


def _json(value: Message, status: int = 200) -> Response:
    # As ASCII, since a name may hold half a character, which UTF-8 cannot.
    return Response(json.dumps(value), status, _HEADERS, "application/json")
