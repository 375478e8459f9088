"""Reads a request's body as JSON-RPC. The app is given the host's own bytes, so this only checks."""

import json
import math
from typing import Any

from pagewire.wire.exact import no_constant, parser
from pagewire.wire.jsonrpc import INVALID_REQUEST, PARSE_ERROR, Message, RequestId
from pagewire.wire.limits import MAX_DEPTH
from relay_lambda.front.errors import RpcError, invalid

MAX_BATCH = 100


def _finite(text: str) -> float:
    """An app of 0.1.0 would run the call on infinity."""
    if math.isinf(number := float(text)):
        raise ValueError("a number is too large, or has too many digits")
    return number


_decode_quickly = json.JSONDecoder(parse_constant=no_constant, parse_float=_finite).decode
_decode_exactly = parser(lambda number: _finite(number.text))


def _decode(text: str) -> Any:
    """Only what is written out again must keep its numbers: a batch, and a message whose `params` are null."""
    if text.lstrip().startswith("["):
        return _decode_exactly(text)
    try:
        value = _decode_quickly(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        # Python's own words for a whole number that is too long would not help a host.
        return _decode_exactly(text)
    return _decode_exactly(text) if isinstance(value, dict) and value.get("params", True) is None else value


def parse(body: bytes) -> Any:
    try:
        value = _decode(body.decode())
    except UnicodeDecodeError:
        raise invalid("The body is not UTF-8 text. Send JSON, uncompressed.", PARSE_ERROR) from None
    except ValueError as fault:
        raise invalid(f"The body is not JSON: {fault}.", PARSE_ERROR) from None
    except RecursionError:
        raise _too_deep(None) from None
    if body.count(b"{") + body.count(b"[") > MAX_DEPTH and _is_too_deep(value):
        raise _too_deep(id_of(value))
    return value


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        members = (member for parent in level for member in (parent.values() if type(parent) is dict else parent))
        if not (level := [member for member in members if type(member) is dict or type(member) is list]):
            return False
    return True


def _too_deep(request_id: RequestId | None) -> RpcError:
    return invalid(f"The body is nested past the limit of {MAX_DEPTH} levels.", INVALID_REQUEST, request_id)


def id_of(value: object) -> RequestId | None:
    found = value.get("id") if isinstance(value, dict) else None
    # A page would round a larger number, and answer with another id.
    return found if type(found) is str or (type(found) is int and abs(found) < 2**53) else None


def check(value: object) -> Message:
    """`value`, if it is one JSON-RPC request, notification or response."""
    if not isinstance(value, dict):
        fault = "it is not an object"
    elif value.get("jsonrpc") != "2.0":
        fault = '"jsonrpc" must be "2.0"'
    elif "method" not in value:
        if ("result" in value) == ("error" in value):
            fault = 'it needs a "method", or else one of "result" and "error"'
        elif id_of(value) is None and not (value.get("id") is None and "error" in value):
            fault = 'a response needs its request\'s "id"'
        else:
            return value
    elif not isinstance(value["method"], str):
        fault = '"method" must be a string'
    elif "id" in value and id_of(value) is None:
        fault = '"id" must be a string or a whole number below 2^53'
    elif not isinstance(value.get("params"), dict | None):
        fault = '"params" must be an object'
    else:
        return value
    raise invalid(f"The body is not a JSON-RPC message: {fault}.", INVALID_REQUEST, id_of(value))


def check_batch(values: list[Any]) -> list[Message]:
    if not 0 < len(values) <= MAX_BATCH:
        raise invalid(f"A batch holds 1 to {MAX_BATCH} messages.")
    messages = [check(value) for value in values]
    if any(message.get("method") == "initialize" for message in messages):
        raise invalid("initialize cannot be part of a batch.")
    return messages


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message
