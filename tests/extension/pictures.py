"""Takes docs/images/extension.png from the demo, and times calls: `python -m tests.extension.pictures`."""

import asyncio
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from PIL import ImageGrab

from mobile_shell.launch import in_extension
from pagewire_cli.demo.show import running_demo
from tests.extension.rig import connected, open_side_panel, windowed_browser
from tests.screens.desk import TRIP
from tests.screens.pictures import save
from tests.shell.engines import qt_display
from tests.shell.rig import agent, open_app, page
from tests.support.host import eventually, plain_host
from tests.support.site import serve_site


async def picture(demo, chrome):
    await open_side_panel(chrome)
    await chrome.context.pages[0].close()
    await (await chrome.page_of(demo.shell.tabs[0])).bring_to_front()
    await asyncio.sleep(10)
    async with plain_host((await demo.shell.grants.share_workspace(name="My agent")).url) as host:
        call = asyncio.create_task(host.call("trips__request_trip", **TRIP))
        [question] = await eventually(lambda: demo.shell.session.questions)
        await asyncio.sleep(3)
        save("extension.png", ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))
        question.answer("deny")
        await call


async def timings(shell):
    with serve_site() as site:
        tab = await open_app(shell, page(site, shell))
        async with agent(shell, tab=tab) as host:
            for name, text, count in (("small", "x", 300), ("1 MB each way", "x" * 10**6, 20)):
                times = []
                for _ in range(count):
                    began = time.perf_counter()
                    await host.call("echo", text=text)
                    times.append(time.perf_counter() - began)
                print(f"{name}: median {statistics.median(times) * 1000:.1f} ms")


async def main(folder):
    async with (
        qt_display(),
        running_demo(partial(in_extension, home=folder / "home")) as demo,
        windowed_browser(folder) as chrome,
    ):
        await connected(demo.shell)
        await eventually(lambda: all(tab.status == "ready" for tab in demo.shell.tabs), 60)
        await timings(demo.shell)
        demo.shell.tabs.close(demo.shell.tabs[-1])
        await picture(demo, chrome)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
