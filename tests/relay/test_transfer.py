"""The front's end of an exchange against the app's, with no socket and no clock."""

from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from pagewire.wire.exchanges import Exchanges
from pagewire.wire.frames import unpack
from pagewire.wire.headers import TO_APP, read
from pagewire.wire.window import Window
from relay_lambda.front.probes import ProbeSchedule
from relay_lambda.front.transfer import Transfer
from relay_lambda.headers import read_inbound
from relay_lambda.settings import RelayTimeouts

now = float
SIZES = st.sampled_from([0, 1, 14_000, 14_001, 600_000])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.randoms(use_true_random=True), SIZES, st.lists(SIZES, min_size=1, max_size=3))
def test_a_request_runs_once_and_its_reply_is_whole_over_a_path_that_loses_repeats_and_reorders(dice, size, sizes):
    body, replies = "é".encode() * size, [f"{number}{'é' * size}".encode() for number, size in enumerate(sizes)]
    path, served, heard = [], [], []

    def serve(exchange, request):
        served.append(request)
        for message in replies[:-1]:
            exchange.emit(message)
        exchange.finish("ok", replies[-1])

    app, transfer = (
        Exchanges("load", path.append, serve, SimpleNamespace(now=now, steady=now), now),
        Transfer("a.0", "load", b'{"kind":"modern","ttl":1000}\n' + body, [], Window(now), lambda: None),
    )
    for _ in range(20_000):
        frames = [header.pack(payload) for header, payload in transfer.due()]
        results = dice.choices(["sent", "unsure", "refused", "gone"], [7, 1, 1, 1], k=len(frames))
        transfer.posted(results)
        path += [frame for frame, result in zip(frames, results, strict=True) if result in ("sent", "unsure")]
        if not path:
            transfer.probe()
            continue
        header, payload = unpack(path.pop(dice.randrange(len(path))))
        for _ in range(dice.choice([0, 1, 1, 1, 2])):
            if header["t"] in ("req", "ack"):
                app.receive(read(TO_APP, header), payload)
            elif not transfer.ending:
                heard += transfer.receive(read_inbound(header), payload)
        assert transfer.may_have_run or not served
        if transfer.ending:
            break

    assert served == [body]
    assert [*heard, transfer.ending.message] == replies


def probes_until_exhausted(probes):
    times = []
    while not probes.exhausted(now := probes.probe_at):
        probes.probed(now)
        times.append(now)
    return times, now


def test_silence_is_probed_less_and_less_and_given_up_on_at_30_seconds():
    times, end = probes_until_exhausted(ProbeSchedule(RelayTimeouts(), 0, stream=False))
    assert (times[:5], end) == ([1, 2, 4, 7, 10], 30)


def test_a_front_that_was_frozen_asks_before_it_gives_up():
    probes = ProbeSchedule(RelayTimeouts(), 0, stream=False)
    probes.probe_at = 500
    assert len(probes_until_exhausted(probes)[0]) == 3


def test_an_app_at_work_is_asked_every_four_seconds_and_a_stream_every_fifteen():
    for stream, interval in ((False, 4), (True, 15)):
        probes = ProbeSchedule(RelayTimeouts(), 0, stream=stream)
        for _ in range(10):
            probes.probed(now := probes.probe_at)
            probes.heard(now, progress=False, settled=True)
        assert probes.probe_at - now == interval
