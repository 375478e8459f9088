"""The user's model, behind an OpenAI-compatible address."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import httpx2

from mobile_shell.chat.endpoints import Endpoint, origin, preset_of
from mobile_shell.chat.providers.apis import APIS, Prompt, read_body
from mobile_shell.chat.providers.dialects import MAX_CONTEXT, Dialect, dialect_of
from mobile_shell.chat.providers.refusals import OLLAMA_MARK, Refusal
from mobile_shell.chat.providers.request import Request
from mobile_shell.chat.providers.stream import PartialReply
from mobile_shell.chat.rules import CurrentPolicy, endpoint_refusal
from pagewire.network import explain, http_client
from pagewire.wire.exact import parse, well_formed
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy
from pagewire.wording import Text, text_of

__all__ = ["Model", "ModelFailed", "PartialReply"]

# A local model may read a long prompt for minutes before its first word.
_TIMEOUT = httpx2.Timeout(300, connect=10)
_LIST_TIMEOUT = httpx2.Timeout(30, connect=10)
_GRACE = 0.5
"""For a response to end after [DONE]. Only then can its connection serve the next step."""
MAX_ANSWER = 500_000
MAX_CALLS = 32
_MAX_ATTEMPTS = 16
MAX_WAITS = 3
_LONGEST_WAIT = 60
"""Most rate limits are counted by the minute."""
_LEAST_BUDGET = 8000
"""A smaller one is owed to a single turn, such as one with a large picture, and is not kept."""
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|\btts\b|dall-e|moderation|transcribe|realtime|gpt-image|imagen")

_learnt: dict[str, dict[str, Dialect]] = {}
"""The dialect that last worked, by `Endpoint.identity` and then by chat. That of "" is for any other chat."""


class ModelFailed(Exception):
    """The message is for the user, in both languages. `detail` is the endpoint's own words, and `status` its own."""

    def __init__(self, message: str, detail: str = "", status: int | None = None) -> None:
        super().__init__(message)
        self.detail, self.status = detail, status


async def _count_down(seconds: float, on_wait: Callable[[int], object]) -> None:
    for left in range(math.ceil(seconds), 0, -1):
        on_wait(left)
        await asyncio.sleep(min(1, seconds - left + 1))
    on_wait(0)


class Model:
    """Model names and gateways change too fast to list, so a refused request is sent again as its refusal asks."""

    def __init__(self, endpoint: Endpoint, policy: CurrentPolicy = Policy) -> None:
        self.endpoint, self._policy = endpoint, policy
        self._obeyed: Policy | None = None
        self._http: httpx2.AsyncClient | None = None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[httpx2.AsyncClient]:
        """Requests inside share a connection, which saves a TLS handshake for each step."""
        if self._http:
            yield self._http
            return
        hooks = {"request": [self._check_request]}
        try:
            async with http_client(timeout=_TIMEOUT, follow_redirects=True, event_hooks=hooks) as self._http:
                yield self._http
        finally:
            self._http = None

    async def answer(
        self,
        messages: Sequence[Message],
        tools: Sequence[Message] = (),
        on_change: Callable[[PartialReply], object] = lambda draft: None,
        *,
        chat: str = "",
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
        on_wait: Callable[[int], object] | None = None,
    ) -> PartialReply:
        """Stream one whole answer. The tools' schemas, and the calls' arguments in the end, are the tools' own.

        With `on_wait`, which is told the seconds left, it sits out a short wait that the provider asks for.
        Raises ModelFailed.
        """
        prompt = Prompt(self.endpoint.model, messages, tools, max_tokens, stop)
        learnt = _learnt.setdefault(self.endpoint.identity, {"": dialect_of(self.endpoint)})
        request = Request(prompt, learnt.get(chat, learnt[""]))
        waits = 0
        async with self._client() as http:
            for attempts_left in reversed(range(_MAX_ATTEMPTS)):
                draft = PartialReply()
                try:
                    await self._stream(http, request, draft, on_change)
                    break
                except Refusal as refusal:
                    if draft.size or not attempts_left:
                        raise
                    if on_wait and waits < MAX_WAITS and refusal.wait <= _LONGEST_WAIT:
                        waits += 1
                        await _count_down(refusal.wait, on_wait)
                    elif other := request.after(refusal):
                        request = other
                    else:
                        raise
        budget = request.dialect.budget
        learnt[chat] = replace(request.dialect, budget=budget if budget >= _LEAST_BUDGET else MAX_CONTEXT)
        learnt[""] = request.dialect.for_another_chat()
        for call in draft.calls:
            call.arguments = request.restore(call.name, call.arguments)
        draft.warnings = request.warnings(draft.prompt_tokens)
        on_change(draft)
        return draft

    def forget_refusals(self) -> None:
        """The server may have been changed since."""
        _learnt.pop(self.endpoint.identity, None)

    async def names(self) -> list[str]:
        """The models that the endpoint offers for chat. Raises ModelFailed."""
        url, headers = self._url(lambda base: f"{base}/models"), self._authorization()
        if anthropic := preset_of(self.endpoint.url) == "Anthropic":
            # Its list is not part of its OpenAI-compatible interface.
            url = url.copy_add_param("limit", 1000)
            headers = {"x-api-key": self.endpoint.key, "anthropic-version": "2023-06-01"}
        async with (
            self._client() as http,
            # A redirect to another origin loses `Authorization`, but would keep any other header.
            http.stream("GET", url, headers=headers, timeout=_LIST_TIMEOUT, follow_redirects=not anthropic) as response,
        ):
            if not response.is_success:
                raise Refusal(response.status_code, await read_body(response))
            listed = parse(await read_body(response))
            names = {str(model["id"]) for model in (listed if isinstance(listed, list) else listed["data"] or ())}
            return sorted(name for name in names if not _NOT_FOR_CHAT.search(name))

    async def _stream(
        self,
        http: httpx2.AsyncClient,
        request: Request,
        draft: PartialReply,
        on_change: Callable[[PartialReply], object],
    ) -> None:
        dialect = request.dialect
        api, done = APIS[dialect.api], False
        headers = {"Content-Type": "application/json"} | self._authorization()
        async with http.stream("POST", self._url(api.path), content=request.body, headers=headers) as response:
            if not response.is_success:
                raise Refusal(response.status_code, await read_body(response), response.headers)
            try:
                async with asyncio.timeout(None) as grace, aclosing(api.chunks(response)) as chunks:
                    async for chunk in chunks:
                        self._check_endpoint()
                        if chunk.get("error"):
                            raise Refusal(200, chunk)
                        if chunk.get("system_fingerprint") == OLLAMA_MARK and dialect.may_be_ollama and not draft.size:
                            raise Refusal(200, OLLAMA_MARK)
                        draft.take(chunk)
                        if draft.size > MAX_ANSWER or len(draft.calls) > MAX_CALLS:
                            raise ModelFailed(
                                Text(
                                    "The model's answer would not end, so it was cut off.", "模型的回答过长，已被中断。"
                                )
                            )
                        on_change(draft)
                        if chunk.get("done") and not done:
                            done = True
                            grace.reschedule(asyncio.get_running_loop().time() + _GRACE)
                # With neither a reason nor [DONE], only HTTP's own framing tells an end from a lost connection.
                # The other interfaces always give a reason.
                framed = "transfer-encoding" in response.headers or "content-length" in response.headers
                if framed and dialect.api == "chat" and draft.size and all(call.complete for call in draft.calls):
                    done = True
            except (httpx2.HTTPError, TimeoutError):
                pass
        draft.end()
        draft.finish = draft.finish or ("stop" if done else "error")
        if draft.finish == "error":
            raise ModelFailed(Text("The model's answer broke off. Retry.", "模型的回答中断了，请重试。"))
        if draft.calls and draft.finish != "stop":
            words = Text(
                "The model ended its answer early, so none of its calls ran. Retry, or ask for less at once.",
                "模型提前结束了回答，其中的调用均未执行。请重试，或把任务拆小。",
            )
            raise ModelFailed(words, draft.finish)

    def _check_endpoint(self) -> None:
        if (policy := self._policy()) is not self._obeyed:
            if refusal := endpoint_refusal(policy, self.endpoint.url):
                raise ModelFailed(refusal)
            self._obeyed = policy

    async def _check_request(self, request: httpx2.Request) -> None:
        """A redirect takes the conversation along, so one to another server must be allowed too."""
        self._check_endpoint()
        own, url = httpx2.URL(self.endpoint.url), request.url
        elsewhere = (url.scheme, url.netloc) != (own.scheme, own.netloc)
        if elsewhere and (refusal := endpoint_refusal(self._policy(), str(url))):
            raise ModelFailed(refusal)

    def _url(self, path: Callable[[str], str]) -> httpx2.URL:
        url = httpx2.URL(self.endpoint.url)
        return url.copy_with(path=path(url.path.rstrip("/")))

    def _authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx2.AsyncClient]:
        """Whatever goes wrong inside leaves as ModelFailed."""
        url, key = self.endpoint.url, self.endpoint.key
        try:
            async with self.connected() as http:
                yield http
        except Refusal as refusal:
            detail = well_formed(refusal.detail.replace(key, "…") if key else refusal.detail).decode()
            raise ModelFailed(refusal.advice(self.endpoint), detail[:400], refusal.status) from None
        except httpx2.ReadTimeout:
            raise ModelFailed(
                Text("The model took too long to answer. Retry, or choose another.", "模型响应超时，请重试或更换模型。")
            ) from None
        except httpx2.HTTPError as trouble:
            problem = explain(trouble, url, name=f"the model at {origin(url)}")
            why = text_of(problem)
            if self.endpoint.self_hosted and problem.cause == "refused":
                start = Text(
                    " Start the program that runs the model, and its server.", "请启动运行模型的程序及其服务。"
                )
                raise ModelFailed(Text(why + start, why.chinese + start.chinese)) from None
            raise ModelFailed(why) from None
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError, httpx2.InvalidURL):
            # Nothing checks the shape of an answer before it is read.
            raise ModelFailed(
                Text(
                    "This address does not answer as an OpenAI-compatible endpoint does. It usually ends in /v1.",
                    "该地址不是兼容 OpenAI 的接口，接口地址通常以 /v1 结尾。",
                )
            ) from None
