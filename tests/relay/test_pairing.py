"""Six-character codes, from the relay's side."""

import asyncio
import json

import pytest

from pagewire.wire.jsonrpc import dumps
from relay_lambda.codes import ALPHABET, MAX_GUESSES, new_code, normalise
from tests.apps.kinds import python_app
from tests.relay.puppet import Puppet
from tests.support.host import eventually
from tests.support.processes import command


def lines(response):
    return [json.loads(line) for line in response.text.splitlines() if line]


def redeem(http, relay, code, source=None):
    headers = {"x-forwarded-for": source} if source else {}
    return asyncio.create_task(http.post(f"{relay.url}/pair", json={"code": code}, headers=headers))


async def confirm(app):
    request = await app.request()
    await app.say(request, "res", dumps({"token": app.token}), i=0, end="ok")
    return request["envelope"]


@pytest.mark.parametrize(
    "typed",
    [
        "7G01VX",
        " 7g0-1vx\n",
        "7GO IUX",
        "7go–lvx",
        "７Ｇ０－１ｖｘ",
        "7G〇\u30001VX。",
        "7G0ー1VX",
        "\ufeff7G0\u200b1VХ",
        '"7G0_1VX"',
    ],
)
def test_a_code_is_read_as_it_was_meant(typed):
    assert normalise(typed) == "7G01VX"


@pytest.mark.parametrize("typed", ["", "7G01V", "7G01VXX", "7G01V好", "7G01VX" + " " * 200])
def test_anything_else_is_no_code(typed):
    assert normalise(typed) is None


def test_codes_use_the_whole_alphabet_and_read_as_themselves():
    codes = [new_code() for _ in range(500)]
    assert set("".join(codes)) == set(ALPHABET)
    assert list(map(normalise, codes)) == codes


async def test_of_many_who_race_for_a_code_one_wins_and_both_screens_show_one_number(http, own_relay, start):
    relay = await own_relay()
    app = await start(Puppet(relay.url))
    code = await app.code()
    racers = [redeem(http, relay, code.lower()) for _ in range(8)]
    asked = await confirm(app)
    winner, *losers = sorted(await asyncio.gather(*racers), key=lambda response: response.status_code)
    assert lines(winner) == [{"check": asked["check"]}, {"url": app.url}]
    assert [response.status_code for response in losers] == [404] * 7
    assert (asked["share"], asked["source"]) == (app.digest, "127.0.0.1")


async def test_a_refusal_yields_nothing_and_uses_the_code_up(http, usual, puppet):
    code = await puppet.code()
    sent = redeem(http, usual, code)
    await puppet.say(await puppet.request(), "res", i=0, end="denied")
    assert lines(await sent)[-1]["why"] == "denied"
    assert (await redeem(http, usual, code)).status_code == 404


async def test_a_redeemer_who_leaves_takes_the_question_away(http, usual, puppet):
    sent = redeem(http, usual, await puppet.code())
    request = await puppet.request()
    sent.cancel()
    assert (await puppet.expect("cancel"))[0]["x"] == request["x"]


async def test_no_code_is_made_for_an_unknown_share(puppet):
    await puppet.send({"t": "code", "id": "7", "resume": puppet.row["resume"], "share": "a" * 22})
    error, _ = await puppet.expect("error")
    assert (error["why"], error["id"]) == ("refused", "7")


async def test_wrong_guesses_shut_out_their_source_alone(http, own_relay, start):
    relay = await own_relay(proxies=["127.0.0.1"], timeouts={"guess": 10**9})
    app = await start(Puppet(relay.url))
    code = await app.code()
    # One customer's IPv6 addresses, each behind a claim that the proxy did not make.
    guesses = [redeem(http, relay, "000000", f"192.0.2.{n}, 2001:db8::{n + 1}") for n in range(MAX_GUESSES + 5)]
    statuses = sorted(response.status_code for response in await asyncio.gather(*guesses))
    assert statuses == [404] * MAX_GUESSES + [429] * 5
    assert (await redeem(http, relay, code, "2001:db8::ff")).status_code == 429

    sent = redeem(http, relay, code, "198.51.100.1")
    assert (await confirm(app))["source"] == "198.51.100.1"
    assert lines(await sent)[-1] == {"url": app.url}


async def test_right_codes_and_slips_of_the_hand_are_not_counted(http, own_relay, start):
    relay = await own_relay()
    app = await start(Puppet(relay.url))
    for _ in range(MAX_GUESSES + 1):
        assert "6 letters" in (await redeem(http, relay, "ABC")).json()["error"]
        sent = redeem(http, relay, await app.code(), "a claim that no proxy made")
        assert (await confirm(app))["source"] == "127.0.0.1"
        assert (await sent).status_code == 200


@pytest.mark.parametrize(("body", "status"), [(b"", 400), (b"[]", 400), (b'{"code": 1}', 400), (b" " * 3000, 413)])
async def test_a_malformed_request_gets_an_error_to_show(http, usual, body, status):
    response = await http.post(f"{usual.url}/pair", content=body)
    assert (response.status_code, response.json()["why"]) == (status, "code")


async def test_the_command_prints_the_check_number_and_then_only_the_url(usual, start):
    app = await start(python_app(usual.url))
    share = await app.session.share()
    code = await share.code()
    arguments = ("pair", code[:3].lower(), code[3:], "--relay", f"127.0.0.1:{usual.port}/pair")
    async with command(*arguments, stderr=asyncio.subprocess.PIPE) as process:
        [question] = await eventually(lambda: app.session.questions)
        assert (await process.stderr.readline()).decode() == f"Check number: {question.check}\n"
        question.answer("once")
        assert ((await process.stdout.read()).decode(), await process.wait()) == (f"{share.url}\n", 0)
    async with command(*arguments, stderr=asyncio.subprocess.PIPE) as process:
        assert b"wrong, used or expired" in await process.stderr.read()
        assert await process.wait() == 1
