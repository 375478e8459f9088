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
from functools import cache, partial
from importlib.resources import files

from mobile_shell.model.apps import origin_of
from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Wire
from mobile_shell.model.views import View, Watcher
from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import MAX_RESULT
from pagewire.wire.order import Inbox
from pagewire.wire.tokens import random_id

MAX_INVITATIONS = 64
# The page limits a message in characters, and one can take six bytes here.
MAX_MESSAGE = 7 * MAX_RESULT

_LINE = re.compile(r"pagewire (\S{1,50}) (\d{1,15}) ")


@cache
def _scripts() -> tuple[str, str]:
    carrier = files("mobile_shell.surfaces").joinpath("carrier.js").read_text("utf-8")
    return carrier, files("pagewire").joinpath("static/pagewire.js").read_text("utf-8")


class ConsoleView(View):
    chunk_size = 2800
    """WebKit's views cut a console message at 3,000 characters, without a sign."""

    def __init__(self, watcher: Watcher, origins: tuple[str, ...]) -> None:
        super().__init__(watcher, origins)
        self.problem = ""
        """What the engine last said went wrong with a load."""
        self._invitations: dict[str, str] = {}
        self._secret = ""
        self._first = self._size = 0
        self._inbox: Inbox[str] = Inbox()
        self._parts: list[str] = []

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
        carrier, script = _scripts()
        return (
            f'(()=>{{"use strict";const invitation=top!==window?0:{choice}0;if(!invitation)return;\n{carrier}\n'
            f"carry(invitation,{self.chunk_size});"
            # The tag defines a stand-in until the relay's script arrives.
            f"if(!window.Pagewire?.connect||window.Pagewire.loading){{{script}\n}}"
            "window.Pagewire.connect().catch(()=>{})})();void 0"
        )

    def hang_up(self) -> None:
        self._secret, self._parts, self._size = "", [], 0

    def logged(self, line: str) -> None:
        """The page, or any frame in it, printed `line`."""
        if not (head := _LINE.match(line)):
            return
        key, number, body = head[1], int(head[2]), line[head.end() : -1]
        if key == self._secret:
            self._take(number, body, whole=line.endswith("|"))
        elif (origin := self._invitations.pop(key, "")) in self.origins:
            self.invited()
            if body != self._secret:
                self.hang_up()
                self._secret, self._first, self._inbox = body, number, Inbox()
                self.watcher.joined(Wire(origin, partial(self._send, origin, body)))

    def _take(self, number: int, body: str, *, whole: bool) -> None:
        try:
            self._size += len(body)
            if not whole or self._size > MAX_MESSAGE:
                raise BadFrame("a chunk was cut, or a message is too long")
            chunks = self._inbox.add(number - self._first, body)
        except BadFrame:
            self.hang_up()
            self.watcher.dropped("Part of what the page sent was lost.")
            self.run(self.injection())
            return
        for chunk in chunks:
            self._parts.append(chunk[1:])
            if chunk.startswith("."):
                text, self._parts, self._size = "".join(self._parts), [], 0
                self.watcher.heard(text)

    def _send(self, origin: str, secret: str, text: str) -> None:
        # By the time this runs the view may show another site, which must not see the message.
        there = f"top===window&&location.origin==={json.dumps(origin)}"
        take = f'window[Symbol.for("pagewire.shell")]?.take({json.dumps(secret)},[{json.dumps(text)}])'
        self.run(f"if({there}){take};void 0")

    async def diagnose(self) -> Diagnosis:
        origin = origin_of(self.watcher.url)
        if origin not in self.origins:
            return Diagnosis("login_elsewhere", origin)
        return Diagnosis("load_failed", origin, self.problem) if self.problem else Diagnosis("timed_out")
