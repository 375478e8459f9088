"""Tells the two eras apart, and checks what 2026-07-28 asks of a request's headers and `_meta`.

The SDK has these checks too, but importing it would double the front's cold start. Tests compare the two.
"""

import base64
from collections import Counter
from collections.abc import Sequence

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import CAPABILITIES_KEY, CLIENT_KEY, MODERN_VERSION, VERSION_KEY, Message
from relay_lambda.front.errors import RpcError

LEGACY_VERSIONS = ("2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")

STATUSES = {
    jsonrpc.HEADER_MISMATCH: 400,
    jsonrpc.MISSING_CAPABILITY: 400,
    jsonrpc.UNSUPPORTED_VERSION: 400,
    jsonrpc.METHOD_NOT_FOUND: 404,
}
"""For an app's errors. Any other is an ordinary answer."""

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_ROUTING = (b"mcp-protocol-version", b"mcp-method", b"mcp-name")
_TRACING = ("traceparent", "tracestate", "baggage")
_PARAM = b"mcp-param-"
_MAX_PARAMS = 8 * 1024

Headers = Sequence[tuple[bytes, bytes]]


def is_modern(version_header: str | None, value: object) -> bool:
    if version_header and version_header not in LEGACY_VERSIONS:
        return True
    meta = _meta(value)
    return meta is not None and VERSION_KEY in meta and meta[VERSION_KEY] not in LEGACY_VERSIONS


def wants_notifications(request: Message) -> bool:
    """Whether `_meta` holds more than the envelope. Progress and log lines come only to a request that asks there."""
    return not request["params"]["_meta"].keys() <= {VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY, *_TRACING}


def _meta(value: object) -> Message | None:
    params = value.get("params") if isinstance(value, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta if isinstance(meta, dict) else None


def check(message: Message, raw: Headers) -> dict[str, str]:
    """Raises `RpcError` at the first fault. Returns the `Mcp-Param-*` headers, which only the app can check."""

    def fault(code: int, text: str, data: Message | None = None) -> RpcError:
        failure = Failure("invalid", text, rpc_code=code).of(message)
        return RpcError(STATUSES.get(code, 400), failure, message.get("id"), data)

    if "method" not in message:
        raise fault(jsonrpc.INVALID_REQUEST, f"A {MODERN_VERSION} host sends only requests and notifications.")
    headers = {name: value.decode("latin-1") for name, value in raw}
    if len(headers) < len(raw):
        for name, times in Counter(name for name, _ in raw).items():
            if times > 1 and (name in _ROUTING or name.startswith(_PARAM)):
                raise fault(jsonrpc.HEADER_MISMATCH, f"The header {name.decode('latin-1')} appears more than once.")
    version = headers.get(b"mcp-protocol-version")
    if "id" in message:
        meta = _meta(message) or {}
        if missing := [key for key in (VERSION_KEY, CAPABILITIES_KEY) if key not in meta]:
            raise fault(jsonrpc.INVALID_PARAMS, f"params._meta lacks {' and '.join(missing)}.")
        if header := _mismatch(message, meta[VERSION_KEY], headers):
            raise fault(jsonrpc.HEADER_MISMATCH, f"The header {header} is missing or does not match the body.")
    if version != MODERN_VERSION:
        data = {"supported": [MODERN_VERSION], "requested": version or ""}
        raise fault(jsonrpc.UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
    if "id" in message and not isinstance(message["params"]["_meta"][CAPABILITIES_KEY], dict):
        raise fault(jsonrpc.INVALID_PARAMS, f"{CAPABILITIES_KEY} must be an object.")
    if message["method"] == "initialize":
        raise fault(jsonrpc.METHOD_NOT_FOUND, f"{MODERN_VERSION} has no initialize. Use server/discover.")
    params = {name[len(_PARAM) :].decode("latin-1"): text for name, text in headers.items() if name.startswith(_PARAM)}
    if params and sum(map(len, (*params, *params.values()))) > _MAX_PARAMS:
        raise fault(jsonrpc.INVALID_REQUEST, f"The Mcp-Param headers are over the limit of {_MAX_PARAMS} bytes.")
    return params


def _mismatch(request: Message, version: object, headers: dict[bytes, str]) -> str | None:
    if version is None or headers.get(b"mcp-protocol-version") != version:
        return "MCP-Protocol-Version"
    if headers.get(b"mcp-method") != request["method"]:
        return "Mcp-Method"
    name = request["params"].get(_NAMED_BY.get(request["method"]))
    return "Mcp-Name" if name is not None and decode_header(headers.get(b"mcp-name")) != name else None


def decode_header(value: str | None) -> str | None:
    """Undo `=?base64?…?=`. Anything but the one right encoding of a text gives None, which matches nothing."""
    if value is None or len(value) < 11 or not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        decoded = base64.b64decode(value[9:-2], validate=True)
        return decoded.decode() if base64.b64encode(decoded).decode() == value[9:-2] else None
    except ValueError:
        return None
