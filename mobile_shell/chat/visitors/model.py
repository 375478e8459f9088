"""The company's model, as one visitor's message may use it."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.model import Model, ModelFailed, PartialReply
from mobile_shell.chat.rules import CurrentPolicy
from mobile_shell.chat.visitors.limits import Limits
from pagewire.wire.exact import stringify
from pagewire.wire.jsonrpc import Message
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

Pay = Callable[[str | None], Awaitable[str]]
"""Given the token that has paid for this message, if any, it returns the one that pays. Raises ModelFailed."""

_CHECK_KEY, _CHECK_MODEL = "Check $PAGEWIRE_MODEL_KEY.", "Check --model-url and --model."
_SETUP_MISTAKES: dict[int | None, str] = {401: _CHECK_KEY, 403: _CHECK_KEY, 404: _CHECK_MODEL, 405: _CHECK_MODEL}


class MeteredModel(Model):
    """The host makes one for each turn, retry and request of an app's. Its first answer costs one message."""

    def __init__(
        self, endpoint: Endpoint, policy: CurrentPolicy, limits: Limits, pay: Pay, refund: Callable[[str], None]
    ) -> None:
        super().__init__(endpoint, policy)
        self._limits, self._pay, self._refund = limits, pay, refund
        self._has_answered = False
        self._payer: str | None = None

    async def answer(
        self,
        messages: Sequence[Message],
        tools: Sequence[Message] = (),
        on_change: Callable[[PartialReply], object] = lambda draft: None,
        **options: Any,
    ) -> PartialReply:
        if len(stringify([*messages, *tools])) > self._limits.request_length:
            raise ModelFailed(
                Text(
                    "This chat is too long for the model. Start a new one, or switch some tools off.",
                    "对话对该模型来说太长了，请开始新对话，或关闭一些工具。",
                )
            )
        self._payer = await self._pay(self._payer)
        most = self._limits.answer_tokens
        # Under a chat's id, what the model refused in it would be remembered after the visitor has left.
        options |= {"chat": "", "max_tokens": max(1, min(options.get("max_tokens") or most, most))}

        def note(draft: PartialReply) -> None:
            self._has_answered |= bool(draft.size)
            on_change(draft)

        try:
            return await super().answer(messages, tools, note, **options)
        except ModelFailed as failure:
            if not self._has_answered:
                self._refund(self._payer)
                self._payer = None
            raise _for_visitor(failure) from None


def _for_visitor(failure: ModelFailed) -> ModelFailed:
    """Logs the failure. The provider's own words can quote the key or the conversation, so they go nowhere."""
    advice = _SETUP_MISTAKES.get(failure.status)
    status = f" with status {failure.status}" if failure.status else ""
    logger.warning("The model failed%s: %s", status, advice or failure)
    if advice:
        return ModelFailed(
            Text(
                "The model could not answer, because of how it is set up. Tell whoever runs this chat.",
                "模型的设置有误，未能回答。请联系此对话服务的管理员。",
            )
        )
    return ModelFailed(
        Text(
            "The model could not answer. Retry in a moment. If it goes on, tell whoever runs this chat.",
            "模型未能回答，请稍后重试。如果问题持续，请联系此对话服务的管理员。",
        )
    )
