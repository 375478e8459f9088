"""Has a real model, served by llama.cpp, make a tool call that reaches a page. See docs/models.md.

It checks the wire format between chat and a real server. It says nothing about any model's quality.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx2
from mcp.server.mcpserver import MCPServer
from playwright.async_api import async_playwright

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.entries import Notice, Reply, ToolCall
from mobile_shell.chat.host import Host
from mobile_shell.model.storage import FileStore
from pagewire.network import http_client
from pagewire.sdk import SdkBackend
from relay_lambda.local import local_relay
from tests.support.browser import launch
from tests.support.host import eventually
from tests.support.site import serve_site

HERE = Path(__file__).parent
TOOLS = HERE.parent.parent / ".tools"
SERVER = TOOLS / "llama/bin/llama-server"
WEIGHTS = TOOLS / "SmolLM2-135M-Instruct.gguf"
TIMEOUT = 900

PAGE = """<title>Notes</title><script src="RELAY/pagewire.js"></script><script>
window.notes = [];
document.modelContext.registerTool({
  name: "save",
  description: "Save a note.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  execute: ({ text }) => `Saved as note ${notes.push(text)}.`,
});
</script>"""


def install() -> None:
    if not SERVER.exists():
        prefix = str(SERVER.parent.parent)
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "llama.cpp=*=cpu*"], check=True
        )
    if not WEIGHTS.exists():
        needs = ["--with", "gguf", "--with", "huggingface_hub", "--with", "safetensors"]
        uv = [sys.executable, "-m", "uv", "run", "-q", "--no-project", "--isolated", *needs]
        subprocess.run([*uv, str(HERE / "to_gguf.py"), str(WEIGHTS)], check=True)


@asynccontextmanager
async def llama_server() -> AsyncIterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --offline --no-ui --threads 1 --ctx-size 4096 --temp 0 --predict 60"
    files = ["--model", WEIGHTS, "--jinja", "--chat-template-file", HERE / "tools.jinja"]
    with (TOOLS / "llama.log").open("wb") as log:
        process = await asyncio.create_subprocess_exec(SERVER, *options.split(), *files, stdout=log, stderr=log)

    async def ready() -> bool:
        if process.returncode is not None:
            sys.exit(f"llama-server ended. See {log.name}.")
        with suppress(httpx2.TransportError):
            async with http_client() as http:
                return (await http.get(f"http://127.0.0.1:{port}/health")).is_success
        return False

    try:
        await eventually(ready, TIMEOUT)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()


async def check(folder: Path) -> bool:
    async with (
        llama_server() as url,
        local_relay(port=0, log=lambda lines: None) as relay,
        async_playwright() as playwright,
        await launch(playwright) as browser,
        SdkBackend.of(MCPServer("No tabs")) as workspace,
    ):
        page = await browser.new_page()
        with serve_site() as site:
            await page.goto(site.add("/", PAGE.replace("RELAY", relay.url)))
        shared = await page.evaluate("async () => (await (await Pagewire.connect()).share({ access: 'full' })).url")
        host = Host(FileStore(folder, print), lambda confirm: workspace)
        try:
            await host.library.add(shared)
            host.configure(Endpoint(url, WEIGHTS.stem))
            await host.send("Save a note: buy milk")
            entries = host.conversation.entries
            await eventually(lambda: host.conversation.needs_user or not host.busy, TIMEOUT)
            for call in [entry for entry in entries if isinstance(entry, ToolCall)]:
                host.conversation.decide(call, "once")
            # The server must also accept the call and its result back.
            await eventually(
                lambda: not host.busy or [e.state for e in entries if isinstance(e, Reply)][1:2] == ["done"], TIMEOUT
            )
        finally:
            await host.close()
        for entry in entries:
            print(
                f"{entry.kind}:",
                *([entry.name, entry.written, "->"] if isinstance(entry, ToolCall) else []),
                repr(getattr(entry, "text", "")),
            )
        notes = await page.evaluate("notes")
        print("The page holds:", json.dumps(notes))
        sent = [
            entry.arguments.get("text") for entry in entries if isinstance(entry, ToolCall) and entry.state == "done"
        ]
        failed = any(isinstance(entry, Notice) and entry.then == "retry" for entry in entries)
        return bool(notes) and notes == sent and not failed


if __name__ == "__main__":
    install()
    with tempfile.TemporaryDirectory() as home:
        os.environ["PAGEWIRE_HOME"] = home
        passed = asyncio.run(check(Path(home)))
    print("Passed." if passed else "Failed.")
    sys.exit(not passed)
