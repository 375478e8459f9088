"""Writes the folders beside it. It runs only against commit 0cb31a3: see README.md."""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from mobile_shell.config import App, Config
from playwright.async_api import async_playwright

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.host import Host
from mobile_shell.ui.preferences import Preferences
from tests.chat.desk import Desk
from tests.chat.scripted_model import calls, says, scripted_model
from tests.shell.conftest import native_shell
from tests.shell.rig import SCRIPT, question, reaches, value
from tests.shell.test_restart import Keychain
from tests.support.browser import launch
from tests.support.host import eventually, plain_host
from tests.support.processes import relay_process

PAGE = Path(__file__).with_name("app.html").read_text()
APPS = (
    App("trips", "Trips", "https://trips.test/", "Business trips", ("https://files.trips.test",)),
    App("leave", "请假", "https://leave.test/"),
)


async def answered(shell, answer, calling):
    task = asyncio.create_task(calling)
    (await question(shell)).answer(answer)
    await task


async def chat(shell, remote):
    async with scripted_model() as model:
        desk = Desk(host := Host(shell.store, shell.workspace))
        host.configure(model.endpoint)
        await host.library.add(remote, "")
        model.will(says("Hello."), calls(("trips__write", {"city": "深圳"})), says("Booked."))
        await desk.say("First")
        await host.open(None)
        await host.send("Book it")
        await desk.confirm("always")
        await desk.idle()
        host.library.switch(host.library.tools()["trips__erase"], False)
        host.configure(Endpoint("https://model.test/v1", "a-model", "a-made-up-key"))
        await host.close()


async def write(browser, relay, target, keychain):
    users = {}

    async def serve(route):
        url = route.request.url
        page = PAGE.replace("USER", users.get(url, "employee"))
        script = url.endswith(".js")
        await route.fulfill(body=SCRIPT if script else page, content_type="text/javascript" if script else "text/html")

    context, folder = await browser.new_context(), Path(tempfile.mkdtemp())
    await context.route("**/*", serve)
    async with native_shell(context, folder, keychain=keychain) as shell:
        await shell.configure(Config(relay, "join-key", APPS, "Example Ltd"))
        preferences = Preferences(shell.store, "en")
        for name, chosen in {"language": "zh", "theme": "dark", "welcomed": True}.items():
            preferences.set(name, chosen)
        wiki = shell.add_app("https://wiki.test/", "Wiki")
        trips, leave, page = (shell.open(app) for app in ("trips", "leave", "https://wiki.test/deep?page=2"))
        for tab in (trips, leave, page):
            await reaches(tab, "ready")
        workspace = await shell.share_workspace(APPS, name="Assistant", access="ask", expires_in=None)
        single = await shell.share_tab(page, name=wiki.name, access="full", expires_in=None)
        async with plain_host(workspace.url) as host, plain_host(single.url) as direct:
            await answered(shell, "always", host.call("trips__write"))
            await answered(shell, "deny", host.call("trips__erase"))
            await answered(shell, "once", value(host, "open_app", app="https://once.test/"))
            users[leave.url] = "manager"
            leave.reload()
            await eventually(lambda: shell.coverage(workspace).dropped)
            await chat(shell, single.url)
            shell.select(leave)
            waiting = asyncio.create_task(direct.call("wait"))
            await eventually(lambda: b"running" in (folder / "activity.json").read_bytes())
            shutil.copytree(folder, target, ignore=shutil.ignore_patterns(".*", "lock"))
            shell.session.stop()
            await waiting
    await context.close()
    return {"relay": relay, "workspace": workspace.url, "tab": single.url}


async def main(output):
    keychain = Keychain()
    async with relay_process() as relay, async_playwright() as driver, await launch(driver) as browser:
        urls = {
            "plain": await write(browser, relay, output / "plain", None),
            "encrypted": await write(browser, relay, output / "encrypted", keychain),
        }
    for name, data in (("shares", urls), ("keychain", keychain)):
        (output / f"{name}.json").write_text(json.dumps(data, indent=2) + "\n")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
