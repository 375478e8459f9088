"""A computer that runs `pagewire demo --host`, and a phone on its network. Neither has a route out.

test_demo.py runs this module as the computer, in a new network namespace. It makes the phone's.
"""

import asyncio
import re
import shutil
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import async_playwright, expect

from tests.chat.scripted_model import calls, named, says, scripted_model
from tests.support.browser import LOOPBACK_ONLY
from tests.support.flet_ui import FletUI
from tests.support.host import eventually, plain_host, text_of
from tests.support.processes import command, printed
from tests.web_chat.phone import open_chat

COMPUTER, PHONE = "10.99.0.1", "10.99.0.2"
NOTICE = {"start": "2027-03-02", "end": "2027-03-04", "message": "Sent from the phone"}


def run(*words):
    return subprocess.check_output(words, text=True)


@asynccontextmanager
async def phone_on_the_network():
    """What to put before a command to run it on the phone."""
    assert [line.split()[0] for line in run("ip", "-brief", "link").splitlines()] == ["lo"], "not a new namespace"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; read line"], **pipes) as phone:
        phone.stdout.readline()
        on_phone = ("nsenter", f"--net=/proc/{phone.pid}/ns/net")
        run("ip", "link", "add", "name", "wifi", "type", "veth", "peer", "name", "wifi", "netns", str(phone.pid))
        for prefix, address in (((), COMPUTER), (on_phone, PHONE)):
            run(*prefix, "ip", "address", "add", f"{address}/24", "dev", "wifi")
            for device in ("lo", "wifi"):
                run(*prefix, "ip", "link", "set", device, "up")
        yield on_phone


def listeners():
    return {line.split()[3] for line in run("ss", "--no-header", "--listening", "--tcp", "--numeric").splitlines()}


def beyond_loopback():
    return {address for address in listeners() if not address.startswith("127.0.0.1:")}


async def chromium(playwright, folder, *prefix):
    program = shutil.which("chromium-headless-shell") or playwright.chromium.executable_path
    (script := folder / f"chromium{len(prefix)}").write_text(f'#!/bin/sh\nexec {" ".join(prefix)} "{program}" "$@"\n')
    script.chmod(0o755)
    flags = [flag.replace("EXCLUDE localhost", f"EXCLUDE {COMPUTER}") for flag in LOOPBACK_ONLY]
    return await playwright.chromium.launch(executable_path=script, args=flags)


async def main(folder):
    async with AsyncExitStack() as stack:
        on_phone = await stack.enter_async_context(phone_on_the_network())
        model = await stack.enter_async_context(scripted_model())
        options = ("demo", "--no-browser", "--model-url", model.url, "--model", "scripted")
        async with command(*options) as demo:
            await printed(demo, "Chat")
            assert len(listeners()) > 3 and not beyond_loopback(), listeners()
        print("Without --host, all is on loopback.")

        demo = await stack.enter_async_context(command(*options, "--host", COMPUTER))
        shell, mcp, invitation = [await printed(demo, label) for label in ("Shell", "MCP", "Chat")]
        playwright = await stack.enter_async_context(async_playwright())
        own = await stack.enter_async_context(await chromium(playwright, folder))
        await FletUI.open(await own.new_context(), shell, semantics=False)
        host = await stack.enter_async_context(plain_host(mcp))

        async def loaded():
            return not (await host.call("away__list_notices")).get("isError")

        await eventually(loaded, 120)
        browser = await stack.enter_async_context(await chromium(playwright, folder, *on_phone))
        context = await browser.new_context()
        phone = await open_chat(context, invitation)
        model.will(lambda request: calls((named(request, "set_notice"), NOTICE)), says("Your notice is set."))
        await phone.say("I am away from 2 to 4 March.")
        await phone.click(re.compile("^Allow "))
        await phone.see("Your notice is set.")
        assert NOTICE["message"] in text_of(await host.call("away__list_notices")) and not phone.errors
        print("The phone made a record.")

        assert beyond_loopback() == phone.hosts == {urlsplit(url).netloc for url in (invitation, phone.page.url)}
        assert len(phone.hosts) == 2 and urlsplit(shell).netloc in listeners()
        for address in (shell, shell.replace("127.0.0.1", COMPUTER)):
            # Its own tab, since the error page comes late and would interrupt the next address.
            page = await context.new_page()
            async with page.expect_event("requestfailed") as failing:
                await asyncio.gather(page.goto(address), return_exceptions=True)
            assert (await failing.value).failure == "net::ERR_CONNECTION_REFUSED"
        page = await context.new_page()
        await page.goto(f"http://{urlsplit(invitation).netloc}/health")
        await expect(page.locator("body")).to_contain_text('"keyRequired":true')
        print("The phone reaches only the relay and the chat.")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
