"""What outlives a run of the shell, and the form in which it is stored."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from mobile_shell.apps import App, web_address
from mobile_shell.config import Config, parse_config, to_toml
from mobile_shell.storage import Json, Store
from mobile_shell.tabs import Tab
from pagewire.activity import Activity

T = TypeVar("T")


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
    def __init__(self, store: Store, report: Callable[[str], None]) -> None:
        """`report` hears when the disk refuses a write. The shell goes on."""
        self._store, self._report = store, report
        self._desk: Json = {}
        self._log: list[Json] = []
        self._writing: asyncio.Task[None] | None = None

    def _keep(self, name: str, data: Json) -> None:
        try:
            # Even a tab's address may hold a credential.
            self._store.save(name, data, secret=True)
        except OSError as problem:
            self._cannot_keep(problem)

    def _cannot_keep(self, problem: OSError) -> None:
        self._report(f"Cannot save to {self._store.folder}: {problem.strerror}. A restart will undo recent changes.")

    def config(self) -> Config | None:
        return self._store.read("config", lambda data: parse_config(data["toml"]) if data.get("toml") else None)

    def keep_config(self, config: Config) -> None:
        self._keep("config", {"toml": to_toml(config) if config.relay or config.apps else ""})

    def sessions(self, build: Callable[[Json], T]) -> T:
        return self._store.read("shares", build)

    def keep_sessions(self, sessions: Json) -> None:
        self._keep("shares", sessions)

    def desk(self) -> Desk:
        return self._store.read("tabs", _desk)

    def keep_desk(self, own_apps: list[App], tabs: list[Tab], current: Tab | None) -> None:
        desk = {
            "apps": [asdict(app) for app in own_apps],
            "tabs": [{"id": tab.id, "key": tab.key, "app": asdict(tab.app), "url": tab.home} for tab in tabs],
            "current": current and current.key,
        }
        if desk != self._desk:
            self._desk = desk
            self._keep("tabs", desk)

    def activity(self) -> list[Activity]:
        entries = self._store.read("activity", lambda data: [Activity(**entry) for entry in data.get("entries", ())])
        return [replace(entry, outcome="unknown") if entry.outcome == "running" else entry for entry in entries]

    def keep_activity(self, entries: Iterable[Activity]) -> None:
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
            self._cannot_keep(problem)
        finally:
            self._writing = None

    async def flush(self) -> None:
        if self._writing:
            await asyncio.shield(self._writing)


def _app(data: dict[str, Any]) -> App:
    web_address(data["url"])
    fields: dict[str, Any] = data | {"origins": tuple(data["origins"])}
    return App(**fields)


def _desk(data: Json) -> Desk:
    tabs = [KeptTab(tab["id"], tab["key"], _app(tab["app"]), web_address(tab["url"])) for tab in data.get("tabs", ())]
    return Desk([_app(app) for app in data.get("apps", ())], tabs, data.get("current"))
