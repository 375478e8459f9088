"""`pagewire adapter check`, `tools` and `call`, as programs."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from asyncio.subprocess import PIPE

import pytest

from pagewire.adapters import dump
from tests.adapters.mistakes import one
from tests.adapters.pages import EXAMPLE, OPTIONAL, adapter, connect, data, tool
from tests.forms.server import Reply
from tests.support.processes import command

pytestmark = pytest.mark.full

TAGS = {"type": "string", "enum": ["a", "b"], "list": True, "default": ["a"]}
HOSTILE = "a\x1b[2J\x9b\rb\u202e"
SHOWN = r"a\u001b[2J\u009b\rb\u202e"


async def run(*arguments, given=b"", **options):
    async with command(*arguments, stdin=PIPE, stderr=PIPE, **options) as process:
        out, err = await process.communicate(given)
        return process.returncode, out.decode(), err.decode()


async def test_check_describes_a_good_adapter_and_lists_a_bad_ones_mistakes(tmp_path):
    file = tmp_path / "a.json"
    file.write_bytes(dump(EXAMPLE | {"name": f"{HOSTILE}\nforged"}))
    code, out, _ = await run("adapter", "check", file)
    assert code == 0 and "\nchange_email (can change data)\n" in out and '  3. Submits the form "#user_form"' in out
    assert out.replace("\n", "").isprintable() and "\nforged" not in out
    file.write_bytes(dump(one({"get": "{a}"}, {"get": "{b}"})))
    code, out, err = await run("adapter", "check", file)
    assert (code, out) == (1, "") and "steps[0].get uses" in err and "steps[1].get uses" in err
    assert (await run("adapter", "check", tmp_path / "none"))[0] == 2


def test_a_reader_that_stops_early_does_not_change_the_exit_code(tmp_path):
    file = tmp_path / "a.json"
    file.write_bytes(dump(one({"get": "a"}, unused=OPTIONAL)))
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        program = [sys.executable, "-m", "pagewire_cli", "adapter", "check", file]
        ended = subprocess.run(program, stdout=closed, stderr=PIPE, text=True, timeout=60, check=False)
    assert ended.returncode == 0 and ended.stderr.startswith(f"{file}: warning: tools.t.arguments.unused")


async def test_tools_are_listed_and_called_and_the_exit_code_is_the_fate(app, context):
    save = tool({"send": "POST", "path": "save", "json": {"name": "{name}"}}, name=OPTIONAL, tags=TAGS)
    app.routes |= {"POST /save": lambda request: data(request.body.decode()), "GET /n": data("[9007199254740993]")}
    app.routes |= {"GET /text": Reply(HOSTILE, type="text/plain"), "GET /file": Reply(b"\0\1", type="application/zip")}
    reads = {name: tool({"get": name}) for name in ("text", "n", "file")}
    page = await context.new_page()
    await page.goto(app.url)
    url = await connect(page, adapter(save=save | {"description": HOSTILE}, **reads))
    code, out, _ = await run("tools", url)
    assert code == 0 and out.startswith("save (may write)\n  a\\u001b")
    assert '\n  - name (string, optional)\n  - tags (list of a | b, default ["a"])\n\ntext (only reads)\n' in out
    assert json.loads((await run("tools", url, "--json"))[1])[0]["description"] == HOSTILE
    assert await run("call", url, "text") == (0, f"{SHOWN}\n", "")
    assert (await run("call", url, "n"))[1] == "[9007199254740993]\n"
    assert "application/zip" in (await run("call", url, "file"))[1]
    narrow = os.environ | {"PYTHONIOENCODING": "ascii"}
    code, out, _ = await run("call", url, "save", "-", given='{"name": "安😀"}\r\n'.encode("utf-16"), env=narrow)
    assert (code, json.loads(out)) == (0, {"name": "安😀"})
    for status, expected in [(422, 1), (502, 4)]:
        app.routes["POST /save"] = data({}, status)
        code, out, err = await run("call", url, "save")
        assert (code, out) == (expected, "") and str(status) in err
    for arguments, expected, said in [
        ((url, "save", "{name: 1}"), 2, "not JSON"),
        (("relay", "save"), 2, "a share's address"),
        ((url, "save", '{"name": 1}'), 3, "name must be"),
        ((url, "none"), 3, "none"),
        ((f"{app.url}/mcp", "save"), 3, "No share has this address"),
    ]:
        code, _, err = await run("call", *arguments)
        assert (code, said in err) == (expected, True), err


async def test_an_interrupted_call_is_withdrawn(app, context):
    page = await context.new_page()
    await page.goto(app.url)
    url = await connect(page, one({"send": "POST", "path": "save"}), "ask")
    async with command("call", url, "t", stderr=PIPE) as process:
        await page.get_by_role("button", name="Deny").wait_for()
        process.send_signal(signal.SIGINT)
        assert await asyncio.wait_for(process.wait(), 60) == 130
    await page.get_by_role("button", name="Deny").wait_for(state="hidden")
