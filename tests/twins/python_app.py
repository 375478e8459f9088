"""Runs the library's session on fake time, with a fake network and a fake server. `page_app.ts` is its twin.

Each line of standard input is `[command, ...arguments]`. Each answer is a line with what happened, and the state.
"""

import asyncio
import base64
import itertools
import json
import logging
import math
import random
import secrets
import sys
from types import SimpleNamespace

from pagewire.backend import Inspection, Preview, Target
from pagewire.questions import Pairing
from pagewire.session import Session
from pagewire.wire.failures import Failure

# Times are whole eighths of a second, which both seconds and milliseconds hold exactly.
GRAIN = 125


async def settle():
    """Runs the event loop until it has nothing to do."""
    loop = asyncio.get_running_loop()
    while loop._ready:
        await asyncio.sleep(0)


class World(logging.Handler):
    """The session's clock, transport and backend, and the commands that a test can give."""

    name = "websocket"
    timed_out = "timed out"

    def __init__(self):
        super().__init__(logging.ERROR)
        self.time, self.uptime, self.timers = 1_800_000_000_000, 0, []
        self.events, self.tools, self.peers, self.faults = [], {}, [], set()
        self.tasks, self.listener, self.session = set(), None, None

    def emit(self, record):
        self.events.append(["logged"])

    def fail_if_told(self, part):
        if part in self.faults:
            self.faults.remove(part)
            raise RuntimeError(f"broken {part}")

    def now(self):
        self.fail_if_told("clock")
        return self.time / 1000

    def steady(self):
        return self.time / 1000

    def call_later(self, delay, callback):
        timer = SimpleNamespace(due=self.uptime + math.ceil(round(delay * 1000) / GRAIN) * GRAIN, callback=callback)
        timer.cancel = lambda: setattr(self, "timers", [other for other in self.timers if other is not timer])
        self.timers.append(timer)
        return timer

    def connect(self, listener):
        self.fail_if_told("connect")
        self.listener = listener
        self.events.append(["connect"])

        def send(frame):
            self.fail_if_told("send")
            self.events.append(["frame", frame.decode()])

        def close():
            self.listener = None
            self.events.append(["disconnect"])

        return SimpleNamespace(send=send, close=close)

    async def wait_closed(self):
        pass

    def open(self, peer):
        number = len(self.peers)
        self.peers.append(peer)

        def send(message):
            self.fail_if_told("server")
            self.events.append(["server", number, message])

        def close():
            self.peers[number] = None
            self.events.append(["hangup", number])

        return SimpleNamespace(send=send, close=close)

    async def target(self, name, arguments, *, fresh):
        self.fail_if_told("lookup")
        if name not in self.tools:
            raise Failure("no_tool", f"There is no {name}.")
        seal = self.tools[name].get("seal")

        async def check():
            return Inspection(preview=Preview("", "", "", "", (), seal))

        return Target(self.tools[name], arguments, check=seal and check)

    def spawn(self, name, work):
        async def run():
            try:
                result = await work
                self.events.append(["done", name, getattr(result, "token", result)])
            except (ConnectionError, ValueError):
                self.events.append(["failed", name])

        self.tasks.add(asyncio.create_task(run()))

    async def load(self):
        saved = None
        if self.session:
            await self.session.__aexit__()
            await settle()
            saved = json.loads(json.dumps(self.session.snapshot()))
        self.session = Session(lambda share: self, relay="http://127.0.0.1", saved=saved, clock=self, transport=self)
        await self.session.__aenter__()

    async def wait(self, milliseconds):
        end = self.uptime + milliseconds
        while (timer := min(self.timers, key=lambda timer: timer.due, default=None)) and timer.due <= end:
            timer.cancel()
            self.time, self.uptime = self.time + timer.due - self.uptime, timer.due
            timer.callback()
            await settle()
        self.time, self.uptime = self.time + end - self.uptime, end

    async def run(self, command, *arguments):
        session = self.session
        share = session and next((share for share in session.shares if share.token in arguments), None)
        match [command, *arguments]:
            case ["load"]:
                await self.load()
            case ["wait", milliseconds]:
                await self.wait(milliseconds)
            case ["sleep", milliseconds]:
                self.time += milliseconds
            case ["opened"]:
                self.listener.opened()
            case ["closed"]:
                self.listener.closed("broke")
            case ["frame", frame]:
                self.listener.received(frame.encode())
            case ["tools", tools]:
                self.tools = tools
            case ["deliver", number, message, related] if self.peers[number]:
                self.peers[number].deliver(message, related)
            case ["break", part]:
                self.faults.add(part)
            case ["share", access, seconds]:
                self.spawn("share", session.share(access=access, expires_in=seconds))
            case ["extend", _, seconds]:
                self.spawn("extend", share.extend(seconds))
            case ["revoke", _]:
                self.spawn("revoke", share.revoke())
            case ["code", _]:
                self.spawn("code", share.code())
            case ["answer", number, answer]:
                session.questions[number].answer(answer)
            case ["tamper", number]:
                session.questions[number].arguments["tampered"] = True
            case ["pause", paused]:
                session.paused = paused
            case ["stop"]:
                session.stop()
            case ["wake"]:
                session.wake()
        await settle()

    def report(self):
        session, events, self.events = self.session, self.events, []
        return {
            "events": events,
            "state": session.state,
            "problem": session.problem,
            "shares": [share.token for share in session.shares],
            "memories": [list(share["channels"]) for share in session.snapshot()["shares"]],
            "questions": [
                [question.check] if isinstance(question, Pairing) else [question.tool, question.arguments]
                for question in session.questions
            ],
            "activity": [[entry.name, entry.outcome, entry.fate] for entry in session.activity],
            "working": session.working,
        }


async def main():
    random.random = lambda: 0.5
    logger, world = logging.getLogger("pagewire"), None
    for line in sys.stdin:
        command = json.loads(line)
        if command == ["begin"]:
            for task in world.tasks if world else ():
                task.cancel()
            await settle()
            ids = (
                base64.urlsafe_b64encode(number.to_bytes(16, "little")).decode()[:22] for number in itertools.count(1)
            )
            secrets.token_urlsafe = lambda size, ids=ids: next(ids)
            world, command = World(), ["load"]
            logger.handlers = [world]
        await world.run(*command)
        print(json.dumps(world.report()), flush=True)


asyncio.run(main())
