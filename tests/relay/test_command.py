"""`pagewire relay` and its settings."""

import asyncio
import json
import os
import sys

import pytest

from pagewire_cli.main import main
from pagewire_cli.relay_secrets import load_secrets
from relay_lambda.local.relay import listen
from relay_lambda.settings import BadSetting, Clocks
from tests.relay.puppet import Puppet
from tests.support.processes import command, printed


async def test_a_team_relay_keeps_its_key_and_prints_it_to_no_log(http, tmp_path):
    saved = load_secrets(tmp_path / "relay.json")
    team = ("--public-url", "https://relay.example/tools/", "--origin", "https://app.example")
    # The relay must not look at the person's AWS set-up, however broken.
    variables = os.environ | {"PAGEWIRE_HOME": str(tmp_path), "AWS_PROFILE": "missing"}
    async with command("relay", "--port", "0", *team, env=variables) as process:
        assert await printed(process, "Relay") == "https://relay.example/tools"
        local = f"http://{await printed(process, 'Listening')}"
        assert saved.keys[0] not in await printed(process, "Join key")
        health = await http.get(f"{local}/health", headers={"host": "relay.example", "origin": "http://localhost"})
        assert (health.json()["socket"], health.json()["originAllowed"]) == ("wss://relay.example/tools/socket", False)
        async with Puppet(local, origin="https://app.example") as app:
            assert app.greeting["why"] == "key"
            assert (await app.hello(key=saved.keys[0]))["t"] == "welcome"
            stream = asyncio.create_task(http.get(f"{local}/{app.token}/sse"))
            await app.say(await app.request(), "res", i=0)
            await app.hello()
            process.terminate()
            assert f"data: /tools/{app.token}/messages?" in (await stream).text
        assert await process.wait() == 0


def test_secrets_are_private_and_a_key_outlives_one_rotation(tmp_path):
    path = tmp_path / "relay.json"
    first = load_secrets(path)
    assert (load_secrets(path), path.stat().st_mode & 0o777) == (first, 0o600)
    second = load_secrets(path, rotate=True)
    assert (second.keys[1:], second.signing == first.signing) == (first.keys, False)
    assert first.keys[0] not in load_secrets(path, rotate=True).keys


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 2}), "format 2")]
)
def test_secrets_that_cannot_be_read_are_left_alone(tmp_path, content, cause):
    path = tmp_path / "relay.json"
    path.write_text(content)
    with pytest.raises(BadSetting, match=cause):
        load_secrets(path, rotate=True)
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--public-url https://relay.example", "--origin"),
        ("--public-url relay.example --origin https://a.example", "https://relay.example.com"),
        ("--origin a.example", "is not an origin"),
        ("--clock away=0", "more than 0"),
        ("--clock away=nan", "more than 0"),
        ("--clock away", "away=SECONDS"),
        ("--clock patience=1", "no clock"),
        ("--trusted-proxy nginx", "trusted proxy"),
        ("--rotate-keys", "--public-url"),
        ("--port 70000", "65535"),
        ("", "--port"),
    ],
)
async def test_a_mistake_is_named_without_a_traceback(monkeypatch, capsys, arguments, cause):
    def run():
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    with listen("127.0.0.1", 0) as taken:
        monkeypatch.setattr(sys, "argv", ["pagewire", "relay", f"--port={taken.getsockname()[1]}", *arguments.split()])
        assert await asyncio.to_thread(run)
    assert cause in capsys.readouterr().err


def test_one_factor_scales_every_clock_that_is_not_named():
    clocks = Clocks().changed(["away=7", "scale=0.5"])
    assert (clocks.away, clocks.call, clocks.idle) == (7, 300, 0)
