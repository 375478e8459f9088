"""`pagewire demo` in a checkout."""

import asyncio
import json
import os
import re
import shlex

import pytest
from playwright.async_api import expect

from tests.extension.rig import extension_browser
from tests.shell.engines import qt_display
from tests.support.flet_ui import PATIENCE
from tests.support.host import eventually, plain_host, text_of
from tests.support.processes import command, printed

# Python runs a file of this name at its start. This one lists every address that the process looks up or dials.
WATCH_NETWORK = """
import os, sys
def watch(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0] if event == "socket.connect" else None
    if host:
        with open(os.environ["ADDRESSES"], "a") as log:
            print(host.decode() if isinstance(host, bytes) else host, file=log)
sys.addaudithook(watch)
"""


def program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


async def run_demo(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    async with command("demo", *arguments, env=environment, stderr=asyncio.subprocess.STDOUT) as process:
        output = await process.stdout.read()
        return await process.wait(), output.decode()


@pytest.mark.full
async def test_a_headless_run_books_the_trip_and_stays_on_loopback(chromium, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH_NETWORK)
    network_log = tmp_path / "network.json"
    status, output = await run_demo(
        "--walkthrough",
        "--headless",
        CHROME_PATH=program(tmp_path / "chromium", f'exec {shlex.quote(chromium)} --log-net-log={network_log} "$@"'),
        PYTHONPATH=tmp_path,
        ADDRESSES=tmp_path / "addresses",
        # A proxy that would break the demo if it were used.
        http_proxy="http://127.0.0.1:9",
    )
    assert status == 0, output
    assert "a script, not a model" in output
    assert "Only a manager may book business class." in output
    assert "Traceback" not in output
    held = [json.loads(line) for line in output.partition("What the back ends hold")[2].splitlines() if "{" in line]
    assert [record["id"] for record in held if "Shenzhen" in str(record)] == ["T-3", "N-2", "E-3"]

    assert set((tmp_path / "addresses").read_text().split()) == {"127.0.0.1"}
    log = network_log.read_text()
    assert set(re.findall(r'"address_list":\["([^"]+):\d+"', log)) == {"127.0.0.1"}
    # Chromium's own services ask for names, which its rules turn down. No page may even try.
    by_pages = re.findall(r'"initiator":"http://127[^"]+".*?"url":"(?:http|ws)s?://([^/:"]+)', log)
    assert set(by_pages) == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("browser", "words"), [(None, "apt install chromium"), ("echo No display; exit 3", "No display")]
)
async def test_a_missing_or_broken_browser_is_explained(tmp_path, browser, words):
    choice = {"CHROME_PATH": program(tmp_path / "chromium", browser) if browser else tmp_path / "none"}
    status, output = await run_demo("--headless", **choice)
    assert status == 1
    assert words in output
    assert "Traceback" not in output


@pytest.mark.full
async def test_the_browser_is_opened_and_the_printed_url_works_the_apps_in_it(context, tmp_path):
    opened, scratch = tmp_path / "opened", tmp_path / "tmp"
    scratch.mkdir()
    variables = {"BROWSER": program(tmp_path / "browser", f'echo "$1" > {opened}'), "TMPDIR": str(scratch)}
    async with command("demo", "--browser", env=os.environ | variables) as process:
        shell, url = await printed(process, "Shell"), await printed(process, "MCP")
        advice = (await process.stdout.readuntil(b"Ctrl+C")).decode()
        assert all(host in advice for host in ("claude mcp add", "Cursor", "VS Code", url.split("/")[-2]))
        assert "pagewire demo --extension" in advice
        assert (await eventually(lambda: opened.exists() and opened.read_text())).strip() == shell

        page = await context.new_page()
        await page.goto(shell)
        address = re.search(r"trips.*(http://.*)", advice)[1]
        trips = await eventually(lambda: page.frame(url=address), 90)
        await expect(trips.locator("#records li")).to_have_count(2, timeout=PATIENCE)
        async with plain_host(url, "legacy") as host:
            trip = {"destination": "Rome", "start": "2027-03-02", "end": "2027-03-04", "purpose": "Talk"}
            await host.call("open_app", app="trips")
            assert json.loads(text_of(await host.call("trips__request_trip", **trip)))["id"] == "T-3"
        await expect(trips.locator("#records li").first).to_contain_text("Rome")
    assert process.returncode == 0
    assert list(scratch.iterdir()) == []


async def walked_through(process):
    output = (await process.stdout.readuntil(b"The claim is in Expenses.")).decode()
    assert "press Teach" in output and "Enter an amount from" in output
    assert "The trip is in all three apps." in output


@pytest.mark.full
async def test_with_a_display_the_demo_has_a_window_in_which_the_fourth_app_works():
    async with qt_display(), command("demo", "--walkthrough", env=os.environ.copy()) as process:
        await walked_through(process)
    assert process.returncode == 0


@pytest.mark.full
async def test_the_fourth_app_works_through_the_extension(playwright, tmp_path):
    variables = os.environ | {"PAGEWIRE_HOME": str(tmp_path / "home")}
    async with command("demo", "--extension", "--walkthrough", env=variables) as process:
        await printed(process, "MCP")
        async with extension_browser(playwright, tmp_path):
            await walked_through(process)


@pytest.mark.full
async def test_a_window_with_no_display_is_explained():
    status, output = await run_demo("--window", DISPLAY="", WAYLAND_DISPLAY="")
    assert status == 1 and "needs a display" in output
