"""A shell in this process with the sample apps, and its screens in Chromium."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from mobile_shell.launch import in_browser
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.shell import Shell
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from pagewire_cli.demo.apps import sample_apps
from tests.support.flet_ui import PHONE, FletUI
from tests.support.host import eventually

TRIP = {"destination": "Shenzhen", "start": "2027-03-02", "end": "2027-03-04", "purpose": "Supplier audit"}


@dataclass
class Desk:
    shell: Shell
    apps: object
    company: Config
    windows: list
    """One for each time that the shell was opened in the browser."""
    ui: FletUI = None

    @property
    def trips_frame(self):
        frames = (frame for page in self.ui.page.context.pages for frame in page.frames)
        return next(frame for frame in frames if frame.url.startswith(self.apps.trips.url))

    async def show(self, context, size, route="", **options):
        self.ui = await FletUI.open(context, self.shell.surface.url + route, size, **options)
        await eventually(lambda: self.windows, 60)
        return self.ui

    async def add_tool(self, name):
        """To the trips page, which changes its tab's status."""
        tab = next(tab for tab in self.shell.tabs if tab.app.id == "trips")
        await self.trips_frame.evaluate(
            "name => { document.modelContext.registerTool({name, description: 'One more', execute() {}}) }", name
        )
        await eventually(lambda: name in tab.tools)

    async def open(self, app):
        """Open an app as an agent would, without touching the screens."""
        tab = self.shell.tabs.open(app)
        await eventually(lambda: tab.status == "ready", 60)
        return tab


@asynccontextmanager
async def open_desk(relay, folder, set_up=True, **app_options):
    windows = []

    async def show(page, shell):
        windows.append(await draw(page, shell))

    async with sample_apps(relay=relay, **app_options) as apps:
        catalogue = tuple(App(app.name, app.title, app.url, app.description) for app in apps)
        company = Config(relay=relay, apps=catalogue, name="Example Ltd")
        options = {"port": 0, "files": assets.files(), "folder": folder, "keychain": None}
        async with in_browser(show, built_in=company if set_up else None, **options) as shell:
            apps.shell = shell.surface.origin
            yield Desk(shell, apps, company, windows)


@asynccontextmanager
async def shown_desk(relay, browser, folder):
    """A desk with its screens open at a phone's size."""
    async with (
        open_desk(relay, folder) as desk,
        await browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context,
    ):
        await desk.show(context, PHONE)
        yield desk
