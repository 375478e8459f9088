"""Serves `/me/mcp`: opens a host's access token, and goes on as for the URL of the share that it holds."""

import time

from pagewire.wire.failures import Failure
from relay_lambda.front.confirmation import ConfirmationHandler
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError, ShareNotFound
from relay_lambda.front.mcp import McpHandler
from relay_lambda.front.request import Request
from relay_lambda.front.response import Response
from relay_lambda.oauth.addresses import RESOURCE, RESOURCE_METADATA
from relay_lambda.oauth.tokens import AccessToken, unseal

MAX_CACHED = 20_000


class MeHandler:
    """Keeps the tokens that it has opened, so that a warm call decrypts nothing."""

    def __init__(self, dispatcher: Dispatcher, mcp: McpHandler, public_url: str | None) -> None:
        self._dispatcher, self._mcp, self._public_url = dispatcher, mcp, public_url
        self._opened: dict[tuple[str, bytes], AccessToken] = {}
        self._confirmation = ConfirmationHandler(dispatcher)

    async def serve(self, request: Request, response: Response, endpoint: str) -> None:
        """Raises `HttpError`."""
        if endpoint != "mcp":
            raise HttpError(404, f"Hosts sign in at {RESOURCE}, which speaks Streamable HTTP only.")
        base = self._public_url or request.base_url
        scheme, _, text = request.headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise _challenge(response, base, None)
        # Without its padding, so that no entry is longer than a token can be.
        key = base, text.strip()
        access = self._opened.get(key) or await self._open(key)
        if not access or access.expires <= time.time():
            raise _challenge(response, base, "The access token is wrong or has expired.")
        try:
            await self._mcp.serve(request, response, access.token, "mcp", access.host, access.person)
        except ShareNotFound:
            # A share's URL answers 404 here, which would not lead this host to sign in again.
            raise _challenge(response, base, "The share has ended. Sign in again.") from None

    async def confirm(self, request: Request, response: Response) -> None:
        await self._confirmation.serve(request, response, (self._public_url or request.base_url) + RESOURCE)

    async def _open(self, key: tuple[str, bytes]) -> AccessToken | None:
        (base, text), dispatcher = key, self._dispatcher
        try:
            access = await dispatcher.directory.run_blocking(
                unseal, dispatcher.signing, AccessToken, text.decode("latin-1"), base + RESOURCE
            )
        except Failure as failure:
            raise HttpError(503, failure.reason) from None
        if access:
            if len(self._opened) >= MAX_CACHED:
                del self._opened[next(iter(self._opened))]
            self._opened[key] = access
        return access


def _challenge(response: Response, base: str, problem: str | None) -> HttpError:
    """A Function URL renames the header. Hosts then look for the metadata at the same well-known address."""
    # Without a public URL, the base is the caller's own `Host`.
    metadata = f"{base}{RESOURCE_METADATA}{RESOURCE}".replace("\\", "%5C").replace('"', "%22")
    challenge = f'Bearer resource_metadata="{metadata}"'
    if problem:
        challenge += f', error="invalid_token", error_description="{problem}"'
    response.headers += [
        (b"www-authenticate", challenge.encode()),
        (b"access-control-expose-headers", b"www-authenticate"),
    ]
    return HttpError(401, problem or "This is an MCP server's address. Add it to an MCP host, which will sign you in.")
