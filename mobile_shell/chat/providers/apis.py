"""The three HTTP interfaces that chat speaks. The rest of chat knows only the messages and chunks of the first."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass

import httpx2

from mobile_shell.chat.providers.dialects import Dialect, pictures_of, size_of, text_of
from mobile_shell.chat.providers.refusals import Refusal
from pagewire.wire.exact import parse, stringify
from pagewire.wire.jsonrpc import Message

MAX_BODY = 16_000_000
_OLLAMA_CONTEXTS = (16_384, 32_768, 65_536)
"""In tokens. Each change reloads the model, and a larger one takes more memory."""


@dataclass(frozen=True)
class Prompt:
    model: str
    messages: Sequence[Message]
    tools: Sequence[Message]
    max_tokens: int | None
    stop: Sequence[str]


@dataclass(frozen=True)
class Api:
    path: Callable[[str], str]
    """Of a request, from that of the endpoint's address."""
    body: Callable[[Prompt, Dialect], Message]
    chunks: Callable[[httpx2.Response], AsyncGenerator[Message, None]]


async def read_body(response: httpx2.Response) -> str:
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > MAX_BODY:
            break
    return body.decode(errors="replace")


def _present(**fields: object) -> Message:
    return {name: value for name, value in fields.items() if value}


def _chunk(finish: str | None = None, **delta: object) -> Message:
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def _functions(prompt: Prompt) -> list[Message]:
    return [{"type": "function", "function": tool} for tool in prompt.tools]


def _chat_body(prompt: Prompt, dialect: Dialect) -> Message:
    return _present(
        model=prompt.model,
        messages=prompt.messages,
        tools=_functions(prompt),
        stream=True,
        stream_options=dialect.counts_tokens and {"include_usage": True},
        reasoning_effort=dialect.reasoning_off and prompt.tools and "none",
        stop=prompt.stop,
        **{dialect.token_limit: prompt.max_tokens},
    )


async def _chat_chunks(response: httpx2.Response) -> AsyncGenerator[Message, None]:
    if "event-stream" not in response.headers.get("content-type", "event-stream"):
        # Some gateways answer at once, although they were asked to stream.
        whole = parse(await read_body(response))
        yield whole if whole.get("error") else {"choices": whole["choices"], "done": True}
        return
    response.headers["content-type"] = "text/event-stream"
    async for event in httpx2.EventSource(response, MAX_BODY):
        if event.data.strip() == "[DONE]":
            yield {"done": True}
        elif event.data.strip() and event.event != "ping":
            data = parse(event.data)
            yield {"error": data} if event.event == "error" and "error" not in data else data


def _responses_body(prompt: Prompt, dialect: Dialect) -> Message:
    items: list[Message] = []
    for message in prompt.messages:
        if message["role"] == "tool":
            items.append(
                {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text_of(message)}
            )
        elif pictures := [{"type": "input_image", "image_url": url} for url in pictures_of(message)]:
            items.append({"role": "user", "content": [{"type": "input_text", "text": text_of(message)}, *pictures]})
        elif text := text_of(message):
            items.append({"role": message["role"], "content": text})
        for call in message.get("tool_calls", ()):
            items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    # By default this interface makes every argument required, and keeps the conversation.
    tools = [{"type": "function", "strict": False, **tool} for tool in prompt.tools]
    fields = _present(model=prompt.model, input=items, tools=tools, max_output_tokens=prompt.max_tokens)
    return fields | {"stream": True, "store": False}


async def _responses_chunks(response: httpx2.Response) -> AsyncGenerator[Message, None]:
    async for event in _chat_chunks(response):
        match event:
            case {"type": "response.output_text.delta" | "response.refusal.delta", "delta": text}:
                yield _chunk(content=text)
            case {"type": "response.output_item.added", "item": {"type": "function_call"} as item}:
                call = {"index": event["output_index"], "id": item["call_id"], "function": {"name": item["name"]}}
                yield _chunk(tool_calls=[call])
            case {"type": "response.function_call_arguments.delta" | "response.function_call_arguments.done"}:
                function = {"arguments": event.get("delta", event.get("arguments"))}
                yield _chunk(tool_calls=[{"index": event["output_index"], "function": function}])
            case {"type": "response.completed"}:
                yield _chunk("stop")
            case {"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}:
                yield _chunk(reason)
            case {"type": "response.failed", "response": {"error": error}} | {"error": error}:
                yield {"error": error}


def _ollama_body(prompt: Prompt, dialect: Dialect) -> Message:
    """Only Ollama's own interface can ask for a context that fits, and for an error instead of a silent cut."""
    names: dict[str, str] = {}
    messages = []
    for message in prompt.messages:
        calls = []
        for call in message.get("tool_calls", ()):
            name = names[call["id"]] = call["function"]["name"]
            calls.append(
                {"id": call["id"], "function": {"name": name, "arguments": parse(call["function"]["arguments"])}}
            )
        more = _present(
            thinking=message.get("reasoning_content"),
            images=[url.partition(",")[2] for url in pictures_of(message)],
            tool_calls=calls,
            tool_call_id=message.get("tool_call_id"),
            tool_name=names.get(message.get("tool_call_id", "")),
        )
        messages.append({"role": message["role"], "content": text_of(message), **more})
    # Chinese takes about a token for each character, and the answer needs room too.
    text = "".join(map(text_of, prompt.messages))
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    needed = (size_of(prompt.messages) + len(stringify(prompt.tools))) // 2 + wide + 4096
    context = next((size for size in _OLLAMA_CONTEXTS if size >= needed), _OLLAMA_CONTEXTS[-1])
    options = _present(num_ctx=context, num_predict=prompt.max_tokens, stop=prompt.stop)
    fields = _present(model=prompt.model, messages=messages, tools=_functions(prompt), options=options)
    return fields | {"stream": True, "truncate": False, "shift": False}


async def _lines(response: httpx2.Response) -> AsyncGenerator[bytes, None]:
    """`aiter_lines` has no limit, and also breaks at characters that JSON allows in a string."""
    rest = b""
    async for piece in response.aiter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        if len(rest) > MAX_BODY:
            raise ValueError("A line has no end.")
        for line in lines:
            yield line
    yield rest


async def _ollama_chunks(response: httpx2.Response) -> AsyncGenerator[Message, None]:
    count = 0
    async for line in _lines(response):
        if not line.strip():
            continue
        event = parse(line.decode(errors="replace")) if line.startswith(b"{") else {}
        if event.get("error"):
            raise Refusal(200, event)
        if not event.keys() & {"message", "done"}:
            # A gateway answers an unknown path with its own page.
            raise Refusal(404, "")
        message = event.get("message") or {}
        calls = [call | {"index": place} for place, call in enumerate(message.get("tool_calls") or (), count)]
        count += len(calls)
        finish = event.get("done_reason") or "stop" if event.get("done") else None
        yield _chunk(
            finish, content=message.get("content"), reasoning_content=message.get("thinking"), tool_calls=calls
        )


APIS = {
    "chat": Api(lambda base: f"{base}/chat/completions", _chat_body, _chat_chunks),
    "responses": Api(lambda base: f"{base}/responses", _responses_body, _responses_chunks),
    "ollama": Api(lambda base: f"{base.removesuffix('/v1')}/api/chat", _ollama_body, _ollama_chunks),
}
