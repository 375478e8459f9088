"""What outlives a run of the shell, and the form in which it is stored."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from mobile_shell.apps import App, web_address
from mobile_shell.config import Config, parse_config, to_toml
from mobile_shell.storage import Json, Store
from mobile_shell.tabs import Tab
from pagewire.activity import Activity


@dataclass(frozen=True)
class KeptTab:
    id: str
    key: str
    app: App
    url: str


@dataclass(frozen=True)
class Desk:
    own_apps: list[App]
    tabs: list[KeptTab]
    current: str | None


class Memory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._desk: Json = {}

    def config(self) -> Config | None:
        return self._store.read("config", lambda data: parse_config(data["toml"]) if data.get("toml") else None)

    def keep_config(self, config: Config) -> None:
        self._store.save("config", {"toml": to_toml(config) if config.relay or config.apps else ""}, secret=True)

    def desk(self) -> Desk:
        return self._store.read("tabs", _desk)

    def keep_desk(self, own_apps: list[App], tabs: list[Tab], current: Tab | None) -> None:
        desk = {
            "apps": [asdict(app) for app in own_apps],
            "tabs": [{"id": tab.id, "key": tab.key, "app": asdict(tab.app), "url": tab.home} for tab in tabs],
            "current": current and current.key,
        }
        if desk != self._desk:
            # An address may hold a credential.
            self._store.save("tabs", desk, secret=True)
            self._desk = desk

    def activity(self) -> list[Activity]:
        entries = self._store.read("activity", lambda data: [Activity(**entry) for entry in data.get("entries", ())])
        return [replace(entry, outcome="cancelled") if entry.outcome == "running" else entry for entry in entries]

    def keep_activity(self, entries: Iterable[Activity]) -> None:
        self._store.save("activity", {"entries": [asdict(entry) for entry in entries]})


def _app(data: dict[str, Any]) -> App:
    web_address(data["url"])
    return App(**data | {"origins": tuple(data["origins"])})


def _desk(data: Json) -> Desk:
    tabs = [KeptTab(tab["id"], tab["key"], _app(tab["app"]), web_address(tab["url"])) for tab in data.get("tabs", ())]
    return Desk([_app(app) for app in data.get("apps", ())], tabs, data.get("current"))
