"""The one relay whose shares let visitors in."""

import asyncio
import contextvars
import logging
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from mobile_shell.chat.library import address_in
from mobile_shell.chat.results import clip
from pagewire.addresses import relay_url
from pagewire.network import explain, http_client
from pagewire.wire.policy import Policy
from pagewire.wire.tokens import session_of
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

_TIMEOUT = 20
"""A relay that has just started waits for its apps before it answers."""

ENDED = Text("This share has ended. Ask its owner for a new one.", "此共享已结束，请向对方索取新的共享。")
_NO_LINK = Text(
    "This is no six-character code, and no whole link to a share.", "这不是六位配对码，也不是完整的共享链接。"
)
_UNKNOWN = Text(
    "This share has ended, or the link is wrong. Ask its owner for a new one.",
    "此共享已结束，或链接有误。请向对方索取新的链接。",
)


class RelayAway(ValueError):
    """The relay did not say whether a share is live."""

    def __init__(self) -> None:
        super().__init__(Text("The relay does not answer. Try again in a moment.", "中继没有响应，请稍后再试。"))


@dataclass(frozen=True)
class LiveShare:
    name: str
    policy: Policy
    """Only its model endpoints. The app enforces the rest."""


class Relay:
    """Every address that the chat contacts for a visitor is made here, from the relay's own and a token."""

    def __init__(self, url: str) -> None:
        """Raises ValueError."""
        self.url = relay_url(url)
        self._http = http_client(timeout=_TIMEOUT)

    def address(self, token: str) -> str:
        return f"{self.url}/{token}/mcp"

    def token_in(self, text: str) -> str:
        """Of a QR code's text, a link or an MCP URL, whose host is never contacted. Raises ValueError."""
        try:
            parts = urlsplit(address_in(text))
        except ValueError:
            raise ValueError(_NO_LINK) from None
        before, _, last = parts.path.rstrip("/").rpartition("/")
        if last != "mcp" or not session_of(token := before.rpartition("/")[2]):
            raise ValueError(self._elsewhere)
        return token

    def why_unknown(self, text: str) -> str:
        """For a link whose token this relay does not know."""
        return _UNKNOWN if address_in(text).startswith(f"{self.url}/") else self._elsewhere

    @property
    def _elsewhere(self) -> str:
        host = urlsplit(self.url).netloc.rpartition("@")[2]
        return Text(
            f"This chat works only with apps that are shared through {host}.", f"此对话只能使用通过 {host} 共享的应用。"
        )

    async def describe(self, token: str, *, ask_app: bool = True) -> LiveShare | None:
        """None if the share has ended or never was. Only the app knows its name. Raises `RelayAway`."""
        if not session_of(token):
            return None
        try:
            asking = self._http.post(f"{self.url}/pair", json={"token": token, "askApp": ask_app})
            # A pooled connection keeps the context that opened it, and a visitor's leads to their whole conversation.
            response = await asyncio.create_task(asking, context=contextvars.Context())
            about = response.json()
            if about.get("why") == "ended":
                return None
            response.raise_for_status()
            name = about["name"] or urlsplit(about["origin"] or "").hostname or "App"
            return LiveShare(clip(" ".join(name.split()), 40), Policy(endpoints=about.get("endpoints")))
        except (httpx2.HTTPError, ValueError, LookupError, AttributeError) as trouble:
            logger.warning("The relay did not say whether a share is live (%s).", type(trouble).__name__)
            raise RelayAway from None

    async def advice(self) -> str:
        """What the operator must do before visitors can come, or nothing."""
        try:
            health = (await self._http.get(f"{self.url}/health")).json()
            known = health["ok"] and health.get("chat")
        except httpx2.HTTPError as trouble:
            return explain(trouble, self.url, name=f"the relay at {self.url}")
        except (ValueError, LookupError, TypeError):
            return f"{self.url} does not answer as a Pagewire relay does."
        how = "Give it to `pagewire relay --chat-url`, or to the stack as Chat.Url."
        return "" if known else f"The relay does not know this chat's address, so it offers no Chat now. {how}"

    async def aclose(self) -> None:
        await self._http.aclose()
