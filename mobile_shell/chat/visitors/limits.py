"""What visitors may use, and the count of what they have used."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from pagewire.wire.tokens import digest
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

_HOUR = 3600
_REMEMBERED = 100_000


@dataclass(frozen=True)
class Limits:
    """Times are in seconds. docs/web-chat.md explains each."""

    messages: int = 30
    """For one share, whoever holds it."""
    messages_per_hour: int = 1000
    """For all shares together, since whoever can share can make more shares."""
    visitors: int = 50
    visitors_per_share: int = 10
    answer_tokens: int = 4096
    message_length: int = 4000
    request_length: int = 200_000
    """Of all that goes to the model at once, in characters."""
    apps: int = 8
    attachments: int = 4
    chat_bytes: int = 2_000_000
    chat_entries: int = 400
    wrong_codes: int = 3
    """The relay counts all visitors' wrong codes as one address's."""
    recheck: float = 10
    away: float = 600
    """How long a chat waits for a phone that was locked or lost its network."""
    closed: float = 30
    """How long it waits after its page closed, which a reload does too. Also how long an absent visitor's place is
    safe from a newcomer."""
    idle: float = 1800


class Budget:
    """Counts messages by the share's digest, so that no new visit, tab or reload starts the count again."""

    def __init__(self, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self._limits, self._clock = limits, clock
        self._spent: dict[str, int] = {}
        """The share that spent last is last."""
        self._recent: deque[float] = deque(maxlen=limits.messages_per_hour)

    def left(self, token: str) -> int:
        return self._limits.messages - self._spent.get(digest(token), 0)

    def refusal(self, tokens: list[str]) -> str:
        """Why none of these shares can pay for a message now, or nothing."""
        if not any(map(self.left, tokens)):
            most = self._limits.messages
            return Text(
                f"This share has used all its messages ({most}). Ask its owner for a new one. You can still run "
                "a tool yourself: tap the app above.",
                f"此共享的消息额度（{most} 条）已用完，请向对方索取新的共享。你仍可点按上方的应用，手动运行工具。",
            )
        if self._hour_is_full:
            return Text(
                "This chat has reached its limit of messages for the hour. Try again later.",
                "此对话服务已达到每小时的消息上限，请稍后再试。",
            )
        return ""

    @property
    def _hour_is_full(self) -> bool:
        return len(self._recent) == self._recent.maxlen and self._clock() < self._recent[0] + _HOUR

    def spend(self, token: str) -> None:
        """Ask `refusal` first."""
        share = digest(token)
        self._spent[share] = self._spent.pop(share, 0) + 1
        self._recent.append(self._clock())
        if self._hour_is_full:
            logger.warning("The limit of --messages-per-hour is reached.")
        if len(self._spent) > _REMEMBERED:
            del self._spent[next(iter(self._spent))]

    def refund(self, token: str) -> None:
        """Undoes `spend`."""
        if self._spent.get(share := digest(token)):
            self._spent[share] -= 1
        if self._recent:
            self._recent.pop()
