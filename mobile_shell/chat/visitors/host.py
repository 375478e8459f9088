"""Chat's host for one visitor."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from mobile_shell.chat import attachments
from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.entries import Reply
from mobile_shell.chat.host import Host
from mobile_shell.chat.library import Tool
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.chat.remote import Remote
from mobile_shell.chat.sources import Source
from mobile_shell.chat.transports import OverHttp
from mobile_shell.chat.visitors.limits import Budget, Limits
from mobile_shell.chat.visitors.model import MeteredModel
from mobile_shell.chat.visitors.relay import ENDED, LiveShare, Relay, RelayAway
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy
from pagewire.wording import Text, text_of

logger = logging.getLogger("pagewire")

_FULL = Text("This chat is full. Start a new one.", "此对话已满，请开始新对话。")


class VisitorHost(Host):
    """It saves nothing, has no apps of its own, reaches only shares of one relay, and pays for the model."""

    shares_only = True

    def __init__(self, relay: Relay, endpoint: Endpoint | None, limits: Limits, budget: Budget) -> None:
        self._policy = Policy(endpoints=[])
        """It lists the chat's own model while the company allows that, and never another, so no redirect leads away."""
        super().__init__(None, None, policy=lambda: self._policy)
        self.endpoint, self.relay, self._limits, self._budget = endpoint, relay, limits, budget
        self._ended: set[str] = set()
        self._doubted: set[str] = set()
        self._wrong_codes = self._attaching = 0

    @property
    def tokens(self) -> list[str]:
        """Of its shares that are not known to have ended."""
        return [token for source in self.library.remotes if (token := _token(source)) not in self._ended]

    @property
    def messages_left(self) -> int:
        return sum(map(self._budget.left, self.tokens))

    @property
    def model(self) -> Model | None:
        if not self.endpoint:
            return None
        return MeteredModel(self.endpoint, self.policy, self._limits, self._pay, self._budget.refund)

    def refusal(self, text: str = "") -> str:
        if len(text) > (most := self._limits.message_length):
            return Text(
                f"A message can have {most:,} characters. Shorten it.", f"每条消息最多 {most:,} 个字符，请缩短。"
            )
        if self._fill >= 1:
            return _FULL
        # The last message is not over while the agent works on it.
        return self._budget.refusal(self.tokens) if self.endpoint and (text or not self.busy) else ""

    def resume(self) -> None:
        if not self._budget.refusal(self.tokens):
            super().resume()

    def ask_again(self, reply: Reply) -> None:
        if not self.refusal():
            super().ask_again(reply)

    def run_by_hand(self, tool: Tool, draft: Message | None = None) -> None:
        if self._fill < 1:
            super().run_by_hand(tool, draft)

    def add_share(self, token: str, share: LiveShare) -> Remote:
        """Its app may be away for now."""
        known = next((each for each in self.library.remotes if _token(each) == token), None)
        source = known or self.library.keep(share.name, OverHttp(self.relay.address(token)))
        self.library.switch(source, True)
        return source

    async def add_source(self, address: str, token: str = "") -> Remote:
        if not (share := await self.relay.describe(token := self.relay.token_in(address))):
            raise ValueError(self.relay.why_unknown(address))
        # A new share of the same app takes the name of the one that ended.
        while ended := next((each for each in self.library.remotes if _token(each) in self._ended), None):
            await self.library.remove(ended)
        if token not in self.tokens and len(self.library.remotes) >= (most := self._limits.apps):
            raise ValueError(
                Text(f"A chat can have {most} apps. Remove one first.", f"最多添加 {most} 个应用，请先移除一个。")
            )
        return self.add_share(token, share)

    async def redeem(self, relay: str, code: str, on_check: Callable[[str], object]) -> str:
        if self._wrong_codes >= self._limits.wrong_codes:
            raise ValueError(
                Text(
                    "Too many codes did not work. Scan the app's QR code instead.",
                    "配对码错误次数过多，请改为扫描二维码。",
                )
            )
        # Counted first and given back if right, so that codes typed at once cannot pass the limit.
        self._wrong_codes += 1
        address = await super().redeem(self.relay.url, code, on_check)
        self._wrong_codes -= 1
        return address

    async def attach(self, source: Source, offer: attachments.Offer, values: dict[str, str]) -> None:
        if len(self.attached) + self._attaching >= (most := self._limits.attachments):
            raise ValueError(Text(f"A message can have {most} attachments.", f"每条消息最多 {most} 个附件。"))
        self._attaching += 1
        try:
            await super().attach(source, offer, values)
        finally:
            self._attaching -= 1

    async def open(self, chat_id: str | None) -> None:
        """There are no past chats."""
        past = self.conversation.id
        await super().open(None)
        self.history.delete(past)

    def take_doubt(self) -> bool:
        """True once for each share that was answered as if it had ended. A proxy's 404 looks the same."""
        before = self._doubted
        self._doubted = {_token(each) for each in self.library.remotes if each.has_ended}
        return bool(self._doubted - before - self._ended)

    async def recheck(self) -> None:
        """Ask the relay which shares are still live."""

        async def check(token: str) -> None:
            with suppress(RelayAway):
                await self._describe(token)

        await asyncio.gather(*map(check, self.tokens))
        # Another holder of a share may have spent its messages.
        self.changed()

    @property
    def _fill(self) -> float:
        """At 1 the chat takes no more messages."""
        limits = self._limits
        return max(len(self.conversation.entries) / limits.chat_entries, self.history.size / limits.chat_bytes)

    async def _describe(self, token: str) -> LiveShare | None:
        if share := await self.relay.describe(token, ask_app=False):
            allowed = [self.endpoint.url] if self.endpoint and share.policy.allows_endpoint(self.endpoint.url) else []
            self._policy = Policy(endpoints=allowed)
        else:
            self._ended.add(token)
            for source in self.library.remotes:
                if _token(source) == token:
                    source.refresh()
            self.changed()
        return share

    async def _pay(self, payer: str | None) -> str:
        """The relay is asked before each request, so no share reaches the model after its end."""
        # A message that was taken has room for its answer, but not for twenty steps of large results.
        if self._fill > 2:
            raise ModelFailed(_FULL)
        while True:
            if not self.tokens:
                raise ModelFailed(ENDED)
            paid = payer in self.tokens
            if not paid and (refusal := self._budget.refusal(self.tokens)):
                raise ModelFailed(refusal)
            token = payer if payer and paid else next(filter(self._budget.left, self.tokens))
            try:
                share = await self._describe(token)
            except RelayAway as trouble:
                raise ModelFailed(text_of(trouble)) from None
            if not share:
                continue
            self._require_allowed_model()
            if paid:
                return token
            # Another holder may have spent the last message meanwhile.
            if not self._budget.refusal([token]):
                self._budget.spend(token)
                return token

    def _require_allowed_model(self) -> None:
        if not self._policy.endpoints:
            logger.warning("The company's policy does not list this chat's model among its endpoints.")
            raise ModelFailed(
                Text(
                    "Your company does not allow the model that this chat uses. Tell whoever runs this chat.",
                    "你的公司不允许使用此对话的模型，请联系此对话服务的管理员。",
                )
            )


def _token(source: Remote) -> str:
    return source.http.url.rsplit("/", 2)[1]
