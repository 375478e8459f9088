"""`pagewire relay` and its settings."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from pagewire.web_server import listen
from pagewire_cli.main import main
from pagewire_cli.relay_secrets import load_secrets
from relay_lambda.settings import BadSetting, RelayTimeouts
from tests.relay.puppet import Puppet, failed, modern, said
from tests.support.processes import command, printed, relay_process


async def test_a_team_relay_keeps_its_key_and_prints_it_to_no_log(http, tmp_path):
    saved = load_secrets(tmp_path / "relay.json")
    team = ("--public-url", "https://relay.example/tools/", "--origin", "https://app.example")
    # The relay must not look at the person's AWS set-up, however broken.
    variables = os.environ | {"PAGEWIRE_HOME": str(tmp_path), "AWS_PROFILE": "missing"}
    async with command("relay", "--port", "0", *team, env=variables) as process:
        assert await printed(process, "Relay") == "https://relay.example/tools"
        assert 'data-key="JOIN_KEY"' in await printed(process, "Script")
        assert "replace JOIN_KEY" in await printed(process, "In the tag")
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


async def test_after_a_crash_a_host_hears_that_the_app_is_away_until_it_is_back(http, tmp_path):
    options = {"env": os.environ | {"PAGEWIRE_HOME": str(tmp_path)}}
    async with command("relay", "--port", "0", "--key", "the-join-key", **options) as process:
        url = await printed(process, "Relay")
        async with Puppet(url, key="the-join-key") as app:
            code = await app.code()
            process.kill()
    kept = b"".join(file.read_bytes() for file in (tmp_path / "relays").iterdir()).decode("latin-1")
    assert app.digest in kept
    assert [secret for secret in (app.token[22:], app.row["resume"], "the-join-key", code) if secret in kept] == []

    async with relay_process("--clock", "probe=0.05,away=0.3", port=urlsplit(url).port, **options):
        assert failed(await http.post(app.url, **modern())) == ("away", "not_run")
        async with app:
            sent = asyncio.create_task(http.post(app.url, **modern()))
            await app.answer(await app.request())
            assert said(await sent) == "done"


async def test_two_relays_with_one_folder_keep_their_apps_apart(http, own_relay, start, tmp_path):
    first = await own_relay(folder=tmp_path)
    app = await start(Puppet(first.url))
    second = await own_relay(folder=tmp_path)
    assert (await http.post(app.url.replace(first.url, second.url), **modern())).status_code == 404
    sent = asyncio.create_task(http.post(app.url, **modern()))
    await app.answer(await app.request())
    assert said(await sent) == "done"


def test_the_command_loads_nothing_heavy():
    program = "import sys, pagewire_cli.relay; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert loaded & {"sqlite3", "moto", "boto3", "botocore", "aws_lambda_powertools", "mcp", "flet"} == {"sqlite3"}


def test_the_secrets_of_the_first_release_are_read(tmp_path):
    path = Path(shutil.copy(Path(__file__).parent / "released/relay.json", tmp_path))
    written = json.loads(path.read_text())
    saved = load_secrets(path)
    assert (saved.keys, saved.signing) == (written["keys"], written["signing"])


def test_relays_that_start_together_agree_on_their_secrets(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        made = list(threads.map(load_secrets, [tmp_path / "relay.json"] * 8))
    assert made == [load_secrets(tmp_path / "relay.json")] * 8


def test_secrets_are_private_and_a_key_outlives_one_rotation(tmp_path):
    path = tmp_path / "relay.json"
    first = load_secrets(path)
    assert (load_secrets(path), path.stat().st_mode & 0o777) == (first, 0o600)
    second = load_secrets(path, rotate=True)
    assert (second.keys[1:], second.signing == first.signing) == (first.keys, False)
    assert first.keys[0] not in load_secrets(path, rotate=True).keys


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 2}), "format 2.*update Pagewire")],
)
def test_secrets_that_cannot_be_read_are_left_alone(tmp_path, content, cause):
    path = tmp_path / "relay.json"
    path.write_text(content)
    with pytest.raises(BadSetting, match=cause):
        load_secrets(path, rotate=True)
    assert path.read_text() == content


def run():
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code


async def test_a_store_that_cannot_be_opened_is_named_without_a_traceback(monkeypatch, capsys, tmp_path):
    (tmp_path / "relays").write_text("a file")
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["pagewire", "relay", "--port=0"])
    assert await asyncio.to_thread(run) == 1
    assert capsys.readouterr().err.startswith(f"pagewire relay: {tmp_path}/relays/127.0.0.1-")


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
    with listen("127.0.0.1", 0) as taken:
        monkeypatch.setattr(sys, "argv", ["pagewire", "relay", f"--port={taken.getsockname()[1]}", *arguments.split()])
        assert await asyncio.to_thread(run)
    assert cause in capsys.readouterr().err


def test_one_factor_scales_every_clock_that_is_not_named():
    timeouts = RelayTimeouts().changed(["away=7", "scale=0.5"])
    assert (timeouts.away, timeouts.call, timeouts.idle) == (7, 300, 0)
