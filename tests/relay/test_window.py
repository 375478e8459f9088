"""The front's end of many exchanges against the app's, over a modelled link on fake time."""

import heapq
import itertools
import random
from types import SimpleNamespace

import pytest

from pagewire.wire.exchanges import Exchanges
from pagewire.wire.frames import unpack
from pagewire.wire.headers import TO_APP, read
from pagewire.wire.window import Window
from relay_lambda.front.probes import ProbeSchedule
from relay_lambda.front.transfer import Transfer
from relay_lambda.headers import read_inbound
from relay_lambda.settings import RelayTimeouts


class Network:
    """A queue each way. Past the queue, as behind API Gateway, a frame may be late by `jitter` or lost."""

    def __init__(self, delay=0.15, rate=200_000, stalls=(), jitter=0, loss=0):
        self.delay, self.rate, self.stalls, self.jitter, self.loss = delay, rate, stalls, jitter, loss
        self.now, self.carried, self.calls = 0, 0, {}
        self._events, self._order, self._free, self._dice = [], itertools.count(), {}, random.Random(1)
        self.window = Window(self.clock)
        clock = SimpleNamespace(now=self.clock, steady=self.clock)
        self.app = Exchanges("load", lambda frame: self.carry(self._to_front, frame), self._serve, clock, self.clock)

    def clock(self):
        return self.now

    def at(self, time, action, *arguments):
        heapq.heappush(self._events, (time, next(self._order), action, arguments))

    def carry(self, deliver, frame):
        start = max(self.now, self._free.get(deliver, 0))
        for begin, length in self.stalls:
            start = begin + length if begin <= start < begin + length else start
        self._free[deliver] = start + len(frame) / self.rate
        self.carried += len(frame)
        if self._dice.random() >= self.loss:
            self.at(self._free[deliver] + self.delay + self._dice.uniform(0, self.jitter), deliver, *unpack(frame))

    def to_app(self, header, payload):
        self.app.receive(read(TO_APP, header), payload)

    def _to_front(self, header, payload):
        self.calls[header["x"]].receive(read_inbound(header), payload)

    def _serve(self, exchange, body):
        exchange.finish("ok", b"r" * int(body.partition(b" ")[0]))

    def call(self, result=100, request=100, at=0):
        call = Call(self, f"front.{len(self.calls)}", result)
        self.calls[call.x] = call
        self.at(at, call.begin, b'{"kind":"modern","ttl":600000}\n%d ' % result + b"q" * request)
        return call

    def run(self):
        while self._events and self.now < 600:
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)


class Call:
    def __init__(self, network, x, result):
        self.network, self.x, self.result, self.took, self.deaf = network, x, result, None, False

    def begin(self, request):
        network = self.network
        self.began, self.probes = network.now, ProbeSchedule(RelayTimeouts(), network.now, stream=False)
        self.transfer = Transfer(
            self.x, "load", request, [], network.window, lambda: network.at(network.now, self.post)
        )
        self.post()

    def post(self):
        network = self.network
        if self.took or self.deaf:
            return
        if network.now >= self.probes.probe_at:
            assert not self.probes.exhausted(network.now)
            self.probes.probed(network.now)
            self.transfer.probe()
        frames = self.transfer.due()
        for header, payload in frames:
            network.carry(network.to_app, header.pack(payload))
        self.transfer.posted(["sent"] * len(frames))
        if self.probes.probe_at != getattr(self, "timer", None):
            self.timer = self.probes.probe_at
            network.at(self.timer, self.post)

    def receive(self, header, payload):
        if self.took or self.deaf:
            return
        before = self.transfer.progress
        self.transfer.receive(header, payload)
        self.probes.heard(self.network.now, progress=self.transfer.progress > before, settled=self.transfer.settled)
        if self.transfer.ending:
            assert self.transfer.ending.message == b"r" * self.result
            self.took = self.network.now - self.began
        self.post()


LOADS = {
    "a 5 MB result": (1, 5_000_000, 0),
    "ten 300 kB results": (10, 300_000, 0),
    "a 3 MB request": (1, 0, 3_000_000),
    "ten 300 kB requests": (10, 0, 300_000),
}
loads = pytest.mark.parametrize(("count", "result", "request_size"), LOADS.values(), ids=LOADS)


@loads
@pytest.mark.parametrize(("delay", "rate"), [(0.15, 200_000), (0.4, 100_000), (0.02, 30_000)])
@pytest.mark.parametrize("stalls", [[], [(0.2, 2)], [(3, 2), (9, 3), (15, 1.2)], [(5, 20)]])
def test_a_slow_link_stays_busy_and_carries_nothing_twice(count, result, request_size, delay, rate, stalls):
    network, size = Network(delay, rate, stalls), count * (result + request_size)
    calls = [network.call(result, request_size) for _ in range(count)]
    network.run()
    assert network.carried <= 1.1 * size
    assert max(call.took for call in calls) <= 1.2 * (size / rate + 2 * delay + sum(length for _, length in stalls))


@loads
def test_small_calls_pass_large_ones(count, result, request_size):
    network = Network(stalls=[(20, 2)])
    for _ in range(count):
        network.call(result, request_size)
    small = [network.call(at=tenths / 10) for tenths in [*range(0, 180, 3), *range(222, 260, 3)]]
    network.run()
    assert max(call.took for call in small) < 1.5


@loads
def test_only_what_was_lost_is_sent_again(count, result, request_size):
    network = Network(jitter=0.1, loss=0.03)
    calls = [network.call(result, request_size) for _ in range(count)]
    network.run()
    assert all(call.took for call in calls)
    assert network.carried <= 1.12 * count * (result + request_size)


def test_a_fast_link_far_away_is_soon_used_in_full():
    network = Network(delay=0.05, rate=50_000_000)
    first, second = network.call(15_000_000), network.call(800_000, at=5)
    network.run()
    assert (first.took < 2.5, second.took < 0.15) == (True, True)


def test_a_front_that_died_does_not_hold_up_the_others():
    network = Network()
    dead, alive = network.call(5_000_000), network.call(2_000_000, at=2)
    network.at(1, setattr, dead, "deaf", True)
    network.run()
    assert alive.took < 13
