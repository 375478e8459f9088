"""Both ends' wire code behind one call: `end(operation, *arguments)`."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from pagewire.gate.params import check_headers
from pagewire.wire import access, failures, frames, headers, tokens
from pagewire.wire.exchanges import Exchanges
from pagewire.wire.seen import Seen


def play(steps):
    heard, running, now = [], {}, 1

    def serve(exchange, body):
        heard.append(f"serve {exchange.x} {body.decode()}")
        running[exchange.x] = exchange

    clock = SimpleNamespace(now=lambda: now, steady=lambda: now)
    app = Exchanges("L", lambda frame: heard.append(frame.decode()), serve, clock, lambda: now + 5000)
    for step, first, *rest in steps:
        text = "".join(rest).encode()
        if step == "frame":
            app.receive(headers.read(headers.TO_APP, {"load": "L", "to": "A", **first}), text)
        elif step == "wait":
            now += first
            app.sweep()
        elif step == "end share":
            app.withdraw(lambda token, ended=first: token != ended)
        elif step == "start" and first in running:
            running[first].lease.when(lambda x=first: heard.append(f"start {x}"))
        elif step == "emit" and first in running:
            running[first].emit(text)
        elif first in running:
            running[first].finish("ok", text)
    return heard


def seen(added, asked):
    numbers = Seen()
    for number in added:
        numbers.add(number)
    return [number for number in asked if number in numbers]


def failure(code, reason, fate, request):
    response = failures.Failure(code, reason, fate, advice="Try later.").response(request | {"id": 1}, modern=True)
    return {key: response[key] for key in ("result", "error") if key in response}


def headers_match(schema, arguments, given):
    try:
        check_headers(schema, arguments, given)
    except failures.Failure:
        return False
    return True


OPERATIONS = {
    "headersMatch": headers_match,
    "asAppError": failures.as_app_error,
    "failure": failure,
    "fateOf": failures.fate_of,
    "digest": tokens.digest,
    "fingerprint": access.fingerprint,
    "pack": lambda header, payload: frames.pack(header, payload.encode()).decode(),
    "play": play,
    "seen": seen,
    "sessionId": tokens.session_id,
    "verdict": access.verdict,
    "reads": lambda: sorted(access.READS),
    "split": lambda lead, unit, times: [len(chunk) for chunk in frames.split(("a" * lead + unit * times).encode())],
}


@pytest.fixture(scope="session")
def python():
    return lambda operation, *arguments: OPERATIONS[operation](*arguments)


@pytest.fixture(scope="session")
def page():
    script = Path(__file__).with_name("page_end.ts")
    with subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def run(*call):
            print(json.dumps(call), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield run


@pytest.fixture(scope="session", params=["python", "page"])
def end(request):
    return request.getfixturevalue(request.param)
