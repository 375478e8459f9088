"""The OpenID Connect client. It is all that talks to the company's provider, and every call blocks."""

import contextlib
import math
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import BadSignatureError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from pagewire.network.certificates import BadCertificate
from pagewire.network.tls import blocking_tls_context
from relay_lambda.company.settings import DISCOVERY, GOOGLE, CompanySettings, is_loopback_url, is_secure

Claims = dict[str, Any]

_TIMEOUT = httpx2.Timeout(8, connect=3)
_CACHED = 3600
_CLOCK_SKEW = 120
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
# Entra ID adds headers of its own, and some providers a chain of certificates.
_SIGNATURES = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
_SIGNATURES.max_header_length = 16_384
# Any other error is about the client or the provider, and says nothing of the account.
_DENIALS = {"invalid_grant", "access_denied", "interaction_required", "login_required", "consent_required"}
_MISTAKES = {
    "invalid_client": "check the client's id and secret",
    "unauthorized_client": "check the client's id and secret, and that it may use codes and refresh tokens",
    "invalid_scope": "allow the client openid, profile, email and offline_access, or set the sign-in parameter scope",
    "invalid_request": "check the client's redirect URI and the sign-in parameters",
}


class ProviderError(Exception):
    """The message names the cause, and quotes no token."""


class Unavailable(ProviderError):
    """The provider gave no verdict: it is out of reach, or has a fault of its own."""


class TimedOut(Unavailable):
    """The provider kept a request waiting for as long as the relay allows."""


class Denied(ProviderError):
    """The provider refuses the code or the token."""


class Invalid(ProviderError):
    """The provider's answer is not one for this sign-in, or shows a mistake in the settings."""


class Tokens(NamedTuple):
    access: str
    expires: float
    """When `access` does, or 0 if the provider did not say."""
    refresh: str | None
    id_token: str | None


class Provider:
    """It keeps the provider's metadata and keys for an hour, and fetches the keys again when one is unknown."""

    def __init__(self, settings: CompanySettings) -> None:
        self._settings = settings
        self._metadata: Claims = {}
        self._keys: KeySet | None = None
        self._discovered = -math.inf

    def authorization_url(self, redirect_uri: str, state: str, nonce: str, verifier: str, *, offline: bool) -> str:
        """With `offline`, it asks for a refresh token in the way that this provider wants."""
        metadata, scopes, parameters = self._discover(), ["openid", "profile", "email"], {}
        if offline and metadata["issuer"] == GOOGLE:
            parameters = {"access_type": "offline", "prompt": "consent"}
        elif offline and "offline_access" in metadata.get("scopes_supported", ["offline_access"]):
            scopes.append("offline_access")
            # The standard wants this prompt. Entra ID does not, and would stop those who may not consent themselves.
            parameters = {} if "cloud_instance_name" in metadata else {"prompt": "consent"}
        parameters = {name: value for name, value in (parameters | dict(self._settings.parameters)).items() if value}
        scope = " ".join(dict.fromkeys([*scopes, *self._settings.scopes]))
        with self._client() as client:
            url: str = client.create_authorization_url(
                metadata["authorization_endpoint"],
                state,
                verifier,
                **{"scope": scope} | parameters | {"redirect_uri": redirect_uri, "nonce": nonce},
            )[0]
        return url

    def check(self) -> None:
        """Raises `ProviderError` unless the issuer's discovery document can be used."""
        self._discover()

    def check_issuer(self, named: str | None) -> None:
        """`named` is the `iss` of an authorization response (RFC 9207)."""
        metadata = self._discover()
        promised = metadata.get("authorization_response_iss_parameter_supported")
        if (named is not None or promised) and named != metadata["issuer"]:
            raise Invalid("the response is from another issuer")

    def exchange(self, code: str, redirect_uri: str, verifier: str) -> Tokens:
        url = self._discover()["token_endpoint"]
        with self._client() as client:
            grant: dict[str, Any] = {"code": code, "redirect_uri": redirect_uri, "code_verifier": verifier}
            return _tokens(client.fetch_token(url, grant_type="authorization_code", **grant))

    def refresh(self, refresh_token: str) -> Tokens:
        url = self._discover()["token_endpoint"]
        with self._client() as client:
            return _tokens(client.refresh_token(url, refresh_token))

    def verify(self, tokens: Tokens, *, nonce: str | None = None, subject: str | None = None) -> Claims:
        """The ID token's claims. A first one must have `nonce`, and a refreshed one `subject`."""
        issuer = self._discover()["issuer"]
        issuers = [issuer, issuer.removeprefix("https://")] if issuer == GOOGLE else [issuer]
        options: Any = {"iss": {"essential": True, "values": issuers}, "sub": {"essential": True}}
        if subject:
            options["sub"]["value"] = subject
        expected = {"client_id": self._settings.client_id, "nonce": nonce, "access_token": tokens.access}
        try:
            token = self._decode(tokens.id_token or "")
            CodeIDToken(token.claims, token.header, options, expected).validate(leeway=_CLOCK_SKEW)
        except JoseError as fault:
            raise Invalid(f"the ID token is refused: {fault.error} {getattr(fault, 'claim', '')}".strip()) from None
        except (ValueError, TypeError, LookupError):
            raise Invalid("the ID token is missing or malformed") from None
        return token.claims

    def userinfo(self, access_token: str, subject: str) -> Claims:
        """Nothing if the provider has no such endpoint."""
        if not (url := self._discover().get("userinfo_endpoint")):
            return {}
        claims = self._get(url, access_token)
        if claims.get("sub") != subject:
            raise Invalid("userinfo is about another person")
        return claims

    def _decode(self, id_token: str) -> jwt.Token:
        if self._keys:
            with contextlib.suppress(InvalidKeyIdError, BadSignatureError):
                return jwt.decode(id_token, self._keys, registry=_SIGNATURES)
        published: Any = self._get(self._discover()["jwks_uri"])
        keys = self._keys = KeySet.import_key_set(published)
        return jwt.decode(id_token, keys, registry=_SIGNATURES)

    def _discover(self) -> Claims:
        if time.time() < self._discovered + _CACHED:
            return self._metadata
        issuer = self._settings.issuer.rstrip("/")
        try:
            metadata = self._get(issuer + DISCOVERY)
        except Invalid as fault:
            raise Invalid(f"{issuer}{DISCOVERY} is no discovery document, so check the issuer: {fault}") from None
        if str(metadata.get("issuer")).rstrip("/") != issuer:
            raise Invalid(f"the provider calls itself {str(metadata.get('issuer'))[:200]!r}, which is not the issuer")
        optional = ["userinfo_endpoint"] if metadata.get("userinfo_endpoint") else []
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", *optional):
            if not is_secure(str(metadata.get(name))):
                raise Invalid(f"the provider's {name} is not an https address")
        self._metadata, self._keys, self._discovered = metadata, None, time.time()
        return metadata

    def _get(self, url: str, bearer: str | None = None) -> Claims:
        headers = {"accept": "application/json"} | ({"authorization": f"Bearer {bearer}"} if bearer else {})
        with self._client() as client:
            response = client.request("GET", url, withhold_token=True, headers=headers)
            if bearer and response.status_code in (401, 403):
                raise Denied(f"userinfo answered {response.status_code}")
            return dict(response.raise_for_status().json())

    @contextlib.contextmanager
    def _client(self) -> Iterator[OAuth2Client]:
        """A client holds the last token that it got, so each use has its own. Failures become `ProviderError`s."""
        settings, methods = self._settings, self._metadata.get("token_endpoint_auth_methods_supported") or ()
        # Providers disagree on how a secret is escaped in a Basic header, and not on how it is in a form.
        method = "client_secret_post" if "client_secret_post" in methods else "client_secret_basic"
        try:
            with OAuth2Client(
                settings.client_id,
                settings.client_secret,
                method if settings.client_secret else "none",
                code_challenge_method="S256",
                timeout=_TIMEOUT,
                verify=blocking_tls_context(),
                trust_env=not is_loopback_url(settings.issuer),
            ) as client:
                yield client
        except AuthlibBaseError as fault:
            raise error_of(fault.error) from None
        except BadCertificate as fault:
            raise Invalid(str(fault)) from None
        except httpx2.HTTPStatusError as fault:
            status = fault.response.status_code
            raise (Unavailable if status == 429 or status >= 500 else Invalid)(
                f"the provider answered {status}"
            ) from None
        except httpx2.TimeoutException as fault:
            raise TimedOut(f"the provider cannot be reached: {type(fault).__name__}") from None
        except httpx2.TransportError as fault:
            cause = fault if isinstance(fault, httpx2.ConnectError) else type(fault).__name__
            raise Unavailable(f"the provider cannot be reached: {cause}") from None
        except (httpx2.HTTPError, ValueError, TypeError, LookupError):
            raise Invalid("the provider's answer is malformed") from None


def error_of(error: object) -> ProviderError:
    """For the `error` of one of the provider's answers."""
    word = error if isinstance(error, str) and re.fullmatch(r"[a-z_]{1,40}", error) else "an error"
    if word in _MISTAKES:
        return Invalid(f"the provider answered {word}: {_MISTAKES[word]}")
    return (Denied if word in _DENIALS else Unavailable)(f"the provider answered {word}")


def _tokens(answer: Claims) -> Tokens:
    expires = time.time() + float(answer["expires_in"]) if answer.get("expires_in") else 0
    return Tokens(answer["access_token"], expires, answer.get("refresh_token"), answer.get("id_token"))
