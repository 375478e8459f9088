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


def test_a_large_reply_waits_for_acknowledgements(end):
    steps = [request(0), ["finish", "s.0", "a" * MAX_CHUNK * 50]]
    assert len(end("play", steps)) == 1 + WINDOW
    assert len(end("play", [*steps, ["frame", {"t": "ack", "x": "s.0", "n": 8}]])) == 1 + WINDOW + 8


def test_only_the_newest_thousand_replies_are_kept(end):
    calls = [step for number in range(1001) for step in (request(number), ["finish", f"s.{number}", "r"])]
    heard = end("play", [*calls, request(0), request(1)])
    assert '"why":"lost"' in heard[-3]
    assert heard[-1].endswith('"end":"ok"}\nr')
