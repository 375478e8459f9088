"""Whether an agent is at work, as the user sees it, and stopping it."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Literal

from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from pagewire.activity import Activity

# Most calls end before a frame is drawn, and an agent thinks between them.
LINGER = 8.0
# Resume appears where Stop was, and must not take the second half of a double tap.
DOUBLE_TAP = 0.7


class AgentWork:
    """Calls through shares and chat's own agent, as one state. `observe` must run before each redraw."""

    def __init__(self, shell: Shell[Surface]) -> None:
        self.stop_chat: Callable[[], object] | None = None
        """Stops chat's agent, while that is at work."""
        self.chat_waits = False
        """Chat's agent waits for the user's answer."""
        self.chat_call = ""
        """What chat's agent is doing, in words."""
        self._shell = shell
        self._last_call = self._stopped = -math.inf
        self._newest = self._newest_call()

    def observe(self) -> None:
        session, call = self._shell.session, self._newest_call()
        called = call and call is not self._newest
        if session and not session.paused and (session.working or called):
            self._last_call = time.monotonic()
        self._newest = call

    def within(self, seconds: float) -> bool:
        return bool(self.stop_chat) or self._called_within(seconds)

    @property
    def state(self) -> Literal["idle", "working", "waiting", "stopped"]:
        session = self._shell.session
        if session and session.paused and not self.stop_chat:
            return "stopped"
        if (self.stop_chat and self.chat_waits) or (session and session.working and session.questions):
            return "waiting"
        return "working" if self.within(LINGER) else "idle"

    @property
    def call(self) -> Activity | None:
        """The one that is running, or else the last. None if only chat is at work."""
        if not (self._shell.session and self._called_within(LINGER)):
            return None
        return next((call for call in self._shares_calls() if call.outcome == "running"), self._newest)

    def stop(self) -> None:
        """Also for an idle agent, whose next calls are refused."""
        only_chat = self.stop_chat and not self._called_within(LINGER)
        if self.stop_chat:
            self.stop_chat()
        if not only_chat:
            self._shell.pause()
        self._stopped, self._last_call = time.monotonic(), -math.inf

    def resume(self) -> None:
        if time.monotonic() > self._stopped + DOUBLE_TAP:
            self._shell.pause(False)

    def _called_within(self, seconds: float) -> bool:
        return time.monotonic() < self._last_call + seconds

    def _newest_call(self) -> Activity | None:
        return next(self._shares_calls(), None)

    def _shares_calls(self) -> Iterator[Activity]:
        """Newest first."""
        return (call for call in reversed(self._shell.activity.entries) if not call.by_chat)
