"""The apps that the shell lists: the company's, and the user's own."""

from dataclasses import replace

from mobile_shell.model.app_tools import AppTools
from mobile_shell.model.apps import App, unused
from mobile_shell.model.config import Config
from mobile_shell.model.errors import ShellError
from mobile_shell.model.naming import distinct, tidy
from pagewire.signals import Signal


class Catalogue:
    """The set-up's apps, then the user's own. No two have the same id or name, and no id passes to another app.

    Where the set-up's app and one of the user's have the same id, the one that came later gets a new id. Where they
    have the same name, the user's has its address added.
    """

    def __init__(self) -> None:
        self.config = Config()
        self.apps: list[App] = []
        self.own: list[App] = []
        self.ids: dict[str, str] = {}
        """The id that each of the set-up's apps has on this device, by its `App.key` in the set-up."""
        self.names: dict[str, str] = {}
        """The names that the user gave to the set-up's apps, by `App.key`."""
        self.icons: dict[str, bytes] = {}
        """PNGs, by `App.key`."""
        self.tools = AppTools(lambda: self.apps)
        self.changed = Signal()
        self.tools.changed.subscribe(self.changed)

    def find(self, name: str) -> App | None:
        """By id or by name, whatever the case."""
        wanted = name.strip().casefold()
        by_id = next((app for app in self.apps if app.id == wanted), None)
        return by_id or next((app for app in self.apps if app.name.casefold() == wanted), None)

    def listed(self, app: App) -> App | None:
        """The entry for `app`, whose name or address may have changed since."""
        return next((other for other in self.apps if other.is_same(app)), None)

    def prefixes(self, app: App) -> list[str]:
        """The ids by which a policy may name an app's tools. An app of the user's has those of its site's apps."""
        given = [other.id for other in self.config.apps if self.ids.get(other.key) == app.id and not app.own]
        return [app.id, *(given or (other.id for other in self.config.apps if other.origin in app.allowed))]

    def icon(self, app: App) -> bytes | None:
        """The PNG that the app's page gave, unless it is a copy of that of a company's app on another site."""
        icon = self.icons.get(app.key)
        company = (other for other in self.apps if not other.own and other.origin != app.origin)
        return None if app.own and any(self.icons.get(other.key) == icon for other in company) else icon

    def configure(self, config: Config) -> None:
        self.config = config
        self._list()

    def removed_by(self, config: Config) -> list[App]:
        """The listed apps that would go if `config` were the set-up."""
        staying = {app.key for app in (*self._local(config), *self.own)}
        return [app for app in self.apps if app.key not in staying]

    def apps_with(self, config: Config) -> list[App]:
        """The apps that would be listed if `config` were the set-up, under the names that it gives them."""
        company = self._local(config)
        ids = {app.id for app in company}
        return [*company, *(app for app in self.own if app.id not in ids)]

    def add(self, *apps: App) -> None:
        self.own += apps
        self._list()

    def remove(self, app: App) -> None:
        if not (self.listed(app) or app).own:
            raise ShellError(
                f"{app.name} is from the company's set-up, and cannot be removed.",
                f"{app.name}来自公司的配置，无法移除。",
            )
        self.own = [other for other in self.own if not other.is_same(app)]
        self.tools.forget(app)
        self._list()

    def rename(self, app: App, name: str) -> None:
        """Its id, and so its tools' names, stay. With no name it is called by the set-up or its page again."""
        name = tidy(name)
        if not (listed := self.listed(app)):
            raise ShellError(f"{app.name} is not among your apps.", f"{app.name}不在你的应用中。")
        if name and any(other.name.casefold() == name.casefold() for other in self.apps if other is not listed):
            raise ShellError(f"Another app is already called {name}.", f"已有名为“{name}”的应用。")
        if listed.own:
            self.update(replace(listed, name=name or listed.host, untitled=not name))
        else:
            self.names[listed.key] = name
            self._list()

    def update(self, app: App) -> None:
        """Replace one of the user's own apps."""
        self.own = [app if other.is_same(app) else other for other in self.own]
        self._list()

    def _local(self, config: Config) -> list[App]:
        """A set-up's apps under their ids on this device."""
        apps: list[App] = []
        kept = {self.ids[app.key] for app in config.apps if app.key in self.ids}
        for app in config.apps:
            known = app.key in self.ids
            # The user's own entry for the very same app gives way to the set-up's.
            taken = {own.id for own in self.own if own.url != app.url}
            taken |= {other.id for other in apps} | (set() if known else kept)
            wanted = self.ids.get(app.key, app.id)
            if wanted in taken:
                wanted = unused(app.id, taken | kept | {other.id for other in (*config.apps, *self.own)})
            apps.append(replace(app, id=wanted))
        return apps

    def _list(self) -> None:
        listed = self.apps_with(self.config)
        self.ids |= {given.key: app.id for given, app in zip(self.config.apps, listed, strict=False)}
        self.apps = []
        for app in listed:
            named = app if app.own else replace(app, name=self.names.get(app.key) or app.name)
            self.apps.append(replace(named, name=distinct(named, self.apps)))
        self.changed()
