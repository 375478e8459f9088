"""What state a page is in, and how long to wait before saying so."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Document


@dataclass(frozen=True)
class TabTimeouts:
    """How long a tab waits, in seconds. Tests scale these."""

    load: float = 20
    """For a page to load."""
    grace: float = 3
    """For a loaded page to register tools and declare its user."""
    quiet: float = 0.1
    """For more tools after the last one."""
    answer: float = 5
    """For a sign of life, or a list."""


class StatusTimer:
    """Calls `settle` once a tab's page has said nothing new for long enough."""

    def __init__(
        self,
        timeouts: Callable[[], TabTimeouts],
        awaits_login: Callable[[str], bool],
        settle: Callable[[], Awaitable[None]],
    ) -> None:
        self._timeouts, self._awaits_login, self._settle = timeouts, awaits_login, settle
        self._waiting_for: object = None
        self._deadline = time.monotonic() + timeouts().load
        self._task: asyncio.Task[None] | None = None

    def begin(self) -> None:
        """A load began. One that follows another unsettled, as in a loop of redirects, gets no more time."""
        if self._waiting_for is None:
            self._deadline = time.monotonic() + self._timeouts().load

    def schedule(self, document: Document | None, *, finished: bool, loading: bool) -> None:
        timeouts = self._timeouts()
        if document:
            delay = _delay_for(document, timeouts, self._awaits_login)
        else:
            delay = timeouts.grace if finished else timeouts.load
        waiting_for = (delay, document and (document.number, document.revision))
        if waiting_for == self._waiting_for:
            return
        if loading:
            delay = min(delay, max(timeouts.quiet, self._deadline - time.monotonic()))
        self.stop()
        self._waiting_for, self._task = waiting_for, asyncio.create_task(self._wait(delay))

    def forget(self) -> None:
        """The wait is over, so the same news starts another."""
        self._waiting_for = None

    def stop(self) -> None:
        self.forget()
        if self._task:
            self._task.cancel()

    async def _wait(self, delay: float) -> None:
        await asyncio.sleep(delay)
        await self._settle()


def _delay_for(document: Document, timeouts: TabTimeouts, awaits_login: Callable[[str], bool]) -> float:
    """How long the page must say nothing new before `state_of` counts."""
    if not document.revision or not (document.loaded or document.tools):
        return timeouts.load
    conclusive = document.tools or engine_problem(document) or _is_signed_out(document)
    unconfirmed = not document.declared and awaits_login(document.origin)
    return timeouts.quiet if conclusive and document.loaded and not unconfirmed else timeouts.grace


def _is_signed_out(document: Document) -> bool:
    """Some pages show a password field to a user who is signed in, so what a page declares comes first."""
    return not document.user if document.declared else document.asks_password


def engine_problem(document: Document) -> Diagnosis | None:
    """Why a page lacks the page tools or adapters that its app has. It may still have tools of its own."""
    if document.engine and document.engine_problem:
        return Diagnosis("engine_failed", document.origin, document.engine_problem)
    if document.engine and document.revision and not document.recent_script:
        return Diagnosis("old_script", document.origin)
    return None


def state_of(document: Document) -> Diagnosis:
    if document.outdated:
        return Diagnosis("login_changed", document.origin)
    if document.tools:
        return Diagnosis("ready")
    if _is_signed_out(document):
        return Diagnosis("needs_login", document.origin)
    return engine_problem(document) or Diagnosis("no_tools" if document.revision else "silent", document.origin)
