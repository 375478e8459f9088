"""What outlives a run of the shell, and the form in which it is stored."""

import asyncio
import base64
import contextlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from mobile_shell.model.adapter import Adapter, Source
from mobile_shell.model.apps import App, web_address
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.company import Company
from mobile_shell.model.config import MAX_WHOLE, Config, parse_config, to_toml
from mobile_shell.model.keychain import Keychain
from mobile_shell.model.saved_shares import SavedShares, refuse_newer_sessions
from mobile_shell.model.storage import FileStore, Json
from mobile_shell.model.tabs import Tabs
from pagewire.activity import Activity
from pagewire.wording import Text, text_of

T = TypeVar("T")

_RETRY = 5

FILES = (
    "keychain",
    "config",
    "company",
    "updates",
    "tabs",
    "tools",
    "shares",
    "activity",
    "icons",
    "settings",
    "chat",
    "extension",
)
"""Every file that the shell, its screens and chat keep in the `FileStore`."""


@dataclass(frozen=True)
class _SavedTab:
    id: str
    key: str
    app: App
    url: str


@dataclass(frozen=True)
class _SavedTabs:
    own_apps: list[App]
    tabs: list[_SavedTab]
    current: str | None
    ids: dict[str, str]
    names: dict[str, str]


@dataclass
class SavedUpdates:
    """What rereading the set-up has found."""

    copies: dict[str, str] = field(default_factory=dict)
    """The text of adapters that were fetched, by integrity hash."""
    dismissed: str = ""
    """A digest of the offer that the user put aside."""
    address: str = ""
    published: list[App] = field(default_factory=list)
    """The apps that were last read at `address`, without their adapters."""


class SavedState:
    """The files of the set-up, the tabs, the shares and the activity log."""

    def __init__(self, store: FileStore, report: Callable[[str], None]) -> None:
        """`report` hears when the disk refuses a write. The shell goes on, and keeps trying."""
        self._store, self._report = store, report
        self._shares = SavedShares(store, report)
        self._unsaved: dict[str, Json] = {}
        self._retrying: asyncio.TimerHandle | None = None
        self._tabs: Json = {}
        self._company: Json = {}
        self._tools: Json = {"switches": {}, "adapters": {}}
        self._icons: dict[str, bytes] = {}
        self._log: list[Json] = []
        self._writing: asyncio.Task[None] | None = None

    def _save(self, name: str, data: Json) -> None:
        try:
            self._write(name, data)
        except OSError as problem:
            self._unsaved[name] = data
            self._retrying = self._retrying or asyncio.get_running_loop().call_later(_RETRY, self._retry_later)
            self._cannot_save(problem)

    def _write(self, name: str, data: Json) -> None:
        if name == "shares":
            self._shares.write(data)
        else:
            # Even a tab's address may hold a credential.
            self._store.save(name, data, secret=True)
        self._unsaved.pop(name, None)

    def _retry(self) -> None:
        for name, data in list(self._unsaved.items()):
            with contextlib.suppress(OSError):
                self._write(name, data)

    def _retry_later(self) -> None:
        self._retry()
        self._retrying = asyncio.get_running_loop().call_later(_RETRY, self._retry_later) if self._unsaved else None

    def _cannot_save(self, problem: OSError) -> None:
        folder, why = self._store.folder, text_of(problem)
        self._report(
            Text(
                f"Cannot save to {folder}: {why}. A restart will undo recent changes, and end changed shares.",
                f"无法保存到 {folder}：{why.chinese}。重启后，最近的更改将丢失，更改过的共享将终止。",
            )
        )

    async def open(self, keychain: Keychain | None) -> None:
        """Unlock the store. Raises `ShellError`, before anything is written, if a newer release wrote any file."""
        for name in FILES:
            self._store.refuse_newer(name, refuse_newer_sessions if name == "shares" else bool)
        if keychain is not None:
            await self._store.unlock(keychain)
        # An encrypted file can be read only now. Its key was there already, so nothing has been written.
        self._store.read("shares", refuse_newer_sessions)
        self._store.remove_drafts()

    def config(self) -> Config | None:
        return self._store.read("config", _saved_config)

    def save_config(self, config: Config) -> None:
        # The adapters are kept whole beside it, so that a start neither fetches nor checks them again.
        bare = replace(config, apps=tuple(replace(app, adapters=()) for app in config.apps))
        toml = to_toml(bare) if config.relay or config.apps or config.authorities else ""
        adapters = {app.id: list(map(asdict, app.adapters)) for app in config.apps if app.adapters}
        self._save("config", {"toml": toml, "adapters": adapters})

    def restore_company(self, company: Company, named: str | None) -> None:
        self._store.read("company", lambda data: company.restore(data, named))
        self._company = company.to_json()

    def save_company(self, company: Company, *, even_unchanged: bool = False) -> None:
        if (data := company.to_json()) != self._company or even_unchanged:
            self._company = data
            self._save("company", data)

    def updates(self) -> SavedUpdates:
        def build(data: Json) -> SavedUpdates:
            copies = {integrity: _adapter(text).text for integrity, text in data.get("copies", {}).items()}
            published = [_app(app | {"exclude": tuple(app["exclude"])}) for app in data.get("published", ())]
            return SavedUpdates(copies, str(data.get("dismissed", "")), str(data.get("address", "")), published)

        return self._store.read("updates", build)

    def save_updates(self, updates: SavedUpdates) -> None:
        self._save("updates", asdict(updates) | {"published": list(map(_limits_json, updates.published))})

    def sessions(self, build: Callable[[Json], T]) -> T:
        """`build` of what `save_sessions` was last given, even if the disk has not taken it yet."""
        return build(self._unsaved["shares"]) if "shares" in self._unsaved else self._shares.read(build)

    def save_sessions(self, sessions: Json) -> None:
        self._save("shares", sessions)

    def restore_tabs(self, catalogue: Catalogue, tabs: Tabs, config: Config) -> None:
        """Bring back the user's own apps and the tabs, beside the apps of `config`."""
        saved = self._store.read("tabs", _saved_tabs)
        self._icons = self._store.read("icons", lambda data: {key: base64.b64decode(data[key]) for key in data})
        catalogue.own, catalogue.ids, catalogue.names = saved.own_apps, saved.ids, saved.names
        catalogue.icons = dict(self._icons)
        catalogue.tools.switches, catalogue.tools.own = self._store.read("tools", _saved_tools)
        self._tools = _tools_json(catalogue)
        catalogue.configure(config)
        for tab in saved.tabs:
            tabs.add(tab.id, tab.key, catalogue.listed(tab.app) or tab.app, tab.url)
        tabs.select(tabs.with_key(saved.current))

    def save_tabs(self, catalogue: Catalogue, tabs: Tabs) -> None:
        data = {
            "apps": [_app_json(app) for app in catalogue.own],
            "tabs": [{"id": tab.id, "key": tab.key, "app": _app_json(tab.app), "url": tab.home} for tab in tabs],
            "current": tabs.current and tabs.current.key,
            "ids": dict(catalogue.ids),
            "names": dict(catalogue.names),
        }
        if data != self._tabs:
            self._tabs = data
            self._save("tabs", data)
        if (tools := _tools_json(catalogue)) != self._tools:
            self._tools = tools
            self._save("tools", tools)
        icons = {app.key: catalogue.icons[app.key] for app in tabs.apps if app.key in catalogue.icons}
        if icons != self._icons:
            self._icons = icons
            self._save("icons", {key: base64.b64encode(icon).decode() for key, icon in icons.items()})

    def activity(self) -> list[Activity]:
        entries = self._store.read("activity", lambda data: [Activity(**entry) for entry in data.get("entries", ())])
        return [
            replace(each, outcome="unknown", fate="unknown") if each.outcome == "running" else each for each in entries
        ]

    def save_activity(self, entries: Iterable[Activity]) -> None:
        """In a thread, because a write takes longer than a call does."""
        names = [field.name for field in fields(Activity)]
        log = [{name: getattr(entry, name) for name in names} for entry in entries]
        if log != self._log:
            self._log = log
            self._writing = self._writing or asyncio.create_task(self._write_activity())

    async def _write_activity(self) -> None:
        written = None
        try:
            while written is not self._log:
                written = self._log
                await asyncio.to_thread(self._store.save, "activity", {"entries": written})
        except OSError as problem:
            self._cannot_save(problem)
        finally:
            self._writing = None

    async def close(self) -> None:
        if self._retrying:
            self._retrying.cancel()
        self._retry()
        if self._writing:
            await asyncio.shield(self._writing)


def _adapter(text: str, source: Json | None = None) -> Adapter:
    adapter = Adapter(text, Source(**source) if source else None)
    if not isinstance(adapter.tools, dict) or not (text or source):
        raise ValueError("It is not an adapter.")
    return adapter


def _saved_config(data: Json) -> Config | None:
    if not data.get("toml"):
        return None
    config, stored = parse_config(data["toml"], limit=MAX_WHOLE), data.get("adapters", {})
    apps = (replace(app, adapters=tuple(_adapter(**one) for one in stored.get(app.id, ()))) for app in config.apps)
    return replace(config, apps=tuple(apps))


def _tools_json(catalogue: Catalogue) -> Json:
    own = {key: {name: one.text for name, one in some.items()} for key, some in catalogue.tools.own.items() if some}
    return {"switches": dict(catalogue.tools.switches), "adapters": own}


def _saved_tools(data: Json) -> tuple[dict[str, bool], dict[str, dict[str, Adapter]]]:
    own = {key: {name: _adapter(text) for name, text in some.items()} for key, some in data.get("adapters", {}).items()}
    return {key: on is True for key, on in data.get("switches", {}).items()}, own


def _app_json(app: App) -> Json:
    """Without page tools and adapters, which hold only while the set-up lists the app."""
    return {name: getattr(app, name) for name in ("id", "name", "url", "description", "origins", "own", "untitled")}


def _limits_json(app: App) -> Json:
    return _app_json(app) | {"page_tools": app.page_tools, "exclude": app.exclude}


def _app(data: dict[str, Any]) -> App:
    web_address(data["url"])
    fields: dict[str, Any] = data | {"origins": tuple(data["origins"])}
    app = App(**fields)
    # Format 1 called an app that nobody had named by its host.
    return app if "untitled" in data else replace(app, untitled=app.own and app.name == app.host)


def _saved_tabs(data: Json) -> _SavedTabs:
    tabs = [_SavedTab(tab["id"], tab["key"], _app(tab["app"]), web_address(tab["url"])) for tab in data.get("tabs", ())]
    ids, names = ({key: str(value) for key, value in data.get(part, {}).items()} for part in ("ids", "names"))
    return _SavedTabs([_app(app) for app in data.get("apps", ())], tabs, data.get("current"), ids, names)
