"""Hosts as OAuth clients.

Anyone may register anything, so a registration proves nothing and is not stored: the client's id is its metadata.
"""

import json
import secrets
import time
import unicodedata
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc6749 import ClientMixin
from authlib.oauth2.rfc7591 import InvalidClientMetadataError, InvalidRedirectURIError
from joserfc.util import json_b64encode, urlsafe_b64decode

from pagewire.wire.tokens import digest, random_id
from relay_lambda.keys import same
from relay_lambda.oauth import redirects

AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
MAX_METADATA = 16 * 1024
MAX_REDIRECTS = 20
MAX_NAME = 80
MAX_ID = 2000
_PREFIX = "pw1."


@dataclass(frozen=True)
class Client(ClientMixin):
    """A host, in its own words. Only `publisher` has been checked."""

    id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()
    secret_digest: str | None = None
    publisher: str | None = None
    """The site that serves its metadata document."""

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return any(redirects.matches(registered, redirect_uri) for registered in self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return self.secret_digest is not None and same(self.secret_digest, digest(client_secret))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        # Hosts often send their secret in another way than they registered.
        return (method == "none") == (self.secret_digest is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES

    def get_allowed_scope(self, scope: str | None) -> str:
        """There are no scopes: the person chooses the apps and the level in their shell."""
        return ""


def is_document(client_id: str) -> bool:
    return client_id.startswith("https://")


def parse_metadata(body: bytes) -> dict[str, Any]:
    """Raises `OAuth2Error`."""
    try:
        metadata = json.loads(body)
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise InvalidClientMetadataError("The metadata must be a JSON object.")
    return metadata


def describe(metadata: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    """A client's name, and those of its redirect URIs that are allowed. Raises `OAuth2Error`."""
    name, uris = metadata.get("client_name") or "", metadata.get("redirect_uris")
    if not isinstance(name, str):
        raise InvalidClientMetadataError("client_name must be a string.")
    if not isinstance(uris, list) or not 0 < len(uris) <= MAX_REDIRECTS:
        raise InvalidRedirectURIError(f"redirect_uris must list from 1 to {MAX_REDIRECTS} addresses.")
    if not (allowed := tuple(uri for uri in uris if isinstance(uri, str) and redirects.is_allowed(uri))):
        raise InvalidRedirectURIError(
            "A redirect URI must be https, http on localhost, or an app's own scheme, "
            f"with no fragment and at most {redirects.MAX_URI} characters."
        )
    # Controls and marks of direction could make the name read as another.
    visible = "".join(letter for letter in " ".join(name.split()) if unicodedata.category(letter)[0] != "C")
    return visible[:MAX_NAME].strip(), allowed


def register(metadata: dict[str, Any]) -> dict[str, Any]:
    """The answer to a dynamic registration (RFC 7591). Raises `OAuth2Error`."""
    name, uris = describe(metadata)
    # The RFC's default is a secret, but hosts that name no method seldom expect one.
    if (method := metadata.get("token_endpoint_auth_method") or "none") not in AUTH_METHODS:
        raise InvalidClientMetadataError(f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}.")
    secret = None if method == "none" else secrets.token_urlsafe(32)
    fields = {"client_name": name, "redirect_uris": uris, "secret": secret and digest(secret), "nonce": random_id()}
    if len(client_id := _PREFIX + json_b64encode(fields).decode()) > MAX_ID:
        raise InvalidClientMetadataError(f"The name and redirect URIs are over the limit of {MAX_ID * 2 // 3} bytes.")
    return {
        "client_id": client_id,
        "client_id_issued_at": int(time.time()),
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
        **({"client_name": name} if name else {}),
        "redirect_uris": uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }


def registered(client_id: str) -> Client | None:
    """Anyone can write an id, so it is checked as a registration is."""
    if not client_id.startswith(_PREFIX) or len(client_id) > MAX_ID:
        return None
    try:
        fields = parse_metadata(urlsafe_b64decode(client_id.removeprefix(_PREFIX).encode()))
        name, uris = describe(fields)
    except (ValueError, InvalidClientMetadataError, InvalidRedirectURIError):
        return None
    return Client(client_id, name, uris, str(fields["secret"]) if fields.get("secret") else None)
