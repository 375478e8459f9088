"""Trades codes and refresh tokens for access tokens, on Authlib's server. Everything here blocks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    AuthorizationCodeMixin,
    AuthorizationServer,
    InvalidGrantError,
    InvalidRequestError,
    OAuth2Request,
    RefreshTokenGrant,
    TokenMixin,
    UnsupportedTokenTypeError,
)
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from authlib.oauth2.rfc6749.responses import JsonResponse
from authlib.oauth2.rfc7636 import CodeChallenge

from pagewire.wire.tokens import digest
from relay_lambda.keys import Secret
from relay_lambda.oauth.clients import AUTH_METHODS, Client, is_document, registered
from relay_lambda.oauth.families import Families, Replayed
from relay_lambda.oauth.requests import check_resource
from relay_lambda.oauth.shares import GrantedShares
from relay_lambda.oauth.tokens import AccessToken, Code, Grant, RefreshToken, after, seal, unseal


class TokenRequest(OAuth2Request[Client, None]):
    """A POST from the address `source` to the authorization server of `audience`. Authlib refuses plain http."""

    def __init__(self, audience: str, fields: dict[str, str], headers: Mapping[str, str], source: str) -> None:
        super().__init__("POST", audience, headers=headers)
        check_resource(fields, audience)
        self.audience, self.source, self._fields = audience, source, fields
        # There are no scopes, so whichever a host asks for makes no difference.
        self.payload = BasicOAuth2Payload({name: value for name, value in fields.items() if name != "scope"})

    @property
    def form(self) -> Mapping[str, str]:
        return self._fields


@dataclass
class _Code(AuthorizationCodeMixin):
    code: Code
    code_challenge: str
    code_challenge_method: str = "S256"

    def get_redirect_uri(self) -> str:
        return self.code.redirect


@dataclass
class _RefreshToken(TokenMixin):
    token: RefreshToken

    def check_client(self, client: Client) -> bool:
        return self.token.client == digest(client.id)


class _CodeGrant(AuthorizationCodeGrant[Client, None, _Code]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: "TokenEndpoint"
    request: TokenRequest

    def query_authorization_code(self, code: str, client: Client) -> _Code | None:
        opened = unseal(self.server.signing, Code, code, self.request.audience)
        return _Code(opened, opened.challenge) if opened and opened.client == digest(client.id) else None

    def create_token_response(self) -> JsonResponse:
        code: Code = self.request.authorization_code.code
        return self.server.issue(code, self.request.source, lambda: self.server.families.start(code))


class _RefreshGrant(RefreshTokenGrant[Client, None, _RefreshToken]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: "TokenEndpoint"
    request: TokenRequest

    def authenticate_refresh_token(self, refresh_token: str) -> _RefreshToken | None:
        token = self.server.families.read(refresh_token, self.request.audience)
        return _RefreshToken(token) if token else None

    def create_token_response(self) -> JsonResponse:
        token: RefreshToken = self.request.refresh_token.token
        return self.server.issue(token, self.request.source, lambda: self.server.families.rotate(token))


class TokenEndpoint(AuthorizationServer[Client, None, None]):
    """Its methods raise `OAuth2Error` and `StoreError`. An access token is good for `life` seconds."""

    def __init__(self, signing: Secret, families: Families, shares: GrantedShares, life: float) -> None:
        super().__init__()
        self.signing, self.families, self._shares, self._life = signing, families, shares, life
        self.register_grant(_CodeGrant, [CodeChallenge()])
        self.register_grant(_RefreshGrant)

    def query_client(self, client_id: str) -> Client | None:
        # A document was read when its code was made, and the code is bound to its URL.
        return Client(client_id) if is_document(client_id) else registered(client_id)

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Authlib's hook for web frameworks."""

    def exchange(self, request: TokenRequest) -> Any:
        """The body of the answer."""
        grant = self.get_token_grant(request)
        grant.validate_token_request()
        return grant.create_token_response().body

    def issue(self, grant: Grant, source: str, next_refresh_token: Callable[[], str]) -> JsonResponse:
        if not self._shares.is_live(grant):
            raise InvalidGrantError("The share has ended. Sign in again.")
        # First, since a failure after the rotation would leave the host with a used token.
        access = AccessToken(
            audience=grant.audience, expires=after(self._life), host=grant.host, token=grant.token, person=grant.person
        )
        body = {"access_token": seal(self.signing, access), "token_type": "Bearer", "expires_in": int(self._life)}
        try:
            return JsonResponse(body | {"refresh_token": next_refresh_token()})
        except Replayed:
            self._shares.end(grant, source, "replayed")
            raise InvalidGrantError("That was used before, so the share has been ended. Sign in again.") from None

    def revoke(self, request: TokenRequest) -> None:
        """A host gives up its grant (RFC 7009). An unknown token is no error."""
        client = self.authenticate_client(request, AUTH_METHODS, "revocation")
        if not (text := request.form.get("token")):
            raise InvalidRequestError("Missing 'token' in request.")
        if token := self.families.read(text, request.audience):
            if not _RefreshToken(token).check_client(client):
                raise InvalidGrantError("The token is another client's.")
            if self._shares.is_live(token):
                self._shares.end(token, request.source, "disconnected")
        elif unseal(self.signing, AccessToken, text, request.audience):
            raise UnsupportedTokenTypeError("Revoke the refresh token, which ends its access tokens too.")
