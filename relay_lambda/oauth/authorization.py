"""The browser's way through a host's sign-in: consent, the company's provider, and the page that asks the shell."""

import asyncio
import re
import secrets
from dataclasses import replace
from urllib.parse import urlsplit

from authlib.common.security import is_secure_transport
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import InvalidRequestError, UnsupportedResponseTypeError
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from pagewire.wire.tokens import digest, random_id
from relay_lambda.company.flow import SignedIn, SignInError
from relay_lambda.company.service import SignInService
from relay_lambda.keys import Secret
from relay_lambda.oauth import redirects
from relay_lambda.oauth.addresses import BROWSER_COOKIE, ENDPOINTS, RESOURCE
from relay_lambda.oauth.clients import Client, is_document, registered
from relay_lambda.oauth.documents import ClientDocuments, DocumentError
from relay_lambda.oauth.pages import Pages
from relay_lambda.oauth.requests import check_resource, parameters, read_body
from relay_lambda.oauth.tokens import Ticket, after, open_ticket, seal

TICKET_LIFE = 900
MAX_STATE = 2000
_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_STATE = re.compile(rf"[ -~]{{1,{MAX_STATE}}}")


class Authorization:
    """Stores nothing: the request travels as a sealed `Ticket`. Without `documents`, hosts must register."""

    def __init__(self, service: SignInService, signing: Secret, documents: ClientDocuments | None) -> None:
        self._service, self._signing, self._documents = service, signing, documents

    async def authorize(self, request: Request) -> Response:
        """Consent comes before the provider, which may sign a known browser in without a word."""
        base = self._service.base_url(request)
        pages = Pages(request, base)
        try:
            fields = parameters(request.scope["query_string"])
            client = await self._client(fields.get("client_id", ""))
        except OAuth2Error as error:
            return pages.refusal("request", 400, details=error.description)
        except DocumentError as error:
            return pages.refusal("client", 400, details=str(error))
        redirect = fields.get("redirect_uri") or client.get_default_redirect_uri()
        if not redirect or not client.check_redirect_uri(redirect):
            return pages.refusal("redirect", 400, details="redirect_uri must be one that the client registered.")

        cookie = request.cookies.get(BROWSER_COOKIE) or random_id()
        ticket = Ticket(
            audience=base + RESOURCE,
            expires=after(TICKET_LIFE),
            client=digest(client.id),
            name=client.name or redirects.destination(redirect)[0],
            publisher=client.publisher,
            redirect=redirect,
            redirect_named="redirect_uri" in fields,
            state=fields.get("state"),
            challenge=fields.get("code_challenge", ""),
            browser=digest(cookie),
        )
        try:
            _check(fields, ticket.audience)
        except OAuth2Error as error:
            return pages.refusal("request", 400, details=error.description, ticket=ticket, **dict(error.get_body()))
        response = pages.consent(ticket, await asyncio.to_thread(seal, self._signing, ticket))
        secure, path = base.startswith("https:"), urlsplit(base).path or "/"
        response.set_cookie(BROWSER_COOKIE, cookie, path=path, secure=secure, httponly=True)
        return response

    async def sign_in(self, request: Request) -> Response:
        """The person pressed Continue."""
        base = self._service.base_url(request)
        text = parameters(await read_body(request)).get("ticket", "")
        # Another site of the company could have set the cookie, but cannot post from this origin.
        own = urlsplit(base.lower())
        if request.headers.get("origin") != f"{own.scheme}://{own.netloc}" or not await self._open(request, text):
            return Pages(request, base).refusal("expired", 403)
        return await self._service.begin(request, "oauth", {"ticket": text})

    async def signed_in(self, request: Request, data: dict[str, str], outcome: SignedIn | SignInError) -> Response:
        """The provider sent the browser back."""
        base = self._service.base_url(request)
        if not (ticket := await self._open(request, data["ticket"])):
            return Pages(request, base).refusal("expired", 403)
        if isinstance(outcome, SignInError):
            return Pages(request, base).not_signed_in(outcome, ticket)
        person, check = outcome.signin.person, f"{secrets.randbelow(10_000):04}"
        account = person.email or person.name
        ticket = replace(ticket, person=person.id, account=account, check=check, expires=after(TICKET_LIFE))
        # To a page of its own, which can be reloaded.
        sealed = await asyncio.to_thread(seal, self._signing, ticket)
        return RedirectResponse(f"{base}{ENDPOINTS}/wait?ticket={sealed}", 303, {"cache-control": "no-store"})

    async def wait(self, request: Request) -> Response:
        pages, text = Pages(request, self._service.base_url(request)), request.query_params.get("ticket", "")
        ticket = await self._open(request, text)
        return pages.confirmation(ticket, text) if ticket and ticket.person else pages.refusal("expired", 403)

    async def _open(self, request: Request, text: str) -> Ticket | None:
        audience, cookie = self._service.base_url(request) + RESOURCE, request.cookies.get(BROWSER_COOKIE)
        return await asyncio.to_thread(open_ticket, self._signing, text, audience, cookie)

    async def _client(self, client_id: str) -> Client:
        """Raises `DocumentError`."""
        if not is_document(client_id):
            if client := registered(client_id):
                return client
            raise DocumentError("client_id is neither registered here nor the https URL of a metadata document.")
        if not self._documents:
            raise DocumentError("This relay fetches no metadata documents. Use dynamic registration.")
        return await self._documents.client(client_id)


def _check(fields: dict[str, str], audience: str) -> None:
    """Raises `OAuth2Error`."""
    if not is_secure_transport(audience):
        raise InvalidRequestError("OAuth needs a relay whose address is https.")
    if fields.get("response_type") != "code":
        raise UnsupportedResponseTypeError("", description="response_type must be code.")
    if fields.get("code_challenge_method") != "S256" or not _CHALLENGE.fullmatch(fields.get("code_challenge", "")):
        raise InvalidRequestError("PKCE is required: send code_challenge, with code_challenge_method S256.")
    if "state" in fields and not _STATE.fullmatch(fields["state"]):
        raise InvalidRequestError(f"state must be at most {MAX_STATE} characters of ASCII.")
    check_resource(fields, audience)
