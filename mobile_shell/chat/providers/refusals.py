"""What an endpoint's error means: a request that it would take instead, or else what its user can do.

Providers share no error codes, so this is the one place that reads their words.
"""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from mobile_shell.chat.endpoints import INTERNATIONAL, Endpoint, preset_of
from mobile_shell.chat.providers.dialects import Dialect
from pagewire.wire.exact import parse, stringify
from pagewire.wording import Text

OLLAMA_MARK = "fp_ollama"
"""The `system_fingerprint` of what Ollama answers in OpenAI's way, in which it cuts a chat in silence."""
_MAX_WORDS = 4000
_ABOUT_THE_ACCOUNT = (401, 402, 403, 429)
_BUSY = (429, 503, 529)
_NO_CREDIT = "insufficient.(quota|balance)|credit balance|arrearage|exceeded_current_quota"
_DAYS_QUOTA = "per.?(day|month)|daily|monthly"
_SECONDS = r"\d{1,9}(?:\.\d+)?"
_NO_MEMORY = "more system memory|out of memory|insufficient system resources"
_TOO_LONG = (
    r"context[ _](length|size|window)|prompt is too long|range of input length|token limit|input token count"
    r"|too large for model"
)
_NO_PICTURES = r"image_url|image input|support (images?|vision|multimodal)|multimodal data|missing data required for im"

_CHANGES: list[tuple[str, dict[str, Any]]] = [
    (f"^{OLLAMA_MARK}$", {"api": "ollama"}),
    (r"reasoning_effort.*'none'", {"reasoning_off": True}),
    (r"v1/responses|reasoning_effort|not a chat model", {"api": "responses"}),
    (r"max_completion_tokens", {"token_limit": "max_completion_tokens"}),
    (r"unsupported parameter: 'stop'", {"takes_stop": False}),
    (r"stream_options", {"counts_tokens": False}),
    (r"reasoning_content.*(missing|passed back)|missing.*reasoning_content", {"needs_reasoning": True}),
    (r"missing a `?thought_signature", {"needs_signature": True}),
    (r"reasoning_(content|details)|extra_content|signature|tool.call.id", {"takes_own_fields": False}),
    (_NO_PICTURES, {"takes_pictures": False}),
    (r"content'? field (is (a )?required|must be)", {"needs_content": True}),
    (r"function_declarations", {"basic_schemas": True}),
]


class Refusal(Exception):
    """An error as an endpoint sent it, in a response's body or in a stream."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str] | None = None) -> None:
        self._headers = headers or {}
        if isinstance(body, str):
            with suppress(ValueError, RecursionError):
                body = parse(body)
        self.words = (body if isinstance(body, str) else stringify(body))[:_MAX_WORDS].lower()
        # Gemini puts its error in a list, and Mistral puts it in no "error".
        error = body[0] if isinstance(body, list) and body else body
        error = error.get("error", error) if isinstance(error, dict) else error
        facts: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
        said = facts.get("message") or facts.get("detail") or error or ""
        # OpenRouter keeps the words of the provider behind it apart.
        behind = facts["metadata"].get("raw", "") if isinstance(facts.get("metadata"), dict) else ""
        self.detail = " ".join(each if isinstance(each, str) else stringify(each) for each in (said, behind)).strip()
        self.status: int = facts["code"] if status == 200 and isinstance(facts.get("code"), int) else status
        super().__init__(self.status)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))

    @property
    def too_long(self) -> bool:
        # A quota's words can be much the same, and waiting helps with that.
        return self.status == 413 or self.says("request too large" if self.status in _ABOUT_THE_ACCOUNT else _TOO_LONG)

    @property
    def wait(self) -> float:
        """The seconds after which the provider says that it will take the same request. Infinite if it does not."""
        if self.status not in _BUSY or self.too_long or self.says(f"{_NO_CREDIT}|{_DAYS_QUOTA}"):
            return math.inf
        if re.fullmatch(_SECONDS, milliseconds := self._headers.get("retry-after-ms", "")):
            return float(milliseconds) / 1000
        if re.fullmatch(_SECONDS, after := self._headers.get("retry-after", "")):
            return float(after)
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(after)
            return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time(), 0)
        # Gemini says it in the body.
        delay = re.search(rf'"retrydelay":"({_SECONDS})s"', self.words)
        return float(delay[1]) if delay else math.inf

    @property
    def _by_ollama(self) -> bool:
        return self.status not in (401, 403, 404, 405) and self.words.startswith('{"error":"')

    def alternatives(self, dialect: Dialect) -> Iterator[Dialect]:
        """Those in which the endpoint may take the same request, the likeliest first."""
        # A gateway may pass on only OpenAI's interface, and that runs in the context that Ollama was set up with.
        if dialect.api == "ollama" and (not self._by_ollama or self.says(_NO_MEMORY)):
            yield replace(dialect, api="chat", may_be_ollama=False, counts_tokens=True)
        if self.status not in _ABOUT_THE_ACCOUNT:
            yield from (replace(dialect, **change) for pattern, change in _CHANGES if self.says(pattern))

    def advice(self, endpoint: Endpoint) -> str:
        status, says = self.status, self.says
        if says("location is not supported|unsupported_country|not available in your (region|country)"):
            return Text(
                "The provider does not serve your country or region. Choose another in the model settings.",
                "该服务商不向你所在的国家或地区提供服务，请在模型设置中另选一个。",
            )
        if status == 402 or says(_NO_CREDIT):
            return Text(
                "The account at the provider has no credit left. Add credit there, then retry.",
                "服务商账户的余额不足，请充值后重试。",
            )
        if says("data_?inspection_?failed|content.(filter|policy|exists risk)|moderation"):
            return Text(
                "The provider's content filter refused this chat. Start a new one, or choose another model.",
                "服务商的内容审核拒绝了此对话，请开始新对话或更换模型。",
            )
        if status in (401, 403) or says("api.key.(not valid|invalid|expired)|valid api key"):
            return _refused_key(endpoint)
        if self.too_long:
            return _too_long(endpoint)
        if says("not support tools|support tool use|--jinja|--enable-auto-tool-choice"):
            return Text(
                "This model cannot call tools, so it cannot work your apps. Choose another in the model settings.",
                "该模型不能调用工具，无法操作应用。请在模型设置中另选一个。",
            )
        if says(r"tools.*(too long|maximum|at most)|too many (tools|functions)|at most \d+ (tools|function)"):
            return Text(
                "The model cannot take this many tools. Tap a source of tools, and switch some off.",
                "工具太多，超出了模型的上限。请点按工具来源，关闭其中一些。",
            )
        if says(_NO_MEMORY):
            return Text(
                "The computer has too little memory for this model. Choose a smaller one.",
                "电脑内存不足以运行该模型，请选择更小的模型。",
            )
        if status in (404, 405) or says("model.not.(exist|found)|invalid.model|not a valid model|no models loaded"):
            return Text(
                "The provider does not know this model or address. Check the model settings.",
                "服务商找不到该模型或地址，请检查模型设置。",
            )
        if status == 429 or says("rate.limit"):
            return Text(
                "The model is getting too many requests. Wait a moment, then retry.", "模型请求过多，请稍候再重试。"
            )
        if not 400 <= status < 500:
            return Text("The provider has a problem of its own. Retry in a moment.", "服务商出现故障，请稍后重试。")
        return Text(
            "The provider refused the request. Try a new chat, or another model.",
            "服务商拒绝了这次请求，请尝试新对话或更换模型。",
        )


def _refused_key(endpoint: Endpoint) -> str:
    if not endpoint.key:
        return Text("The provider wants a key. Enter it in the model settings.", "服务商需要密钥，请在模型设置中填写。")
    if other := INTERNATIONAL.get(preset_of(endpoint.url)):
        return Text(
            f"The provider refused the key. Check it. A key from its international site needs the address {other}",
            f"服务商拒绝了密钥，请检查。国际站的密钥需要使用地址 {other}",
        )
    return Text(
        "The provider refused the key. Check it in the model settings.", "服务商拒绝了密钥，请在模型设置中检查。"
    )


def _too_long(endpoint: Endpoint) -> str:
    if endpoint.self_hosted:
        return Text(
            "This chat is too long for the model. Start a new one, switch some tools off, or raise the context length "
            "in the program that runs the model.",
            "对话对该模型来说太长了。请开始新对话、关闭一些工具，或在运行模型的程序中调大上下文长度。",
        )
    return Text(
        "This chat is too long for the model. Start a new one, or switch some tools off.",
        "对话对该模型来说太长了，请开始新对话，或关闭一些工具。",
    )
