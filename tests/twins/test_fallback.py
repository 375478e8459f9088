"""How a link chooses between a socket and plain HTTPS, in both languages."""

import json
import random
import subprocess
from pathlib import Path
from types import SimpleNamespace

from pagewire.fallback import FallbackTransport
from pagewire.timeouts import Timeouts

PING = 'send socket {"t":"ping"}'


class Choice:
    """The clock, both transports and the link. Like the link, it closes a connection that has failed."""

    def __init__(self):
        self.time, self.timers, self.live, self.events, self.connection = 0, {}, {}, [], None
        self.transport = FallbackTransport(self._fake("socket"), self._fake("https"), self, Timeouts())

    def call_later(self, delay, callback):
        self.timers[key := object()] = (self.time + delay, callback)
        return SimpleNamespace(cancel=lambda: self.timers.pop(key, None))

    def _fake(self, name):
        def close():
            del self.live[name]
            self.events.append(f"close {name}")

        def send(frame):
            self.events.append(f"send {name} {frame.decode().strip()}")

        def connect(listener):
            assert name not in self.live
            self.live[name] = listener
            self.events.append(f"connect {name}")
            return SimpleNamespace(send=send, close=close)

        return SimpleNamespace(name=name, connect=connect)

    def opened(self):
        self.events.append(f"opened {self.transport.name}")

    def received(self, frame):
        self.events.append(f"received {frame.decode()}")

    def closed(self, problem, *, final=False):
        self.events.append(f"closed {problem}{' for good' * final}")
        self.connection.close()
        self.connection = None

    def do(self, command, argument=None):
        self.events, listener = [], self.live.get(argument)
        match command:
            case "dial":
                if self.connection:
                    self.connection.close()
                self.connection = self.transport.connect(self)
            case "send" if self.connection:
                self.connection.send(b"frame")
            case "open" if listener:
                listener.opened()
            case "frame" if listener:
                listener.received(argument.encode())
            case "fail" | "refuse" if listener:
                listener.closed(argument, final=command == "refuse")
            case "wait":
                for _ in range(int(argument * 2)):
                    self.time += 0.5
                    for key, (due, callback) in list(self.timers.items()):
                        if due <= self.time and self.timers.pop(key, None):
                            callback()
        return self.events


def run(*stories):
    """What each step of each story brings about. It fails where the two languages differ."""
    page = subprocess.check_output(
        ["node", Path(__file__).with_name("page_fallback.ts")], input=json.dumps(stories), text=True
    )
    python = [[choice.do(*step) for step in story] for story in stories for choice in [Choice()]]
    assert json.loads(page) == python
    return python


def expect(*story):
    assert run([step for step, _ in story]) == [[events for _, events in story]]


def test_a_socket_that_works_is_all_that_is_tried():
    expect(
        (["dial"], ["connect socket"]),
        (["open", "socket"], ["opened socket"]),
        (["frame", "socket"], ["received socket"]),
        (["wait", 100], []),
        (["fail", "socket"], ["close socket", "closed socket"]),
    )


def test_a_socket_that_opens_and_brings_nothing_is_passed_over_after_two_seconds():
    expect(
        (["dial"], ["connect socket"]),
        (["open", "socket"], ["opened socket"]),
        (["wait", 1.5], []),
        (["wait", 0.5], ["connect https"]),
        (["open", "https"], ["opened https"]),
        (["send"], ["send https frame"]),
    )


def test_https_serves_until_a_later_socket_has_answered():
    expect(
        (["dial"], ["connect socket"]),
        (["fail", "socket"], ["close socket", "connect https"]),
        (["open", "https"], ["opened https"]),
        (["wait", 4], ["connect socket"]),
        (["open", "socket"], [PING]),
        (["send"], ["send https frame"]),
        (["wait", 8], ["close socket", "connect socket"]),
        (["open", "socket"], [PING]),
        (["frame", "socket"], ["close https", "opened socket", "received socket"]),
        (["send"], ["send socket frame"]),
        (["wait", 100], []),
    )


def test_when_neither_opens_the_problem_is_the_sockets():
    expect(
        (["dial"], ["connect socket"]),
        (["fail", "socket"], ["close socket", "connect https"]),
        (["fail", "https"], ["close https", "closed socket"]),
        (["wait", 100], []),
    )


def test_both_languages_choose_alike_whatever_happens():
    dice = random.Random(1)
    steps = [[command, name] for command in ("open", "open", "frame", "fail") for name in ("socket", "https")]
    steps += [["dial"], ["send"], ["refuse", "socket"], ["wait", 0.5], ["wait", 2], ["wait", 70]]
    stories = run(*([["dial"], *dice.choices(steps, k=25)] for _ in range(300)))
    seen = {event for story in stories for events in story for event in events}
    assert {PING, "closed https", "closed socket for good", "send https frame"} <= seen
