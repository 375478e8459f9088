"""Mutates sound inputs and feeds them to the parsers, keeping each input that reaches new code.

A finding is any exception but a parser's own refusal, an answer that breaks the parser's promise, or a slow input.
"""

import argparse
import contextlib
import json
import random
import sys
import time
import traceback
from pathlib import Path

import pagewire.wire
import relay_lambda
from tests.faults.targets import TARGETS

SLOW = 2
"""Seconds of CPU, under tracing, for an input of at most `LONGEST` bytes."""
LONGEST = 40_000

_WATCHED = tuple(str(Path(package.__file__).parent) for package in (relay_lambda, pagewire.wire))
_VALUES = [
    *(b"null", b"true", b"-1", b"0", b"1.5", b"1e999", b"NaN", b"9007199254740992", b"9" * 400, b"9" * 5000),
    *(b'""', b'"\\ud800"', b'"\\u0000"', '"²٣出"'.encode(), b'"' + b"a" * 3000 + b'"', b"[]", b"{}", b"[[1]]"),
    *(b'{"a":{}}', b"[" * 900 + b"]" * 900),
]
_PIECES = [
    *_VALUES,
    *(bytes([byte]) for byte in b'\n\r\0\xff\xb2 ./=:,"\\{}[]%?'),
    b"\xef\xbb\xbf",
    b"=?base64?",
    b"?=",
]


def mutate(dice, data, corpus):
    at = dice.randrange(len(data) + 1)
    end = min(len(data), at + dice.choice((0, 1, 1, 2, 8, 64)))
    kind = dice.randrange(8)
    if kind < 3 and (colon := data.find(b'":', at)) >= 0:
        # Swapping a whole value keeps the JSON sound, and so gets past the first check.
        with contextlib.suppress(ValueError, RecursionError):
            end = colon + 2 + json.JSONDecoder().raw_decode(data[colon + 2 :].decode("latin-1"))[1]
            return data[: colon + 2] + dice.choice(_VALUES) + data[end:]
    other = dice.choice(corpus)
    start = dice.randrange(len(other) + 1)
    options = (b"", dice.randbytes(1), dice.choice(_PIECES), other[start : start + 80], data[at:end] * 50)
    return (data[:at] + dice.choice(options) + data[end:])[:LONGEST]


def fuzz(name, *, seed, seconds=float("inf"), inputs=float("inf")):
    """Returns how many inputs ran, how many branches they reached, and an input for each distinct finding."""
    seeds, check = TARGETS[name]()
    dice, corpus, branches, findings = random.Random(seed), list(seeds), set(), {}
    previous = None

    def step(frame, event, _):
        nonlocal previous
        branches.add((frame.f_code, previous, previous := frame.f_lineno))
        return step

    def enter(frame, event, _):
        return step if frame.f_code.co_filename.startswith(_WATCHED) else None

    ran, give_up, tracer = 0, time.monotonic() + seconds, sys.gettrace()
    while ran < inputs and time.monotonic() < give_up:
        data = corpus[ran] if ran < len(seeds) else dice.choice(corpus)
        for _ in range(0 if ran < len(seeds) else dice.choice((1, 1, 2, 4))):
            data = mutate(dice, data, corpus)
        ran, known, began, previous = ran + 1, len(branches), time.thread_time(), None
        sys.settrace(enter)
        try:
            check(data)
        except Exception as finding:
            place = traceback.extract_tb(finding.__traceback__)[-1]
            findings.setdefault(f"{type(finding).__name__} at {Path(place.filename).name}:{place.lineno}", data)
        finally:
            sys.settrace(tracer)
        if time.thread_time() > began + SLOW:
            findings.setdefault("slow", data)
        if len(branches) > known and len(data) < 4000:
            corpus.append(data)
    return ran, len(branches), findings


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"any of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=600, help="for each target (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    found = False
    for name in arguments.targets or TARGETS:
        ran, branches, findings = fuzz(name, seed=arguments.seed, seconds=arguments.seconds)
        print(f"{name}: {ran:,} inputs, {branches} branches, {len(findings)} findings", flush=True)
        for place, data in findings.items():
            print(f"  {place}: {data!r}", flush=True)
        found |= bool(findings)
    return found


if __name__ == "__main__":
    sys.exit(main())
