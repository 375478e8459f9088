"""Who is signed in to a session's relay, and what their company allows."""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pagewire.gate.context import GateContext
from pagewire.link import Link, RelayError
from pagewire.shares import Share
from pagewire.wire.limits import MAX_SHARES
from pagewire.wire.policy import Policy
from pagewire.wire.standing import REFUSALS, Person, Refusal, Standing
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

HELD = Text(
    "The company's sign-in service is out of reach, so shares are on hold. They work again when it is back.",
    "无法连接公司的登录服务，共享已暂停。服务恢复后会自动继续。",
)

_NO_POLICY = Policy()
_SIGN_IN = "This relay needs you to sign in with your company account."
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
    "replayed": Text(
        "Its host's token was used twice, so someone else may have had it. Connect the host again.",
        "该 AI 应用的令牌被使用了两次，可能已被他人获取。请重新连接。",
    ),
    "disconnected": Text("Its host signed out.", "该 AI 应用已退出登录。"),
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


class Account(ABC):
    """The part of a `Session` that follows its sign-in. On a relay with no issuer it has no person."""

    _link: Link
    _context: GateContext

    def __init__(self, credential: str | None, floor: Policy, saved: dict[str, Any] | None) -> None:
        self._credential, self._floor = credential, floor
        self._standing = Standing.read(saved) if saved else None
        """As last heard. It outlasts a sign-in, and says whose the shares are."""
        self.policy = self._combined()
        self.refusal: Refusal | None = None
        """Why the relay refuses the sign-in. The session is then closed until `sign_in`."""
        self.held = False
        """The relay cannot confirm the sign-in with the provider, and refuses hosts until it can."""
        self.ended: deque[Ended] = deque(maxlen=MAX_SHARES)
        """The shares that the relay ended, oldest first. Take out those of which the user has been told."""

    @property
    @abstractmethod
    def shares(self) -> list[Share]: ...

    @abstractmethod
    def end(self, share: Share, reason: str) -> None: ...

    @abstractmethod
    def _renew_identity(self) -> None: ...

    @abstractmethod
    async def _tell_relay(self) -> None: ...

    @abstractmethod
    def _shares_changed(self) -> None: ...

    @abstractmethod
    def _save(self) -> None: ...

    @abstractmethod
    def _changed(self) -> None: ...

    @property
    def person(self) -> Person | None:
        """Who is signed in, on a relay that has an issuer."""
        return self._standing.person if self._standing and self._credential and not self.refusal else None

    @property
    def relay_policy(self) -> Policy | None:
        """The relay's own, as last heard. None on a relay with no issuer."""
        return self._standing.policy if self._standing else None

    async def connected(self) -> None:
        """Wait for the relay. Raises `RelayError` if it refuses this app or stays out of reach."""
        try:
            await self._link.written()
        except RelayError:
            if self.refusal:
                raise SignInRefused(self.refusal, self._link.problem or "") from None
            raise

    async def sign_in(self, credential: str) -> None:
        """Go on with a new credential. If it is another person's, the shares end. Raises as `connected` does."""
        self._credential, self.refusal = credential, None
        # A refusal of the earlier credential may be on its way.
        self._link.redial()
        self._link.start()
        self._link.announce()
        await self.connected()

    async def sign_out(self) -> None:
        """End every share, and forget the person. `signin.end` ends the credential itself."""
        self._end_all()
        await self._tell_relay()
        self._credential = None
        self._start_over()
        if self.refusal:
            self.refused("none", "")

    def set_floor(self, policy: Policy) -> None:
        """Replace the `policy` that this session was made with."""
        self._floor = policy
        self._apply(self._context.revision)
        self._changed()

    def welcomed(self, payload: bytes) -> None:
        """For the link: take the person, the policy, and the shares that the relay ended."""
        before, standing = (self._standing, self.refusal, self.held), Standing.unpack(payload)
        if standing and self._standing and standing.person.id != self._standing.person.id:
            self._start_over()
            return
        self._drop(standing.ended if standing else {})
        self._standing, self.refusal = standing and Standing(standing.person, standing.policy), None
        if (held := bool(standing and standing.held)) and not self.held:
            logger.warning(HELD)
        self.held = held
        self._apply(standing.policy.rev if standing else 0)
        if before != (self._standing, None, held):
            self._save()
            self._changed()

    def refused(self, why: str, message: str) -> None:
        """For the link. A sign-in that lapsed keeps its shares, for the same person to sign in again."""
        if why == "other":
            self._start_over()
            return
        self.refusal, self.held = why if why in REFUSALS else "lapsed", False
        if why in ("blocked", "disabled"):
            self._drop(dict.fromkeys((share.digest for share in self.shares), why))
        # The relay's words for `none` are for apps that cannot sign in.
        self._link.stop(Text(_SIGN_IN if why == "none" else message, _CHINESE.get(why, "")))

    def _saved_account(self) -> dict[str, Any]:
        """It leaves out the credential, which outlives sessions."""
        return {"account": self._standing.write()} if self._standing else {}

    def _combined(self) -> Policy:
        return self._standing.policy.within(self._floor) if self._standing else self._floor

    def _apply(self, revision: int) -> None:
        self.policy = self._combined()
        self._conform_all()
        self._context.adopt(self.policy, revision)

    def _drop(self, ended: Mapping[str, str]) -> None:
        for share in self.shares:
            if share.digest in ended:
                self.ended.append(notice := Ended(share, str(ended[share.digest])))
                logger.warning("The share %r has ended. %s", share.name, notice.reason)
                self.end(share, notice.reason)

    def _end_all(self) -> None:
        for share in self.shares:
            self.end(share, ending("other"))

    def _start_over(self) -> None:
        """Become a new session, so that no share passes to another person."""
        self._end_all()
        self._renew_identity()
        self._standing = None
        self._link.redial()
        self._shares_changed()

    def _conform_all(self) -> None:
        if sum(map(self._conform, self.shares)):
            self._shares_changed()

    def _conform(self, share: Share) -> bool:
        return (self._standing is not None or self.policy != _NO_POLICY) and share.conform()
