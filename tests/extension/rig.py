"""Real Chromium with the extension and its native host, and a real shell behind them."""

import json
import os
import shutil
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

from playwright.async_api import async_playwright

from mobile_shell.launch import in_extension
from mobile_shell.surfaces.extension.identity import extension_origin
from pagewire_cli.extension.install import install
from tests.shell.rig import reaches
from tests.support.browser import LOOPBACK_ONLY
from tests.support.flet_ui import FletUI
from tests.support.host import eventually
from tests.support.shell import LONG_TIMEOUTS, bare

PANEL = {"width": 360, "height": 760}
WINDOW = ("--window-size=1280,900", "--window-position=0,0")
PANEL_URL = f"{extension_origin()}/panel.html"
IDLE_URL = f"{extension_origin()}/manifest.json"
"""A page that has the extension's API, and does nothing."""


class Browser:
    """`context` is Playwright's, in which a test does what the user would."""

    def __init__(self, context):
        self.context = context

    async def visit(self, url):
        """A tab that the user opens."""
        page = await self.context.new_page()
        await page.goto(url)
        return page

    async def page_of(self, tab):
        """The page of one of the shell's tabs, which no other page may share its address with."""
        await eventually(lambda: tab.view.state and not tab.view.state.loading, 60)
        [page] = await eventually(lambda: [page for page in self.context.pages if page.url == tab.url], 60)
        return page

    async def panel(self):
        """The side panel's page, in a tab. The shell's screens are its one child frame."""
        page = await self.visit(PANEL_URL)
        await page.set_viewport_size(PANEL)
        return page

    async def in_worker(self, expression, argument=None):
        workers = await eventually(lambda: self.context.service_workers, 60)
        return await workers[-1].evaluate(expression, argument)


@asynccontextmanager
async def extension_browser(playwright, folder, *flags, profile="profile", allowed=True, **options):
    """`folder / "home"` is Pagewire's data folder. With `allowed`, the extension need not ask for any site."""
    loaded = install(folder / "home", folder / profile)
    if allowed:
        loaded = shutil.copytree(loaded, folder / "allowed", dirs_exist_ok=True)
        manifest = json.loads((loaded / "manifest.json").read_bytes())
        manifest["host_permissions"] = manifest.pop("optional_host_permissions")
        (loaded / "manifest.json").write_text(json.dumps(manifest))
    # A shell that the panel starts inherits this, and must stay out of the person's keychain.
    variables = os.environ | {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"} | options.pop("env", {})
    async with await playwright.chromium.launch_persistent_context(
        folder / profile,
        executable_path=shutil.which("chromium") or playwright.chromium.executable_path,
        args=[*LOOPBACK_ONLY, f"--load-extension={loaded}", *flags],
        ignore_default_args=["--disable-extensions", *options.pop("ignore_default_args", ())],
        env=variables,
        **options,
    ) as context:
        yield Browser(context)


def shell_for(folder, /, show=bare, **options):
    """The shell that the browser in `folder` finds. The options are those of `in_browser`."""
    defaults = {"folder": folder / "home" / "shell", "keychain": None, "tab_timeouts": LONG_TIMEOUTS}
    return in_extension(show, folder / "home", **defaults | options)


async def connected(shell):
    await eventually(lambda: shell.surface.connected, 90)


@asynccontextmanager
async def extension_shell(playwright, folder, show=bare, **options):
    """Yields a shell and its `Browser`, joined."""
    async with shell_for(folder, show, **options) as shell, extension_browser(playwright, folder) as browser:
        await connected(shell)
        yield shell, browser


async def stop_worker(page):
    session = await page.context.new_cdp_session(page)
    await session.send("ServiceWorker.enable")
    await session.send("ServiceWorker.stopAllWorkers")


async def listed(shell, url, name="Sample"):
    """Add an app, and wait until its pages would get the script."""
    app = shell.tabs.add_app(url, name)
    await eventually(lambda: app.origin in shell.surface.granted)
    return app


async def own_tab(shell, browser, url):
    """The user opens `url`. Returns the page and, once it is ready, the shell's tab."""
    before = set(shell.tabs)
    page = await browser.visit(url)
    [tab] = await eventually(lambda: set(shell.tabs) - before)
    return page, await reaches(tab, "ready")


async def screens_in(panel):
    """A `FletUI` on the shell's screens in the panel's page."""
    frame = await (await panel.wait_for_selector("iframe")).content_frame()
    await frame.locator("flt-semantics-placeholder").wait_for(state="attached", timeout=90_000)
    ui = FletUI(panel)
    ui.page = frame
    await ui.turn_semantics_on()
    return ui


@asynccontextmanager
async def windowed_browser(folder, **options):
    """One with a window on the display, whose real side panel a test can reach."""
    async with AsyncExitStack() as stack:
        with patch.dict(os.environ, PW_CHROMIUM_ATTACH_TO_OTHER="1"):
            playwright = await stack.enter_async_context(async_playwright())
        options |= {"headless": False, "no_viewport": True}
        yield await stack.enter_async_context(extension_browser(playwright, folder, *WINDOW, **options))


async def open_side_panel(chrome):
    """Returns its page, in a `windowed_browser`."""
    opener = await chrome.visit(IDLE_URL)
    await opener.evaluate("chrome.sidePanel.open({windowId: chrome.windows.WINDOW_ID_CURRENT})")
    await opener.close()
    [panel] = await eventually(lambda: [page for page in chrome.context.pages if page.url == PANEL_URL], 60)
    return panel
