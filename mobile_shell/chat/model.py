"""An OpenAI-compatible endpoint, through the `openai` client."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2
import openai

# The client would import these at the first request, on the event loop.
import openai.resources.chat
import openai.resources.models

from mobile_shell.chat.endpoints import PRESETS, Endpoint, origin
from mobile_shell.words import t
from pagewire.wire.jsonrpc import Message

# A local model may read a long prompt for minutes before its first word.
_TIMEOUT = httpx2.Timeout(300, connect=10)
_CHECK_TIME = 60
MAX_ANSWER = 500_000
MAX_CALLS = 32

_PROBE = {"name": "ping", "description": "Answers pong.", "parameters": {"type": "object", "properties": {}}}


class ModelFailed(Exception):
    """The message is for the user. `detail` is the endpoint's own words."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Any = None


@dataclass
class PartialReply:
    """The model's answer so far."""

    text: str = ""
    reasoning: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    finish: str | None = None
    _by_index: dict[object, DraftCall] = field(default_factory=dict)

    def take(self, choice: Message) -> None:
        delta = choice.get("delta") or {}
        self.text += _whole(delta.get("content") or delta.get("refusal"))
        self.reasoning += _whole(delta.get("reasoning_content"))
        self.finish = choice.get("finish_reason") or self.finish
        for piece in delta.get("tool_calls") or ():
            call = self._by_index.get(piece.get("index"))
            # Gemini gives parallel calls one index, and tells them apart by id.
            if call is None or (piece.get("id") and piece["id"] != call.id):
                call = self._by_index[piece.get("index")] = DraftCall(str(piece.get("id") or ""))
                self.calls.append(call)
            function = piece.get("function") or {}
            call.name = call.name or str(function.get("name") or "")
            arguments = function.get("arguments") or ""
            call.arguments += _whole(arguments) if isinstance(arguments, str) else json.dumps(arguments)
            call.extra = piece.get("extra_content") or call.extra
        size = len(self.text) + len(self.reasoning) + sum(len(call.arguments) for call in self.calls)
        if size > MAX_ANSWER or len(self.calls) > MAX_CALLS:
            raise ModelFailed(t("The model's answer would not end, so it was cut off.", "模型的回答过长，已被中断。"))


def _whole(text: str | None) -> str:
    """Half of a surrogate pair could be neither drawn nor sent back."""
    return (text or "").encode(errors="replace").decode()


class Model:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._http: httpx2.AsyncClient | None = None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Requests inside share a connection, which saves a TLS handshake for each step."""
        if self._http:
            yield
            return
        try:
            async with httpx2.AsyncClient(follow_redirects=True) as self._http:
                yield
        finally:
            self._http = None

    @property
    def token_limit(self) -> str:
        """The option that bounds an answer. OpenAI's newer models refuse the name that other endpoints know."""
        return "max_completion_tokens" if self.endpoint.url == PRESETS["OpenAI"] else "max_tokens"

    async def answer(
        self,
        messages: Sequence[Message],
        tools: Sequence[Message] = (),
        on_change: Callable[[PartialReply], object] | None = None,
        **options: Any,
    ) -> PartialReply:
        """Stream one whole answer. Raises ModelFailed."""
        draft = PartialReply()
        if tools:
            options["tools"] = [{"type": "function", "function": tool} for tool in tools]
        async with self._client() as client:
            # As the extra body, messages skip the client's slow walk over their types.
            stream = await client.chat.completions.create(
                model=self.endpoint.model, messages=[], stream=True, extra_body={"messages": messages, **options}
            )
            async with stream:
                if "event-stream" not in stream.response.headers.get("content-type", "event-stream"):
                    raise _not_an_endpoint()
                try:
                    async for chunk in stream:
                        for choice in cast(Message, chunk.to_dict(warnings=False)).get("choices") or ():
                            draft.take(choice)
                        if on_change:
                            on_change(draft)
                except (httpx2.HTTPError, openai.APIConnectionError):
                    pass
        if draft.finish is None:
            raise ModelFailed(t("The model's answer broke off.", "模型的回答中断了。"))
        return draft

    async def names(self) -> list[str]:
        """The models that the endpoint offers. Raises ModelFailed."""
        async with self._client(_CHECK_TIME) as client:
            return sorted(str(model.id) for model in (await client.models.list()).data or ())

    async def check(self) -> bool:
        """Whether the model calls a tool when told to. Raises ModelFailed."""
        try:
            async with asyncio.timeout(_CHECK_TIME):
                return bool((await self.answer([{"role": "user", "content": "Call the ping tool."}], [_PROBE])).calls)
        except TimeoutError:
            raise ModelFailed(_too_slow()) from None

    @asynccontextmanager
    async def _client(self, timeout: float | httpx2.Timeout = _TIMEOUT) -> AsyncIterator[openai.AsyncOpenAI]:
        # Without a key or these headers the client would send what it finds in the environment, to any endpoint.
        blank: dict[str, Any] = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        url, key = self.endpoint.url, self.endpoint.key or "none"
        try:
            async with self.connected():
                yield openai.AsyncOpenAI(
                    base_url=url,
                    api_key=key,
                    default_headers=blank,
                    timeout=timeout,
                    max_retries=0,
                    http_client=self._http,
                )
        except openai.APIError as trouble:
            raise self._explain(trouble) from None
        except (ValueError, TypeError, AttributeError, httpx2.InvalidURL):
            # The client does not check the shape of what it gets.
            raise _not_an_endpoint() from None

    def _explain(self, trouble: openai.APIError) -> ModelFailed:
        if isinstance(trouble, openai.APITimeoutError):
            return ModelFailed(_too_slow())
        if isinstance(trouble, openai.APIConnectionError):
            where = origin(self.endpoint.url)
            return ModelFailed(
                t(
                    f"Cannot reach the model at {where}. Check the network and the address.",
                    f"无法连接 {where} 上的模型，请检查网络和地址。",
                )
            )
        body = trouble.body
        detail = str(body.get("message") or body if isinstance(body, dict) else body or "")
        if self.endpoint.key:
            detail = detail.replace(self.endpoint.key, "…")
        status = trouble.status_code if isinstance(trouble, openai.APIStatusError) else 500
        return ModelFailed(_refusal(status, trouble.code), detail[:400])


def _refusal(status: int, code: object) -> str:
    if status in (401, 403):
        return t(
            "The provider refused the key. Check it in the model settings.", "服务商拒绝了密钥，请在模型设置中检查。"
        )
    if status == 402 or code == "insufficient_quota":
        return t("The account at the provider has no credit left.", "服务商账户的余额不足。")
    if status == 404:
        return t(
            "The provider does not know this model or address. Check the model settings.",
            "服务商找不到该模型或地址，请检查模型设置。",
        )
    if status == 429:
        return t("The model is getting too many requests. Wait a moment, then retry.", "模型请求过多，请稍候再重试。")
    if status == 413 or code == "context_length_exceeded":
        return t("This chat is too long for the model. Start a new one.", "对话对该模型来说太长了，请开始新对话。")
    if status >= 500:
        return t("The provider has a problem of its own. Retry in a moment.", "服务商出现故障，请稍后重试。")
    return t("The provider refused the request.", "服务商拒绝了这次请求。")


def _too_slow() -> str:
    return t("The model took too long to answer.", "模型响应超时。")


def _not_an_endpoint() -> ModelFailed:
    return ModelFailed(
        t(
            "This address does not answer as an OpenAI-compatible endpoint does. It usually ends in /v1.",
            "该地址不是兼容 OpenAI 的接口，接口地址通常以 /v1 结尾。",
        )
    )
