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
from tests.support.flet_ui import FletUI
from tests.support.host import eventually

TRIP = {"destination": "Shenzhen", "start": "2027-03-02", "end": "2027-03-04", "purpose": "Supplier audit"}


@dataclass
class Desk:
    shell: Shell
    apps: object
    company: Config
    ui: FletUI = None

    @property
    def trips_frame(self):
        return next(frame for frame in self.ui.page.frames if frame.url.startswith(self.apps.trips.url))

    async def show(self, context, size, route="", **options):
        self.ui = await FletUI.open(context, self.shell.surface.url + route, size, **options)
        return self.ui

    async def open(self, app):
        """Open an app as an agent would, without touching the screens."""
        tab = self.shell.tabs.open(app)
        await eventually(lambda: tab.status == "ready", 60)
        return tab


@asynccontextmanager
async def open_desk(relay, folder, set_up=True, **app_options):
    async with sample_apps(relay=relay, **app_options) as apps:
        catalogue = tuple(App(app.name, app.title, app.url, app.description) for app in apps)
        company = Config(relay=relay, apps=catalogue, name="Example Ltd")
        options = {"port": 0, "files": assets.files(), "folder": folder, "keychain": None}
        async with in_browser(draw, built_in=company if set_up else None, **options) as shell:
            apps.shell = shell.surface.origin
            yield Desk(shell, apps, company)
