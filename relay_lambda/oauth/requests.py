"""Reads an HTTP request's OAuth parameters."""

from urllib.parse import parse_qsl, urlsplit

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import InvalidRequestError
from starlette.requests import Request

from relay_lambda.company import requests
from relay_lambda.oauth.clients import MAX_METADATA

_MAX_PARAMETERS = 50
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class InvalidTargetError(OAuth2Error):
    """RFC 8707."""

    error = "invalid_target"


async def read_body(request: Request) -> bytes:
    """Raises `OAuth2Error`."""
    try:
        return await requests.read_body(request, MAX_METADATA)
    except requests.BadBody as fault:
        raise InvalidRequestError(f"{str(fault).capitalize()}.", status_code=fault.status) from None


def parameters(encoded: bytes) -> dict[str, str]:
    """Of a query or a form. An empty one counts as absent, and none may have two values. Raises `OAuth2Error`."""
    try:
        pairs = set(parse_qsl(encoded.decode(), max_num_fields=_MAX_PARAMETERS, errors="strict"))
    except ValueError:
        raise InvalidRequestError(f"Send at most {_MAX_PARAMETERS} parameters, form-encoded in UTF-8.") from None
    if len(fields := dict(pairs)) < len(pairs):
        raise InvalidRequestError("A parameter has two values.")
    return fields


def check_resource(fields: dict[str, str], audience: str) -> None:
    """Hosts of 2025-03-26 name no resource, and there is only one. Raises `OAuth2Error`."""
    if "resource" in fields and _canonical(fields["resource"]) != _canonical(audience):
        raise InvalidTargetError("resource must be the address of this relay that ends in /me/mcp.")


def _canonical(url: str) -> tuple[str, ...] | None:
    try:
        scheme, host, path, query, fragment = urlsplit(url.strip())
    except ValueError:
        return None
    return scheme, host.lower().removesuffix(_DEFAULT_PORTS.get(scheme, "")), path.rstrip("/"), query, fragment
