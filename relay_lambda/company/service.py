"""The routes under `/signin`. docs/protocol.md describes them."""

import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route, Router

from pagewire.wire.tokens import digest, random_id
from relay_lambda.addresses import network_of
from relay_lambda.audit import Log, named, report_store_error
from relay_lambda.company.checker import Checker
from relay_lambda.company.flow import REQUEST_LIFE, Flow, SignedIn, SignInError
from relay_lambda.company.pages import ERRORS, PRIVATE, code_page, error_page
from relay_lambda.company.provider import Provider
from relay_lambda.company.requests import BadBody, read_object, source_of
from relay_lambda.company.settings import CompanySettings, is_loopback_url
from relay_lambda.company.signins import Purpose, SignIns
from relay_lambda.settings import Settings
from relay_lambda.store import StoreError
from relay_lambda.store.records import Records

__all__ = ["SignInError", "SignInService", "SignedIn"]

MAX_BODY = 4096
MAX_STARTS = 600
"""For one source in a minute, in one process. A whole office may be one source."""

Return = Callable[[Request, dict[str, Any], SignedIn | SignInError], Awaitable[Response]]
"""Answers a browser that is back from the provider. It is given the data with which it left."""

_PHONE = "pagewire://signin"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", re.ASCII)
_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_STATE = re.compile(r"[!-~]{0,512}")


class SignInService:
    """`app` serves the routes. Another part signs a browser in with `begin`, and gets it back through `returns`."""

    def __init__(self, company: CompanySettings, settings: Settings, records: Records, log: Log) -> None:
        self._settings, self._log = settings, log
        self.provider = provider = Provider(company)
        self.checker = Checker(company, records, provider, log)
        self.signins = SignIns(company, records, self.checker.recheck)
        self.returns: dict[Purpose, Return] = {"app": self._to_app, "admin": self._to_app}
        self._flow = Flow(records, provider, self.checker, log)
        self._minute, self._starts = 0, Counter[str]()
        routes = [
            Route("/signin", self._start),
            Route("/signin/callback", self._callback),
            Route("/signin/token", self._api(self._token), methods=["POST"]),
            Route("/signin/out", self._api(self._out), methods=["POST"]),
        ]
        self.app = Router(routes, redirect_slashes=False)

    def base_url(self, request: Request) -> str:
        return self._settings.public_url or f"{request.scope['scheme']}://{request.headers.get('host')}"

    async def begin(self, request: Request, purpose: Purpose, data: dict[str, Any]) -> Response:
        """Send the browser to the provider. `data` is JSON."""
        base, state, cookie = self.base_url(request), random_id(), random_id()
        try:
            self._count_start(network_of(source_of(request)))
            url = await self._run(self._flow.start, purpose, data, f"{base}/signin/callback", state, cookie)
        except SignInError as error:
            return await self.returns[purpose](request, data, error)
        response = RedirectResponse(url, 303, PRIVATE)
        response.set_cookie(_cookie(base, state), cookie, REQUEST_LIFE, secure=base.startswith("https:"), httponly=True)
        return response

    def _count_start(self, source: str) -> None:
        if (minute := int(time.time() // 60)) != self._minute:
            self._minute, self._starts = minute, Counter()
        self._starts[source] += 1
        if self._starts[source] > MAX_STARTS:
            raise SignInError("busy", f"the limit is {MAX_STARTS} a minute")

    async def _start(self, request: Request) -> Response:
        query, base = request.query_params, self.base_url(request)
        admin, challenge, state = query.get("admin") == "1", query.get("challenge", ""), query.get("state", "")
        try:
            if not _CHALLENGE.fullmatch(challenge):
                raise SignInError("request", "challenge must be a verifier's SHA-256 in URL-safe base64")
            if not _STATE.fullmatch(state):
                raise SignInError("request", "state must be at most 512 ASCII characters")
            way_back = self._way_back(query.get("redirect", ""), base, admin=admin)
        except SignInError as error:
            self._log.count("Refusals")
            return error_page(request, base, error)
        return await self.begin(
            request, "admin" if admin else "app", {"challenge": challenge, "state": state} | way_back
        )

    def _way_back(self, redirect: str, base: str, *, admin: bool) -> dict[str, str]:
        """The `url` to which the code is sent, or the `origin` to which it is posted, or neither."""
        if not redirect:
            return {}
        if redirect == (f"{base}/admin" if admin else _PHONE):
            return {"url": redirect}
        if len(redirect) <= 512 and "#" not in redirect:
            if not _ORIGIN.fullmatch(redirect) and is_loopback_url(redirect):
                return {"url": redirect}
            if _ORIGIN.fullmatch(redirect) and not admin and self._settings.origins.allow(redirect):
                return {"origin": redirect}
        others = "the relay's /admin" if admin else f"{_PHONE}, or a page's origin that is on the relay's list"
        raise SignInError("request", f"redirect must be a loopback URL with a path, or {others}")

    async def _callback(self, request: Request) -> Response:
        base, state = self.base_url(request), request.query_params.get("state", "")
        cookie = _cookie(base, state)
        try:
            sent = await self._run(self._flow.resume, state, request.cookies.get(cookie, ""))
        except SignInError as error:
            return error_page(request, base, error)
        try:
            outcome = await self._run(self._flow.finish, sent, request.query_params, source_of(request))
        except SignInError as error:
            outcome = error
        response = await self.returns[sent.purpose](request, sent.data, outcome)
        response.delete_cookie(cookie, secure=base.startswith("https:"), httponly=True)
        return response

    async def _to_app(self, request: Request, data: dict[str, Any], outcome: SignedIn | SignInError) -> Response:
        base, url, origin = self.base_url(request), data.get("url"), data.get("origin")
        try:
            if isinstance(outcome, SignInError):
                raise outcome
            answer = {"code": await self._run(self._flow.issue_code, outcome, data["challenge"], origin)}
            if not url:
                # Where every site is allowed, any that the person visits could take a sign-in unasked.
                post = origin is not None and self._settings.origins.names(origin)
                return code_page(request, base, outcome.signin, answer["code"], origin, data["state"], post=post)
        except SignInError as error:
            if not url:
                return error_page(request, base, error)
            answer = {"error": error.why, "error_description": _sentence(error)}
        query = urlencode(answer | {"state": data["state"]})
        return RedirectResponse(f"{url}{'&' if '?' in url else '?'}{query}", 303, PRIVATE)

    def _api(self, handle: Callable[[Request, dict[str, Any]], dict[str, Any]]) -> Callable[..., Awaitable[Response]]:
        """An endpoint that takes and gives JSON, for programs, allowed pages and the relay's own."""

        async def endpoint(request: Request) -> Response:
            origin, headers = request.headers.get("origin"), PRIVATE | {"vary": "origin"}
            try:
                if not (self._settings.origins.allow(origin) or f"{self.base_url(request)}/".startswith(f"{origin}/")):
                    raise SignInError("request", "this page's origin is not on the relay's list")
                if origin:
                    headers["access-control-allow-origin"] = origin
                return JSONResponse(await self._run(handle, request, await _fields(request)), headers=headers)
            except SignInError as error:
                self._log.count("Refusals")
                return JSONResponse({"error": _sentence(error), "why": error.why}, ERRORS[error.why][0], headers)

        return endpoint

    def _token(self, request: Request, fields: dict[str, Any]) -> dict[str, Any]:
        code, verifier = _string(fields, "code"), _string(fields, "verifier")
        credential, signin = self._flow.redeem(code, verifier, request.headers.get("origin"))
        return {"credential": credential, "person": signin.person.write()}

    def _out(self, request: Request, fields: dict[str, Any]) -> dict[str, Any]:
        if signin := self.checker.sign_out(_string(fields, "credential")):
            self._log.write("signin", {**named(signin.person), "source": source_of(request), "outcome": "signed out"})
        return {}

    async def _run(self, blocking: Callable[..., Any], *arguments: object) -> Any:
        try:
            return await run_in_threadpool(blocking, *arguments)
        except StoreError as failure:
            report_store_error(self._log, failure)
            raise SignInError("unavailable", "the relay cannot reach its storage") from None


def _cookie(base: str, state: str) -> str:
    """One for each request, so that two can be under way. With the prefix, no other host of the domain can set it."""
    return f"{'__Host-' if base.startswith('https:') else ''}pagewire-signin-{digest(state)[:8]}"


def _sentence(error: SignInError) -> str:
    words = "The request is not valid." if error.why == "request" else ERRORS[error.why][1][0]
    return f"{words} ({error.cause})" if error.cause else words


async def _fields(request: Request) -> dict[str, Any]:
    try:
        return await read_object(request, MAX_BODY)
    except BadBody as fault:
        raise SignInError("request", str(fault)) from None


def _string(fields: dict[str, Any], name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise SignInError("request", f'"{name}" must be a string')
    return value
