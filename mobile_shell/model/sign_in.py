"""Signing in to the company's relay through the system's browser, and signing out."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable

from mobile_shell.model.company import Company
from mobile_shell.model.errors import ShellError, because
from mobile_shell.model.grants import Grants
from pagewire import signin
from pagewire.link import RelayError
from pagewire.session import Session
from pagewire.signals import Signal
from pagewire.wire.standing import Refusal
from pagewire.wording import text_of

APP_LINK = "pagewire://signin"
IN_REACH = 360
"""Seconds for which a shell with no share can be asked for one. A host waits for less."""
_RENEW = 30

OpenUrl = Callable[[str], Awaitable[object]]


class SignInFlow:
    """At most one attempt is under way. The browser comes back to a loopback port or, on a phone, by `APP_LINK`."""

    def __init__(self, company: Company, grants: Grants, *, by_link: bool) -> None:
        self.url = ""
        """Where the user signs in, while an attempt waits for them."""
        self.problem = ""
        """Why the last attempt failed."""
        self.changed = Signal()
        self._company, self._grants, self._by_link = company, grants, by_link
        self._task: asyncio.Task[None] | None = None
        self._expected = -math.inf
        self._awaited: tuple[signin.Attempt, asyncio.Future[str]] | None = None

    @property
    def needed(self) -> Refusal | None:
        """Why the user has to sign in, if they do. Offline, it goes by what the relay last said."""
        if not (session := self._grants.session):
            return None
        return session.refusal or ("none" if self._company.has_issuer and not self._company.sign_in else None)

    def expect_host(self) -> None:
        """The user is here. Over plain HTTPS, the relay otherwise cannot reach a shell that has no share."""
        if not ((session := self._grants.session) and self._company.sign_in) or session.transport == "websocket":
            return
        if abs(session.clock.now() - self._expected) >= _RENEW:
            self._expected = session.clock.now()
            session.expect(IN_REACH)

    def start(self, open_url: OpenUrl) -> None:
        """It takes the place of any earlier attempt."""
        self.cancel()
        if session := self._grants.session:
            self._task = asyncio.create_task(self._run(session, open_url))

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._awaited = None
        self._show()

    async def stop(self) -> None:
        task = self._task
        self.cancel()
        if task:
            await asyncio.wait([task])

    def take_link(self, link: str) -> None:
        """Raises `ShellError` for a link that this attempt did not ask for. Any app or page can send one."""
        if not (self._awaited and self._awaited[0].owns(link)):
            raise ShellError(
                "This answer is for a sign-in that is no longer under way. Sign in again.",
                "此结果对应的登录已不在进行中，请重新登录。",
            )
        if not self._awaited[1].done():
            self._awaited[1].set_result(link)

    async def try_again(self) -> None:
        """With the sign-in that the relay refused, as after a block was lifted. Raises `RelayError`."""
        if (session := self._grants.session) and (kept := self._company.sign_in):
            await session.sign_in(kept.credential)

    async def sign_out(self) -> None:
        """It ends every share. Raises `ShellError` if the relay could not be told, when the rest is done."""
        self.cancel()
        if not ((session := self._grants.session) and (kept := self._company.sign_in)):
            return
        self._company.keep(None)
        await session.sign_out()
        try:
            await signin.end(session.relay, kept.credential)
        except signin.SignInFailed as failure:
            raise because(
                "You are signed out on this device, but the relay was not told",
                "本设备已退出登录，但未能通知中继",
                failure,
            ) from None

    async def _run(self, session: Session, open_url: OpenUrl) -> None:
        async def show(url: str) -> None:
            self._show(url)
            await open_url(url)

        try:
            sign_in = await (self._through_link if self._by_link else signin.through_browser)(session.relay, show)
        except (signin.SignInFailed, OSError) as failure:
            self._awaited = None
            self._show(problem=text_of(failure))
            return
        self._awaited = None
        self._company.keep(sign_in)
        try:
            # The session itself says why it is refused or offline.
            with contextlib.suppress(RelayError):
                await session.sign_in(sign_in.credential)
                self.expect_host()
        finally:
            if self._task is asyncio.current_task():
                self._show()

    async def _through_link(self, relay: str, open_url: OpenUrl) -> signin.SignIn:
        attempt, link = signin.Attempt(relay, APP_LINK), asyncio.Future[str]()
        self._awaited = attempt, link
        await open_url(attempt.url)
        return await attempt.finish(await link)

    def _show(self, url: str = "", problem: str = "") -> None:
        self.url, self.problem = url, problem
        self.changed()
