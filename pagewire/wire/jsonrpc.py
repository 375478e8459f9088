"""JSON as it crosses the wire, and the JSON-RPC messages that Pagewire writes itself."""

from typing import Any

from pagewire.wire.exact import stringify

Message = dict[str, Any]
RequestId = str | int

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

MODERN_VERSION = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"


def dumps(value: object) -> bytes:
    """Compact UTF-8 JSON on one line. Half of a surrogate pair becomes an escape, as in `JSON.stringify`."""
    return stringify(value).encode(errors="backslashreplace")


def member(parent: Message, key: str) -> Message:
    """`parent[key]` if that is a JSON object, else an empty one."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def is_modern(request: Message) -> bool:
    return str(member(member(request, "params"), "_meta").get(VERSION_KEY, "")) >= MODERN_VERSION


def result(request_id: RequestId, value: Message) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "result": value}


def error(request_id: RequestId | None, code: int, text: str, data: Message | None = None) -> Message:
    body = {"code": code, "message": text} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": request_id, "error": body}


def notification(method: str, params: Message | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params})
