"""The carrier for pages shown top-level: `run_javascript` down, console messages up. `carrier.js` is its other end.

A console message has no origin, and any subframe can write one. So the script that is injected holds a one-use
invitation for each allowed origin, and reveals one only in a main frame that is there. The document answers with a
secret of its own, which marks all that it sends:

    pagewire INVITATION NEXT_NUMBER SECRET|
    pagewire SECRET NUMBER +CHUNK|            or ".CHUNK" for a message's last; the bar shows that nothing was cut
"""

import json
import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files

from mobile_shell.model.apps import origin_of
from mobile_shell.model.diagnosis import Diagnosis, unreachable
from mobile_shell.model.document import Wire
from mobile_shell.model.views import View, Watcher
from pagewire.network import Problem
from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import MAX_RESULT
from pagewire.wire.order import Inbox
from pagewire.wire.tokens import random_id

MAX_INVITATIONS = 64
# The page limits a message in characters, and one can take six bytes here.
MAX_MESSAGE = 7 * MAX_RESULT

_LINE = re.compile(r"pagewire (\S{1,50}) (\d{1,15}) ")


@cache
def script(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text("utf-8")


@dataclass(frozen=True)
class Line:
    """A console message in the carrier's form. `key` is an invitation or a secret."""

    key: str
    number: int
    body: str
    whole: bool

    @classmethod
    def parse(cls, text: str) -> "Line | None":
        head = _LINE.match(text)
        return cls(head[1], int(head[2]), text[head.end() : -1], text.endswith("|")) if head else None


class Receiver:
    """Joins the chunks of the sender that wrote `knock`."""

    def __init__(self, knock: Line) -> None:
        self.secret, self._first = knock.body, knock.number
        self._inbox: Inbox[str] = Inbox()
        self._parts: list[str] = []
        self._size = 0

    def take(self, line: Line) -> list[str]:
        """The messages that this chunk completes. Raises `BadFrame`."""
        self._size += len(line.body)
        if not line.whole or self._size > MAX_MESSAGE:
            raise BadFrame("a chunk was cut, or a message is too long")
        messages = []
        for chunk in self._inbox.add(line.number - self._first, line.body):
            self._parts.append(chunk[1:])
            if chunk.startswith("."):
                messages.append("".join(self._parts))
                self._parts, self._size = [], 0
        return messages


class ConsoleView(View):
    injects = True
    chunk_size = 2800
    """Each line is one event through Flutter and Flet, whose console on iOS takes no more than 3,000 characters."""

    def __init__(self, watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self.problem = ""
        """What the engine last said went wrong with a load."""
        self._invitations: dict[str, str] = {}
        self._receiver: Receiver | None = None

    @abstractmethod
    def run(self, script: str) -> None:
        """Run a script in the main frame, after those that were given before."""

    def invited(self) -> None:
        """An invitation was used."""

    def injection(self) -> str:
        """A script that brings the bridge to a document. It is harmless anywhere, and twice."""
        fresh = {random_id(): origin for origin in self.origins}
        self._invitations = dict([*self._invitations.items()][-MAX_INVITATIONS:]) | fresh
        # A foreign page can replace any function, but not `top`, `location` or an operator.
        choice = "".join(f"location.origin==={json.dumps(origin)}?{json.dumps(key)}:" for key, origin in fresh.items())
        carrier, bridge = script("mobile_shell.surfaces", "carrier.js"), script("pagewire", "static/pagewire.js")
        kept = script("pagewire", f"static/pagewire-{self.kept}.js") if self.kept else ""
        return (
            f'(()=>{{"use strict";const invitation=top!==window?0:{choice}0;if(!invitation)return;\n{carrier}\n'
            f"carry(invitation,{self.chunk_size});{kept}"
            # The tag defines a stand-in until the relay's script arrives.
            f"if(!window.Pagewire?.connect||window.Pagewire.loading){{{bridge}\n}}"
            "window.Pagewire.connect().catch(()=>{})})();void 0"
        )

    def bring(self, chunk: str) -> None:
        there = "||".join(f"location.origin==={json.dumps(origin)}" for origin in self.origins)
        code = script("pagewire", f"static/pagewire-{chunk}.js")
        self.run(f'if(top===window&&({there}))(()=>{{"use strict";{code}\n}})();void 0')

    def keep(self, chunk: str | None) -> None:
        super().keep(chunk)
        # A view that prepares the next document's injection does so again.
        self.invited()

    def hang_up(self) -> None:
        self._receiver = None

    def logged(self, text: str) -> None:
        """The page, or any frame in it, printed `text`."""
        if line := Line.parse(text):
            self.read(line)

    def read(self, line: Line) -> None:
        receiver = self._receiver
        if receiver and line.key == receiver.secret:
            self._take(receiver, line)
        elif (origin := self._invitations.pop(line.key, "")) in self.origins:
            self.invited()
            if not receiver or line.body != receiver.secret:
                self._receiver = Receiver(line)
                self.watcher.joined(Wire(origin, partial(self._send, origin, line.body)))

    def _take(self, receiver: Receiver, line: Line) -> None:
        try:
            messages = receiver.take(line)
        except BadFrame:
            self.hang_up()
            self.watcher.dropped("Part of what the page sent was lost.")
            self.run(self.injection())
            return
        for message in messages:
            self.watcher.heard(message)

    def _send(self, origin: str, secret: str, text: str) -> None:
        # By the time this runs the view may show another site, which must not see the message.
        there = f"top===window&&location.origin==={json.dumps(origin)}"
        take = f'window[Symbol.for("pagewire.shell")]?.take({json.dumps(secret)},[{json.dumps(text)}])'
        self.run(f"if({there}){take};void 0")

    async def diagnose(self) -> Diagnosis:
        origin = origin_of(self.watcher.url)
        if isinstance(self.problem, Problem):
            return unreachable(origin, self.problem)
        if origin not in self.origins:
            return Diagnosis("login_elsewhere", origin)
        return Diagnosis("load_failed", origin, self.problem) if self.problem else Diagnosis("timed_out")
