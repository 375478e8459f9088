"""The ways in which endpoints disagree, and a conversation rewritten for one of them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mobile_shell.chat.endpoints import Endpoint, preset_of
from pagewire.wire.exact import stringify
from pagewire.wire.jsonrpc import Message

MAX_CONTEXT = 240_000
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google documents for a call that another model made."""


@dataclass(frozen=True)
class Dialect:
    """The defaults are what most endpoints take. `refusals.py` says which refusal changes which field."""

    api: Literal["chat", "responses", "ollama"] = "chat"
    token_limit: str = "max_tokens"
    reasoning_off: bool = False
    needs_reasoning: bool = False
    """Every assistant message must have `reasoning_content`, also one that another model wrote."""
    needs_signature: bool = False
    needs_content: bool = False
    """An assistant message that only calls tools has "" for its content, and not null."""
    takes_own_fields: bool = True
    """It takes back the reasoning, signatures and call ids that it gave."""
    takes_pictures: bool = True
    takes_stop: bool = True
    basic_schemas: bool = False
    counts_tokens: bool = False
    """It is asked how many tokens it read, which shows whether it cut the conversation."""
    may_be_ollama: bool = True
    """Ollama's own interface has not been tried."""
    budget: int = MAX_CONTEXT
    """For the turns, in characters. Past it, the oldest are left out."""

    def for_another_chat(self) -> "Dialect":
        """A damaged picture, a stale signature or a long result can cause these, so they say little of the model."""
        return replace(self, takes_pictures=True, takes_own_fields=True, budget=MAX_CONTEXT)


_PRESETS = {
    "OpenAI": Dialect(token_limit="max_completion_tokens"),
    "Google Gemini": Dialect(needs_signature=True, basic_schemas=True),
    "DeepSeek": Dialect(needs_reasoning=True),
    "Qwen": Dialect(needs_content=True),
    "Kimi": Dialect(needs_reasoning=True),
    "Ollama": Dialect(api="ollama", counts_tokens=True),
    "llama.cpp": Dialect(counts_tokens=True),
    "LM Studio": Dialect(needs_content=True, counts_tokens=True),
}


def dialect_of(endpoint: Endpoint) -> Dialect:
    """What is known before the first request."""
    name = preset_of(endpoint.url)
    return _PRESETS.get(name, Dialect()) if name else Dialect(counts_tokens=endpoint.self_hosted)


def portable_id(call_id: str) -> str:
    """Nine letters or digits, as Mistral demands and all others allow."""
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n\n".join(part["text"] for part in content if "text" in part)


def pictures_of(message: Message) -> list[str]:
    """As data URLs."""
    parts = content if isinstance(content := message.get("content"), list) else []
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


def size_of(messages: Sequence[Message]) -> int:
    return sum(len(text_of(message)) + len(stringify(message.get("tool_calls", ""))) for message in messages)


def turns_of(messages: Sequence[Message]) -> Sequence[Message]:
    """All but the instructions."""
    return [message for message in messages if message["role"] != "system"]


def within(budget: int, messages: Sequence[Message]) -> Sequence[Message]:
    """The instructions, and whole turns from the end. The last turn always stays."""
    starts = [place for place, message in enumerate(messages) if message["role"] == "user"]
    if not starts:
        return messages
    size, first = size_of(turns_of(messages)), starts[0]
    for start in starts[1:]:
        if size > budget:
            size, first = size - size_of(messages[first:start]), start
    return [*messages[: starts[0]], *messages[first:]]


def rewritten(message: Message, dialect: Dialect) -> Message:
    message = dict(message)
    if pictures_of(message) and not dialect.takes_pictures:
        message["content"] = f"{text_of(message)}\n\n[A picture was attached, which you cannot see.]".strip()
    if not dialect.takes_own_fields:
        message = _without_own_fields(message)
    if message["role"] != "assistant":
        return message
    if dialect.needs_content:
        message["content"] = message["content"] or ""
    if dialect.needs_reasoning:
        message.setdefault("reasoning_content", "(not kept)")
    if dialect.needs_signature and (calls := message.get("tool_calls")):
        message["tool_calls"] = [{"extra_content": _UNSIGNED} | calls[0], *calls[1:]]
    return message


def _without_own_fields(message: Message) -> Message:
    bare = {"role": message["role"], "content": message["content"]}
    if "tool_call_id" in message:
        bare["tool_call_id"] = portable_id(message["tool_call_id"])
    if calls := message.get("tool_calls"):
        bare["tool_calls"] = [
            {"id": portable_id(call["id"]), "type": "function", "function": call["function"]} for call in calls
        ]
    return bare
