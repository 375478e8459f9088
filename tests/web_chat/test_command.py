"""`pagewire chat` as an operator starts it."""

import asyncio
import os

import httpx2
import pytest

import pagewire
from benchmarks.web_chat import MOST_MEMORY, crowd
from scripts.environment import ROOT
from tests.chat.desk import Calendar
from tests.chat.scripted_model import KEY, calls, named, refuses, says
from tests.support.processes import command, printed
from tests.web_chat.rig import token_of
from tests.web_chat.visitor import enter, post, screen

pytestmark = pytest.mark.full

# Python runs a file of this name at its start. uvloop dials without an audit event, so the watch is above it.
WATCH_NETWORK = """
import os, sys, anyio
def note(host, port):
    with open(os.environ["ADDRESSES"], "a") as log:
        print(f"{host}:{port}", file=log)
async def connect(remote_host, remote_port, real=anyio.connect_tcp, **options):
    note(remote_host, remote_port)
    return await real(remote_host, remote_port, **options)
anyio.connect_tcp = connect
sys.addaudithook(lambda event, arguments: note(*arguments[1][:2]) if event == "socket.connect" else None)
"""


async def test_it_dials_only_the_relay_and_the_model_and_writes_no_secret(relay, model, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH_NETWORK)
    (home := tmp_path / "home").mkdir()
    variables = {"PAGEWIRE_MODEL_KEY": KEY, "PYTHONPATH": f"{tmp_path}:{ROOT}", "ADDRESSES": f"{tmp_path}/dialled"}
    variables |= dict.fromkeys(("HOME", "PAGEWIRE_HOME", "TMPDIR"), str(home))
    options = {"env": os.environ | variables, "stderr": asyncio.subprocess.STDOUT, "cwd": home}
    arguments = ("--relay", relay, "--model-url", model.url, "--model", "m", "--port", "0", "--messages", "2")
    model.will(lambda request: calls((named(request, "list_events"), {})), says("A free day"), refuses(401, KEY))
    model.will(says("Another"))
    async with command("chat", *arguments, **options) as chat, pagewire.connect(Calendar().server, relay) as session:
        url, share = await printed(chat, "Chat"), await session.share()
        assert url.startswith("http://127.0.0.1:")
        async with screen(url, key := await enter(url, token_of(share))) as shown:
            await shown.say("Anything private?")
            await shown.see("Copy the reply")
            await shown.say("And then?")
            await shown.see("The model could not answer")
            await shown.say("And now?")
            await shown.see("This share has used all its messages (2)")
            await share.revoke()
            assert (await post(url, "enter", token=token_of(share))).status_code == 403
            chat.terminate()
            await shown.closed()
        output = (await chat.stdout.read()).decode()
        assert await chat.wait() == 0, output
    assert "pagewire relay --chat-url" in output and "status 401: Check $PAGEWIRE_MODEL_KEY" in output
    assert "Model: m at http://127.0.0.1:" in output
    assert not [secret for secret in (KEY, token_of(share), key, "private", "Traceback") if secret in output]
    assert KEY.encode() not in shown.received and token_of(share) not in str(model.requests)
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"
    assert set((tmp_path / "dialled").read_text().split()) == {each.split("/")[2] for each in (relay, model.url)}
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--visitors", "0"], "must be a whole number from 1"),
        (["--host", "127.0.0.1:8000"], "--host takes no port"),
        (["--model-url", "example"], "check --model-url. The address"),
        (["--model-url", "http://me:secret@127.0.0.1/v1"], "no user or password"),
    ],
)
async def test_a_wrong_option_is_named(relay, model, arguments, words):
    usual = ("--relay", relay, "--model-url", model.url, "--model", "m", "--port", "0")
    async with command("chat", *usual, *arguments, stderr=asyncio.subprocess.STDOUT) as chat:
        output = (await chat.stdout.read()).decode()
        assert await chat.wait() == 2 and words in output and "Traceback" not in output


@pytest.mark.timeout(600)
async def test_fifty_visitors_at_once_stay_within_the_stated_memory():
    [full] = [each async for each in crowd(waves=1, messages=2)][1:]
    assert (full.visitors, full.refused) == (50, "full")
    assert full.memory < MOST_MEMORY


async def test_the_log_names_each_reason_for_turning_people_away_once(relay, model):
    limits = ("--visitors", "1", "--messages-per-hour", "1")
    arguments = ("--relay", relay, "--model-url", model.url, "--model", "m", "--port", "0", *limits)
    model.will(says("Heard"))
    async with (
        command("chat", *arguments, stderr=asyncio.subprocess.STDOUT) as chat,
        pagewire.connect(Calendar().server, relay) as session,
        httpx2.AsyncClient(trust_env=False) as http,
    ):
        url, token = await printed(chat, "Chat"), token_of(await session.share())
        async with screen(url, await enter(url, token)) as shown:
            await shown.say("Hello")
            await shown.see("Heard")
            for _ in range(3):
                await post(url, "enter", token=token)
                await http.get(f"{url}ws")
        chat.terminate()
        output = (await chat.stdout.read()).decode()
    for words in ("turned away by --visitors.", "--messages-per-hour is reached", "proxy must pass WebSockets"):
        assert output.count(words) == 1, output
