"""Whether an agent is at work, as the user sees it, and stopping it."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal

from mobile_shell.model.settling import Settling
from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from pagewire.activity import MAX_NAME, Activity
from pagewire.questions import Approval

# Most calls end before a frame is drawn, and an agent thinks between them.
LINGER = 8.0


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
        self._last_call = -math.inf
        # Stop, Resume and Pause take each other's place, and the second half of a double tap must not undo the first.
        self._swapping = Settling(lambda: None)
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
        """The one that the user is asked about, or that is running, or else the last. None if only chat is at work."""
        if not (self._shell.session and self._called_within(LINGER)):
            return None
        running = (call for call in self._shares_calls() if call.outcome == "running")
        return next(self._asked_about(), None) or next(running, self._newest)

    @property
    def waiting(self) -> list[Activity]:
        """The running calls that wait for the user's answer."""
        entries = self._shell.activity.entries if self.chat_waits else ()
        chats = (call for call in entries if call.by_chat and call.outcome == "running")
        return [*self._asked_about(), *(call for call in chats if f"{call.app} · {call.title}" == self.chat_call)]

    def stop(self) -> None:
        only_chat = self.stop_chat and not self._called_within(LINGER)
        if self.stop_chat:
            self.stop_chat()
        if not only_chat:
            self._shell.pause()
        self._last_call = -math.inf
        self._swapping.begin()

    def pause(self) -> None:
        """For an idle agent, whose next calls are refused."""
        if self._swapping.over:
            self.stop()

    def resume(self) -> None:
        if self._swapping.over:
            self._shell.pause(False)
            self._swapping.begin()

    def _asked_about(self) -> Iterator[Activity]:
        """Oldest first. Questions are answered in order, so of a share's calls to one tool the newest still wait."""
        questions = self._shell.session.questions if self._shell.session else ()
        asked = Counter((each.share.name, each.tool[:MAX_NAME]) for each in questions if isinstance(each, Approval))
        found = []
        for call in self._shares_calls() if asked else ():
            key = call.share, call.name if call.method == "tools/call" else call.method
            if call.outcome == "running" and asked[key]:
                asked[key] -= 1
                found.append(call)
        return reversed(found)

    def _called_within(self, seconds: float) -> bool:
        return time.monotonic() < self._last_call + seconds

    def _newest_call(self) -> Activity | None:
        return next(self._shares_calls(), None)

    def _shares_calls(self) -> Iterator[Activity]:
        """Newest first."""
        return (call for call in reversed(self._shell.activity.entries) if not call.by_chat)
