"""The apps that the shell lists: the company's, and the user's own."""

from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.model.errors import ShellError
from pagewire.signals import Signal


class Catalogue:
    """The set-up's apps, then the user's own. No two have the same id: the set-up's hides the user's."""

    def __init__(self) -> None:
        self.config = Config()
        self.own: list[App] = []
        self.changed = Signal()

    @property
    def apps(self) -> list[App]:
        listed = {app.id for app in self.config.apps}
        return [*self.config.apps, *(app for app in self.own if app.id not in listed)]

    def find(self, name: str) -> App | None:
        """By id or by name, whatever the case."""
        wanted = name.strip().casefold()
        by_id = next((app for app in self.apps if app.id == wanted), None)
        return by_id or next((app for app in self.apps if app.name.casefold() == wanted), None)

    def listed(self, app: App) -> App | None:
        """The entry for `app`, whose name or address may have changed since."""
        return next((other for other in self.apps if other.is_same(app)), None)

    def configure(self, config: Config) -> None:
        self.config = config
        self.changed()

    def add(self, *apps: App) -> None:
        self.own += apps
        self.changed()

    def remove(self, app: App) -> None:
        if app not in self.own:
            raise ShellError(f"{app.name} is from the company's set-up, and cannot be removed.")
        self.own.remove(app)
        self.changed()
