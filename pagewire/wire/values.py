"""Which values may cross between a host and a server. `in_page` means that the server is a page's."""

import re

from pagewire.wire import jsonrpc
from pagewire.wire.exact import HALF_CHARACTERS, LongNumber, parse, stringify, well_formed
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member

MAX_DEPTH = 190
"""The official Python client reads no deeper than 200 levels, with the message around the value."""

_MAX_COPY = 4096
"""The most bytes of text that a result may hold twice."""

_JSON_BUT_NO_OBJECT = re.compile(r'\s*(["\[]|(-?(0|[1-9]\d*)([.eE][-+.\deE]*)?|true|false|null)\s*$)')
_RESPELLED = re.compile(r"\d{16}|\.0\b|\de[-+]")
"""Numbers that Python writes back the same, and a host's JavaScript may not."""


def inexact(number: str) -> str:
    size = "large" if number.lstrip("-").isdigit() else "long"
    return f" is {number[:40]}, a number too {size} to be exact in this app"


def flaw_in(value: object, *, in_page: bool = False, depth: int = 0) -> str | None:
    """What in `value` would not arrive as it is, in words that follow its name. None if all of it would."""
    if isinstance(value, str):
        return None if value.isascii() or not HALF_CHARACTERS.search(value) else " holds half a character"
    if isinstance(value, int):
        return inexact(str(value)) if in_page and abs(value) >= 2**53 else None
    if isinstance(value, LongNumber):
        return inexact(value.text)
    if depth > MAX_DEPTH and isinstance(value, list | dict):
        return " is nested too deeply"
    if isinstance(value, list):
        for index, item in enumerate(value):
            if flaw := flaw_in(item, in_page=in_page, depth=depth + 1):
                return f"[{index}]{flaw}"
    elif isinstance(value, dict):
        for key, item in value.items():
            # Copying an object turns this key into its prototype, whose fields no schema has checked.
            if in_page and key == "__proto__":
                return f".{key} is a name that a page cannot keep"
            if flaw := flaw_in(key) or flaw_in(item, in_page=in_page, depth=depth + 1):
                return f".{key[:100]}{flaw}"
    return None


def invalid_arguments(problem: str, rpc_code: int | None = None) -> Failure:
    advice = "Send it as a string, if the tool takes one." if problem.endswith("in this app") else ""
    return Failure("invalid", f"Invalid arguments: {problem}.", advice=advice, rpc_code=rpc_code)


def refusal_of_values(request: Message, *, in_page: bool = False) -> Failure | None:
    """Why a host's request may not be given to a server. None if it may."""
    params = member(request, "params")
    if "progressToken" in (meta := member(params, "_meta")):
        # The token only goes back to the host, as it was written.
        params = params | {"_meta": meta | {"progressToken": None}}
    is_object = isinstance(params.get("arguments"), dict | None)
    if not (flaw := flaw_in(params, in_page=in_page) if is_object else ".arguments must be an object"):
        return None
    rpc_code = None if request["method"] == "tools/call" else jsonrpc.INVALID_PARAMS
    return invalid_arguments(flaw[1:].removeprefix("arguments."), rpc_code)


def checked_answer(answer: Message, *, in_page: bool = False) -> Message:
    """A host's answer to a server's question, or an error in its place if it would not arrive as it is."""
    if flaw := flaw_in(answer.get("result"), in_page=in_page):
        return jsonrpc.error(answer.get("id"), jsonrpc.INVALID_PARAMS, f"The host's answer was refused: result{flaw}.")
    return answer


def with_structure(result: Message, client: Message) -> Message:
    """A tool's result, with `structuredContent` if its text is JSON but no object.

    Gemini CLI would make that field from the text, and then reject it. `client` is the host's `clientInfo`.
    """
    content = result.get("content")
    blocks = [block.get("text") for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    text = blocks[0] if blocks else None
    if result.get("structuredContent") is not None or not isinstance(text, str):
        return result
    # Some hosts show the model this field alone, so it must hold every text or be absent. Gemini CLI never shows it.
    texts = [other for other in blocks if isinstance(other, str)]
    is_short = sum(map(len, texts)) <= _MAX_COPY
    needs_one = "gemini" in str(client.get("name")).lower()
    if not (is_short or needs_one) or not _JSON_BUT_NO_OBJECT.match(text):
        return result
    try:
        value = parse(text)
    except (ValueError, RecursionError):
        return result
    # Clients hold even an error's structured result against the tool's `outputSchema`.
    if result.get("isError") or not is_short or len(well_formed("".join(texts))) > _MAX_COPY:
        return result | {"structuredContent": {"note": "The result is in content."}} if needs_one else result
    may_change = isinstance(value, str) or _RESPELLED.search(text) or flaw_in(value, in_page=True)
    is_same = not may_change and stringify(value) == text
    return result | {"structuredContent": {"result": texts if len(texts) > 1 else value if is_same else text}}
