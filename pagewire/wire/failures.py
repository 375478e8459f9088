"""Why a request failed, and whether it ran. Programs read the code and the fate; the sentence is for people."""

from typing import Literal, Self, get_args

from pagewire.wire import jsonrpc
from pagewire.wire.jsonrpc import Message, member

Fate = Literal["not_run", "unknown", "ran"]
"""`not_run`: the tool never started. `ran`: the app's server answered, perhaps with an error. `unknown`: neither."""

Code = Literal[
    "app_error",
    "away",
    "bad_result",
    "bad_state",
    "busy",
    "cancelled",
    "closed",
    "denied",
    "internal",
    "invalid",
    "lapsed",
    "limit",
    "lost",
    "no_tool",
    "paused",
    "read_only",
    "tool_changed",
    "unavailable",
]
"""docs/hosts.md says what each means."""

FATE_KEY = "pagewire/fate"
CODE_KEY = "pagewire/code"
FATES: tuple[Fate, ...] = get_args(Fate)
CODES: tuple[Code, ...] = get_args(Code)

_FATE_SENTENCES: dict[Fate, str] = {
    "not_run": "The call did not run.",
    "unknown": "The call may have run: check before you repeat it.",
    "ran": "The call ran.",
}


class Failure(Exception):
    """A request that did not succeed. `reason` and `advice` are whole sentences that leave the fate unsaid."""

    def __init__(
        self, code: Code, reason: str, fate: Fate = "not_run", *, advice: str = "", rpc_code: int | None = None
    ) -> None:
        """With an `rpc_code` the host broke the protocol, and even a tool call is answered with a JSON-RPC error."""
        super().__init__(code, reason, fate)
        self.code, self.reason, self.fate, self.advice, self.rpc_code = code, reason, fate, advice, rpc_code

    def __str__(self) -> str:
        return " ".join(filter(None, (self.reason, _FATE_SENTENCES[self.fate], self.advice)))

    def with_fate(self, fate: Fate) -> Self:
        return type(self)(self.code, self.reason, fate, advice=self.advice, rpc_code=self.rpc_code)

    def of(self, request: Message) -> Self:
        """This failure as it holds for `request`. One that brings the host's input continues a call that has begun."""
        return self.with_fate("unknown") if self.fate == "not_run" and is_continuation(request) else self

    def response(self, request: Message, *, modern: bool) -> Message:
        """The answer to `request`. A tool call fails as a tool error, because hosts show those to the model."""
        failure = self.of(request)
        if request["method"] == "tools/list":
            # The official Python client may list the tools after a call succeeded, and raise this as the call's error.
            text = f"{self.reason} {self.advice}".strip()
            return jsonrpc.error(request["id"], self.rpc_code or jsonrpc.INTERNAL_ERROR, text, {CODE_KEY: self.code})
        marks = {FATE_KEY: failure.fate, CODE_KEY: failure.code}
        if request["method"] != "tools/call" or self.rpc_code is not None:
            return jsonrpc.error(request["id"], self.rpc_code or jsonrpc.INTERNAL_ERROR, str(failure), marks)
        result = {"content": [{"type": "text", "text": str(failure)}], "isError": True, "_meta": marks}
        return jsonrpc.result(request["id"], result | ({"resultType": "complete"} if modern else {}))


def is_continuation(request: Message) -> bool:
    params = member(request, "params")
    return params.get("requestState") is not None or bool(member(params, "inputResponses"))


def is_failure(response: Message) -> bool:
    return response.get("error") is not None or member(response, "result").get("isError") is True


def marks_of(response: Message) -> Message:
    """The object in a response that holds the fate and the code: `error.data`, or a result's `_meta`."""
    part, key = _place(response)
    return member(member(response, part), key)


def fate_of(response: Message) -> Fate:
    """A response that names no fate is a server's own answer, so its call ran."""
    fate = marks_of(response).get(FATE_KEY) if is_failure(response) else None
    return fate if fate in FATES else "ran"


def code_of(response: Message) -> Code | None:
    """Why a call failed. None if it did not."""
    return marks_of(response).get(CODE_KEY) if is_failure(response) else None


def as_app_error(response: Message) -> Message:
    """Mark a server's own error as `ran`, whatever it claims: a tool may pass on the failure of a call that it made."""
    part, key = _place(response)
    body = member(response, part)
    if not is_failure(response) or not isinstance(body.get(key), dict | None):
        return response
    return response | {part: body | {key: member(body, key) | {FATE_KEY: "ran", CODE_KEY: "app_error"}}}


def _place(response: Message) -> tuple[str, str]:
    return ("error", "data") if response.get("error") is not None else ("result", "_meta")
