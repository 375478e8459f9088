"""The authorization server's routes, and the one place where their errors become responses."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from relay_lambda.audit import Log, report_store_error
from relay_lambda.company.requests import source_of
from relay_lambda.company.service import SignInService
from relay_lambda.keys import Secret
from relay_lambda.oauth import clients
from relay_lambda.oauth.addresses import ENDPOINTS, RESOURCE, RESOURCE_METADATA, SERVER_METADATA
from relay_lambda.oauth.authorization import Authorization
from relay_lambda.oauth.documents import ClientDocuments
from relay_lambda.oauth.families import Families
from relay_lambda.oauth.pages import Pages
from relay_lambda.oauth.requests import parameters, read_body
from relay_lambda.oauth.shares import GrantedShares
from relay_lambda.oauth.token_endpoint import TokenEndpoint, TokenRequest
from relay_lambda.settings import Settings
from relay_lambda.store import Store, StoreError

# No cookie counts on these routes, so any page may read their answers.
_JSON_HEADERS = {"access-control-allow-origin": "*", "cache-control": "no-store"}

Endpoint = Callable[[Request], Awaitable[Response]]


def oauth_app(service: SignInService, settings: Settings, store: Store, signing: Secret, log: Log) -> ASGIApp:
    """Serves the paths that start with one of `addresses.SEGMENTS`, but for the two that are the front's."""
    company, records, public_url = service.signins.settings, service.signins.records, settings.public_url
    documents = ClientDocuments() if company.client_documents else None
    authorization = Authorization(service, signing, documents)
    service.returns["oauth"] = authorization.signed_in
    shares = GrantedShares(service.signins, store, settings.timeouts.grace, log)
    tokens = TokenEndpoint(signing, Families(records, company.reuse), shares, company.access_life)

    async def resource_metadata(request: Request) -> Response:
        resource = service.base_url(request) + RESOURCE
        about = {"resource": resource, "resource_name": "Pagewire", "bearer_methods_supported": ["header"]}
        return _json(about | {"authorization_servers": [resource]})

    async def server_metadata(request: Request) -> Response:
        return _json(_server_metadata(service.base_url(request), documents=documents is not None))

    async def register(request: Request) -> Response:
        return _json(clients.register(clients.parse_metadata(await read_body(request))), 201)

    async def token_request(request: Request) -> TokenRequest:
        fields = parameters(await read_body(request))
        return TokenRequest(service.base_url(request) + RESOURCE, fields, request.headers, source_of(request))

    async def token(request: Request) -> Response:
        return _json(await asyncio.to_thread(tokens.exchange, await token_request(request)))

    async def revoke(request: Request) -> Response:
        await asyncio.to_thread(tokens.revoke, await token_request(request))
        return _json({})

    def route(path: str, method: str, endpoint: Endpoint, *, page: bool = False) -> Route:
        async def answer(request: Request) -> Response:
            try:
                return await endpoint(request)
            except OAuth2Error as error:
                refusal = error
            except StoreError as error:
                report_store_error(log, error)
                words = "The relay cannot reach its storage. Try again shortly."
                refusal = OAuth2Error(words, status_code=503, error="temporarily_unavailable")
            if page:
                why = "unavailable" if refusal.status_code == 503 else "request"
                pages = Pages(request, service.base_url(request))
                return pages.refusal(why, refusal.status_code, details=refusal.description)
            return _json(dict(refusal.get_body()), refusal.status_code, dict(refusal.get_headers()))

        return Route(path, answer, methods=[method])

    routes = [
        route(f"{ENDPOINTS}/signin", "POST", authorization.sign_in, page=True),
        route(f"{ENDPOINTS}/wait", "GET", authorization.wait, page=True),
        route(f"{ENDPOINTS}/revoke", "POST", revoke),
    ]
    # A host of 2025-03-26 that gets a 401 looks for metadata at the root, finds none, and falls back to these there.
    for place in (ENDPOINTS, ""):
        routes.append(route(f"{place}/authorize", "GET", authorization.authorize, page=True))
        routes += [route(f"{place}/token", "POST", token), route(f"{place}/register", "POST", register)]
    # Nothing at the root, where a host with a share's URL would find it. A pasted URL often brings a slash.
    for path in {RESOURCE, f"{RESOURCE}/", urlsplit(public_url or "").path + RESOURCE}:
        routes.append(route(RESOURCE_METADATA + path, "GET", resource_metadata))
        routes.append(route(SERVER_METADATA + path, "GET", server_metadata))
    return Router(routes, redirect_slashes=False)


def _server_metadata(base: str, *, documents: bool) -> dict[str, object]:
    """RFC 8414."""
    return {
        "issuer": base + RESOURCE,
        "authorization_endpoint": f"{base}{ENDPOINTS}/authorize",
        "token_endpoint": f"{base}{ENDPOINTS}/token",
        "registration_endpoint": f"{base}{ENDPOINTS}/register",
        "revocation_endpoint": f"{base}{ENDPOINTS}/revoke",
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": clients.GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": clients.AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": clients.AUTH_METHODS,
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": documents,
    }


def _json(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(body, status, {name.lower(): value for name, value in (headers or {}).items()} | _JSON_HEADERS)
