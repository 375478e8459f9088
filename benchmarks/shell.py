"""A shell in a process of its own, with apps open and a `full` workspace share: `RELAY PORT ID=URL…`."""

import asyncio
import sys

from mobile_shell.launch import in_browser
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire import web_server


async def main(relay: str, port: str, *pages: str) -> None:
    apps = tuple(App(name, name.title(), url) for name, _, url in (page.partition("=") for page in pages))
    config = Config(relay, apps=apps)
    async with in_browser(draw, port=int(port), files=assets.files(), config=config, keychain=None) as shell:
        tabs = [shell.tabs.open(app, new=True) for app in apps]
        print("Shell:", shell.surface.url, flush=True)
        share = await shell.grants.share_workspace(name="Benchmark", access="full")
        while any(tab.status != "ready" for tab in tabs):
            await asyncio.sleep(0.1)
        print("MCP:", share.url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    web_server.run(main(*sys.argv[1:]))
