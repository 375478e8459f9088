import json
from collections import Counter

from pagewire.wire.limits import MAX_CHUNK, WINDOW

ENVELOPE = '{"kind":"modern","ttl":600000}\n'


def request(number, chunks=1):
    return ["frame", {"t": "req", "x": f"s.{number}", "i": 0, "of": chunks}, ENVELOPE]


def test_the_exchange_past_a_thousand_is_refused_and_never_runs_later(end):
    heard = end("play", [*map(request, range(1001)), ["finish", "s.0", ""], request(1000)])
    assert sum(line.startswith("serve") for line in heard) == 1000
    assert '"why":"busy"' in heard[-3]
    assert '"why":"lost"' in heard[-1]


def test_large_requests_under_way_are_bounded_and_small_ones_still_run(end):
    heard = end("play", [*(request(number, 150) for number in range(20)), request(20)])
    assert Counter('"busy"' in line for line in heard) == {True: 5, False: 1}
    assert heard[-1] == "serve s.20 "


def sent(heard):
    """The numbers of the reply chunks, and the last mark."""
    headers = [json.loads(line.partition("\n")[0]) for line in heard if line.startswith("{")]
    return [header["i"] for header in headers if header["t"] == "res"], headers[-1].get("mark")


def ack(n, **fields):
    return ["frame", {"t": "ack", "x": "s.0", "n": n, **fields}]


LARGE = [request(0), ["finish", "s.0", "a" * MAX_CHUNK * 50]]


def test_a_large_reply_waits_for_the_socket_window_and_a_small_one_does_not(end):
    assert sent(end("play", LARGE))[0] == [0, 1, 2, 3]
    assert end("play", [*LARGE, request(1), ["finish", "s.1", "r"]])[-1].endswith('"end":"ok"}\nr')


def test_a_front_that_echoes_nothing_gets_a_whole_window_of_chunks(end):
    assert sent(end("play", [*LARGE, ack(4)]))[0] == list(range(4 + WINDOW))


def test_only_the_chunks_that_were_lost_before_the_echoed_mark_are_sent_again(end):
    steps = [request(0), *[["emit", "s.0", "a"]] * 4, ack(0, probe=True, echo=0)]
    first, mark = sent(end("play", steps))
    report = ack(1, echo=mark, have=[2])
    assert (first, sent(end("play", [*steps, ["emit", "s.0", "a"], report, report]))[0][4:]) == (
        [0, 1, 2, 3],
        [4, 1, 3],
    )


def test_a_cancelled_reply_is_sent_no_further(end):
    heard = end("play", [*LARGE, ["frame", {"t": "cancel", "x": "s.0"}], ack(4, echo=0)])
    assert (sent(heard)[0], '"why":"lost"' in heard[-1]) == ([0, 1, 2, 3], True)


def test_only_the_newest_thousand_replies_are_kept(end):
    calls = [step for number in range(1001) for step in (request(number), ["finish", f"s.{number}", "r"])]
    heard = end("play", [*calls, request(0), request(1)])
    assert '"why":"lost"' in heard[-3]
    assert heard[-1].endswith('"end":"ok"}\nr')
