"""For each preset, a server that refuses what the provider is reported to refuse, and streams in its manner.

They follow providers' documents and their users' reports: see docs/models.md. None was compared with the real thing.
"""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise

from tests.chat.scripted_model import (
    DONE,
    END,
    KEY,
    Refusal,
    ScriptedModel,
    calls,
    event,
    malformed,
    pieces,
    refuses,
    says,
)

THOUGHT = "Let me see."
SIGNATURES = ("signed by gemini", "skip_thought_signature_validator")
DETAILS = [{"type": "reasoning.text", "index": 0, "text": THOUGHT, "signature": "signed by claude"}]
OLLAMA_MARK = event({"system_fingerprint": "fp_ollama", "choices": [{"delta": {"role": "assistant"}}]})


@dataclass
class Turn:
    """One step of the model, whatever the manner. Each call is (name, a function from its schema to arguments)."""

    text: str = ""
    calls: list = field(default_factory=list)


def assistants(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def callers(request):
    return [message for message in assistants(request) if message.get("tool_calls")]


def past_calls(request):
    return [call for message in callers(request) for call in message["tool_calls"]]


def functions(request):
    return [tool.get("function", tool) for tool in request.get("tools", ())]


def tops(request):
    return [function["parameters"] for function in functions(request) if "parameters" in function]


def below(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for each in inner:
        if isinstance(each, dict):
            yield from below(each)


def any_schema(test):
    return lambda request: any(test(schema) for top in tops(request) for schema in below(top))


def any_field(*names):
    return lambda request: any(name in each for each in (*request["messages"], *past_calls(request)) for name in names)


def user_after_tool(request):
    roles = [message["role"] for message in request["messages"]]
    return ("tool", "user") in pairwise(roles)


def signature(message):
    return message["tool_calls"][0].get("extra_content", {}).get("google", {}).get("thought_signature")


def has_picture(request):
    return any(
        "image_url" in part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"]
    )


def union_at_top(request):
    return any(top.keys() & {"anyOf", "oneOf", "allOf"} for top in tops(request))


def bad_name(pattern):
    return lambda r: any(
        not re.fullmatch(pattern, each["name"]) for each in (*functions(r), *(c["function"] for c in past_calls(r)))
    )


_GEMINI_KEYS = {"type", "description", "enum", "properties", "required", "items", "anyOf", "format", "title"}
_NO_ITEMS = any_schema(lambda s: s.get("type") == "array" and "items" not in s)
_NULL_CONTENT = lambda r: any(message.get("content") is None for message in r["messages"])  # noqa: E731
_GRAMMAR = {
    "Pattern must start with '^' and end with '$'": any_schema(lambda s: not s.get("pattern", "^").startswith("^")),
    "Failed to initialize samplers: failed to parse grammar": any_schema(lambda s: s.get("maxLength", 0) >= 2000),
}
_OPENAI_TOOLS = {
    "Invalid schema for function: no 'oneOf'/'anyOf'/'allOf' at the top level": union_at_top,
    "Invalid schema for function: array schema missing items": _NO_ITEMS,
}
_OPENAI = {
    "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.": lambda r: "max_tokens" in r,
    "Unsupported parameter: 'stop' is not supported with this model.": lambda r: "stop" in r,
    "Invalid 'name': string does not match pattern": bad_name(r"[\w-]{1,64}"),
    "Invalid 'id': string too long. Expected at most 40": lambda r: any(len(c["id"]) > 40 for c in past_calls(r)),
    **_OPENAI_TOOLS,
}
_NEEDS_NONE = (
    "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)

RULES = {
    "OpenAI": {_NEEDS_NONE: lambda r: "tools" in r and r.get("reasoning_effort") != "none", **_OPENAI},
    "OpenAI, an older model": {"Unrecognized request argument: reasoning_effort": lambda r: "reasoning_effort" in r},
    "OpenAI, a model that always reasons": {
        "Unsupported value: 'reasoning_effort' does not support 'none'": lambda r: "reasoning_effort" in r,
        _NEEDS_NONE: lambda r: "tools" in r,
    },
    "Anthropic": {
        "input_schema does not support oneOf, allOf, or anyOf at the top level": union_at_top,
        "Property keys should match pattern": any_schema(
            lambda s: any(not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in s.get("properties", ()))
        ),
        "tool_use.id: String should match pattern": lambda r: any(re.search(r"[^\w-]", c["id"]) for c in past_calls(r)),
        "text content blocks must be non-empty": lambda r: any(not str(m["content"]).strip() for m in r["messages"]),
    },
    "Google Gemini": {
        'Invalid JSON payload received. Unknown name "stream_options"': lambda r: "stream_options" in r,
        "function_declarations.name: Invalid function name": bad_name(r"[A-Za-z_][\w.-]{0,63}"),
        "function_declarations.parameters: Unknown name": any_schema(lambda s: s.keys() - _GEMINI_KEYS),
        "function_declarations.parameters.enum: cannot be empty": any_schema(lambda s: "" in s.get("enum", ())),
        "function_declarations.parameters.enum: only allowed for STRING type": any_schema(
            lambda s: "enum" in s and s.get("type") != "string"
        ),
        "function_declarations.parameters.properties: should be non-empty for OBJECT type": any_schema(
            lambda s: s.get("type") == "object" and not s.get("properties")
        ),
        "function_declarations.parameters.items: missing field": _NO_ITEMS,
        "function_declarations.parameters: any_of must be the only field set": any_schema(
            lambda s: "anyOf" in s and len(s) > 1
        ),
        "Function call is missing a thought_signature in functionCall parts.": lambda r: (
            not all(map(signature, callers(r)))
        ),
        "Corrupted thought signature.": lambda r: any(signature(m) not in SIGNATURES for m in callers(r)),
    },
    "DeepSeek": {
        "unknown variant `image_url`, expected `text`": has_picture,
        "The `reasoning_content` in the thinking mode must be passed back to the API.": lambda r: (
            not all(message.get("reasoning_content") for message in assistants(r))
        ),
    },
    "Qwen": {"The content field is a required field.": _NULL_CONTENT},
    "Kimi": {
        "function name is invalid, must start with a letter": bad_name(r"[A-Za-z][\w-]{0,63}"),
        "not a valid moonshot flavored json schema: type should be defined in anyOf items": any_schema(
            lambda s: "anyOf" in s and "type" in s
        ),
        "not a valid moonshot flavored json schema: type is not defined": any_schema(
            lambda s: not s.keys() & {"type", "anyOf", "$ref"}
        ),
        "not a valid moonshot flavored json schema: conflicting keywords found after $ref": any_schema(
            lambda s: "$ref" in s and len(s) > 1
        ),
        "not a valid moonshot flavored json schema: items must be an object": any_schema(
            lambda s: not isinstance(s.get("items", {}), dict)
        ),
        "thinking is enabled but reasoning_content is missing in assistant tool call message": lambda r: (
            not all(message.get("reasoning_content") for message in callers(r))
        ),
    },
    "Mistral": {
        "Extra inputs are not permitted: stream_options": lambda r: "stream_options" in r,
        "Extra inputs are not permitted: reasoning_content": any_field(
            "reasoning_content", "reasoning_details", "extra_content"
        ),
        "Tool call id must be a-z, A-Z, 0-9, with a length of 9.": lambda r: any(
            not re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]) for call in past_calls(r)
        ),
        "Unexpected role 'user' after role 'tool'": user_after_tool,
        "Expected last role User or Tool for serving": lambda r: r["messages"][-1]["role"] == "assistant",
    },
    "OpenRouter": {
        "Invalid `signature` in `thinking` block": lambda r: any(
            message.get("reasoning_details", DETAILS) != DETAILS for message in assistants(r)
        ),
        "Expected `thinking`, but found `tool_use`": lambda r: any(
            m["tool_calls"][0]["id"].startswith("toolu_") and "reasoning_details" not in m for m in callers(r)
        ),
    },
    "Ollama": {
        "cannot unmarshal string into Go struct field ToolCallFunction.arguments": lambda r: any(
            isinstance(call["function"]["arguments"], str) for call in past_calls(r)
        ),
        "cannot unmarshal array into Go struct field Message.content": has_picture,
    },
    "llama.cpp": _GRAMMAR,
    "LM Studio": {
        "Invalid 'content': 'content' field must be a string or an array of objects.": _NULL_CONTENT,
        "tools.function.parameters.properties: Required": lambda r: any(
            "properties" not in function.get("parameters", {}) for function in functions(r)
        ),
        **_GRAMMAR,
    },
}


class StandIn(ScriptedModel):
    def __init__(self, name):
        super().__init__()
        self.name, self.preset = name, name.partition(",")[0]
        self.refused = []
        self._ids = 0

    def models(self, path, headers):
        if self.name == "Anthropic" and not (headers.get("x-api-key") == KEY and "anthropic-version" in headers):
            return refuses(401, "x-api-key header is required")
        return Refusal(200, {"data": [{"id": "scripted-model"}, {"id": "text-embedding-3"}]})

    def reply(self, path, request):
        if path == "/v1/responses" and self.preset == "OpenAI":
            return self._refusal(_OPENAI_TOOLS, request) or _unanswered(request) or self._responses(request)
        if self.name == "Ollama":
            return self._ollama(path, request)
        if path != "/v1/chat/completions":
            return Refusal(404, "Not Found")
        refusal = self._refusal(RULES[self.name], request) or malformed(request["messages"])
        return refusal or self._chat(*self._turn(request))

    def _refusal(self, rules, request):
        if not (words := next((words for words, broken in rules.items() if broken(request)), None)):
            return None
        self.refused.append(words)
        match self.name:
            case "Google Gemini":
                return Refusal(400, [{"error": {"code": 400, "message": words, "status": "INVALID_ARGUMENT"}}])
            case "Mistral":
                return Refusal(422, {"object": "error", "message": words})
            case "OpenRouter":
                return refuses(400, "Provider returned error", metadata={"raw": words})
            case "Ollama" | "LM Studio":
                return Refusal(400, {"error": words})
        return refuses(400, words)

    def _turn(self, request):
        turn = self.next_step(request)
        schemas = {function["name"]: function.get("parameters") for function in functions(request)}
        return turn.text, [(name, fill(schemas[name])) for name, fill in turn.calls]

    def _id(self, name):
        self._ids += 1
        manners = {"Mistral": f"{self._ids:09}", "Kimi": f"functions.{name}:{self._ids}", "Google Gemini": ""}
        others = {"OpenRouter": f"toolu_{self._ids}", "LM Studio": "0", "Qwen": f"call_{self._ids:040}"}
        return (manners | others).get(self.name, f"call_{self._ids}")

    def _chat(self, text, wanted):
        if self.name in ("llama.cpp", "LM Studio"):
            text = f"<think>{THOUGHT}</think>\n\n{text}"
        step = calls(*wanted, text=text) if wanted else says(text)
        starts = [call for choice in step for call in choice["delta"].get("tool_calls", ()) if "id" in call]
        for call in starts:
            call["id"] = self._id(call["function"]["name"])
        whole = [
            call | {"function": {"name": n, "arguments": json.dumps(a)}}
            for call, (n, a) in zip(starts, wanted, strict=True)
        ]
        match self.name:
            case "Google Gemini":
                for call in whole:
                    del call["index"]
                for call in whole[:1]:
                    call["extra_content"] = {"google": {"thought_signature": SIGNATURES[0]}}
                return [{"delta": {"content": text, "tool_calls": whole}}, DONE, END]
            case "Mistral":
                thought = {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}
                content = [thought, {"type": "text", "text": text}]
                return [{"delta": {"content": content, "tool_calls": whole}, "finish_reason": "stop"}]
            case "DeepSeek" | "Kimi" | "Qwen":
                return [*({"delta": {"reasoning_content": part}} for part in pieces(THOUGHT)), *step]
            case "OpenRouter":
                parts = [*({"text": part} for part in pieces(THOUGHT)), {"signature": DETAILS[0]["signature"]}]
                details = [
                    {"delta": {"reasoning_details": [{"type": "reasoning.text", "index": 0, **p}]}} for p in parts
                ]
                return [b": OPENROUTER PROCESSING\n\n", *details, *step]
        return step

    def _responses(self, request):
        text, wanted = self._turn(request)
        events = [{"type": "response.output_text.delta", "delta": part} for part in pieces(text)]
        for index, (name, arguments) in enumerate(wanted, 1):
            item, kind = {"type": "function_call", "call_id": self._id(name), "name": name}, "function_call_arguments"
            events.append({"type": "response.output_item.added", "output_index": index, "item": item})
            for part in pieces(written := json.dumps(arguments)):
                events.append({"type": f"response.{kind}.delta", "output_index": index, "delta": part})
            events.append({"type": f"response.{kind}.done", "output_index": index, "arguments": written})
        return [*map(event, [*events, {"type": "response.completed", "response": {"error": None}}]), END]

    def _ollama(self, path, request):
        """It takes four characters for a token. What does not fit is lost in silence, unless an error is asked for."""
        native = path == "/api/chat"
        if native and (refusal := self._refusal(RULES["Ollama"], request)):
            return refusal
        context = request.get("options", {}).get("num_ctx", 4096) if native else 4096
        if len(json.dumps(request)) // 4 > context:
            if native and request.get("truncate") is False:
                return Refusal(400, {"error": "the input length exceeds the context length"})
            return [OLLAMA_MARK, event({"choices": [], "usage": {"prompt_tokens": context}}), *says("How can I help?")]
        if not native:
            # Chat asks again when it sees the mark, so the step is not used up.
            return [OLLAMA_MARK, *says("How can I help?")]
        text, wanted = self._turn(request)
        made = [{"tool_calls": [{"function": {"index": 0, "name": n, "arguments": a}}]} for n, a in wanted]
        messages = [{"thinking": THOUGHT}, *({"content": part} for part in pieces(text)), *made]
        lines = [*({"message": message} for message in messages), {"done": True, "done_reason": "stop"}]
        return [*(part.encode() for part in pieces("".join(f"{json.dumps(line)}\n" for line in lines), 50)), END]


def _unanswered(request):
    made, answered = (
        [item["call_id"] for item in request["input"] if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    return None if made == answered else refuses(400, "No tool output found for function call")
