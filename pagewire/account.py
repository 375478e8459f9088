"""Who is signed in to a session's relay, and what their company allows."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from pagewire.link import RelayError
from pagewire.shares import Share
from pagewire.wire.limits import MAX_SHARES
from pagewire.wire.policy import Policy
from pagewire.wire.standing import REFUSALS, Person, Refusal, Standing
from pagewire.wording import Text

_CHINESE: dict[str, str] = {
    "none": "此中继要求使用公司账号登录。",
    "lapsed": "登录已失效，请重新登录。",
    "disabled": "你的公司账号已停用，或不再允许此次登录。",
    "blocked": "管理员已禁止你共享。",
}
_ENDINGS = {
    "revoked": Text("An administrator revoked this share.", "管理员已撤销此共享。"),
    "blocked": Text("An administrator blocked this share's owner.", "管理员已禁止此共享的所有者共享。"),
    "disabled": Text("The account of this share's owner was disabled.", "此共享所有者的账号已停用。"),
    "expired": Text("This share reached the longest life that the company allows.", "此共享已达到公司允许的最长时间。"),
    "other": Text("The person who made this share signed out.", "创建此共享的人已退出登录。"),
}
_ENDED = Text("The relay ended this share.", "中继已结束此共享。")


class SignInRefused(RelayError):
    """The relay has an issuer, and this app has no good sign-in."""

    def __init__(self, why: Refusal, message: str) -> None:
        super().__init__(message)
        self.why = why


@dataclass(frozen=True)
class Ended:
    """A share that the relay ended."""

    share: Share
    why: str
    """A `standing.Ending`, or a word of a later relay."""

    @property
    def reason(self) -> Text:
        return ending(self.why)


def ending(why: str) -> Text:
    return _ENDINGS.get(why, _ENDED)


def refusal_text(why: str, message: str) -> Text:
    """`message` is the relay's own, which for `none` is written for apps that cannot sign in."""
    english = "This relay needs you to sign in with your company account." if why == "none" else message
    return Text(english, _CHINESE.get(why, ""))


class Account:
    """On a relay with no issuer, it has no person, and its policy is `floor`."""

    def __init__(self, credential: str | None, floor: Policy, saved: dict[str, Any] | None) -> None:
        self.credential, self._floor = credential, floor
        self.owner: Person | None = None
        """Whose the shares are. It outlasts a sign-in."""
        self.relay_policy: Policy | None = None
        self.policy = floor
        self.refusal: Refusal | None = None
        self.ended: deque[Ended] = deque(maxlen=MAX_SHARES)
        self.take(Standing.read(saved) if saved else None)

    @property
    def person(self) -> Person | None:
        return self.owner if self.credential and not self.refusal else None

    def is_another(self, standing: Standing | None) -> bool:
        return bool(standing and self.owner and standing.person.id != self.owner.id)

    def take(self, standing: Standing | None) -> bool:
        """True if anything changed."""
        before = self.owner, self.relay_policy, self.refusal
        self.owner, self.relay_policy = (standing.person, standing.policy) if standing else (None, None)
        self.set_floor(self._floor)
        self.refusal = None
        return before != (self.owner, self.relay_policy, None)

    def set_floor(self, floor: Policy) -> None:
        self._floor = floor
        self.policy = self.relay_policy.within(floor) if self.relay_policy else floor

    def refuse(self, why: str) -> None:
        self.refusal = why if why in REFUSALS else "lapsed"

    def snapshot(self) -> dict[str, Any]:
        """It leaves out the credential, which outlives sessions."""
        return {"account": Standing(self.owner, self.relay_policy).write()} if self.owner and self.relay_policy else {}
