"""What one set-up changes of another, in words for the person who confirms it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.app_tools import AppTools
from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.config import Config
from mobile_shell.model.naming import tool_title
from pagewire.adapters import ToolSummary, describe, describe_access
from pagewire.wire.access import fingerprint
from pagewire.wording import Text


@dataclass(frozen=True)
class AdapterTool:
    """One tool of an adapter, as people read it."""

    title: str
    summary: ToolSummary
    definition: str
    """Differs whenever anything that the tool runs by does."""


@dataclass(frozen=True)
class ToolChange:
    kind: Literal["new", "changed", "removed"]
    tool: AdapterTool
    steps_before: Sequence[Text] = ()
    """Of a changed tool."""


@dataclass(frozen=True)
class AppChange:
    app: App
    """As it would be listed."""
    new: bool
    turns_on: bool
    """Its page tools are off now, and would be on."""
    notes: list[Text]
    tools: list[ToolChange]
    access: list[Text]
    """What its adapters would newly read besides their tools' steps."""

    def __bool__(self) -> bool:
        return bool(self.new or self.turns_on or self.notes or self.tools or self.access)


@dataclass(frozen=True)
class SetupChange:
    """What a set-up would do, for the user to read before they confirm it."""

    config: Config
    """The set-up as it would hold, with what it keeps of the present one."""
    removed: list[App]
    ends_shares: bool
    notes: list[Text]
    apps: list[AppChange]
    """Each of the set-up's apps, changed or not, and those of the user's own that it changes."""


def tools_of(adapters: Sequence[Adapter]) -> dict[str, AdapterTool]:
    """By name. Of two with one name the earlier keeps it, as in the page."""
    found: dict[str, AdapterTool] = {}
    for adapter in filter(lambda one: one.text, adapters):
        shared = fingerprint({key: part for key, part in adapter.data.items() if key not in _NOT_RUN})
        for summary in describe(adapter.data):
            tool = adapter.tools[summary.name]
            found.setdefault(
                summary.name, AdapterTool(tool_title(summary.name, tool), summary, shared + fingerprint(tool))
            )
    return found


_NOT_RUN = ("$schema", "name", "description", "tools")


def access_of(adapters: Sequence[Adapter]) -> list[Text]:
    """What the adapters read besides their tools' steps."""
    return list(dict.fromkeys(line for one in adapters if one.text for line in describe_access(one.data)))


def differs(config: Config, before: Config) -> bool:
    """Whether there is anything to confirm. Where an adapter came from, and the apps' order, change nothing."""

    def essence(some: Config) -> object:
        apps = {
            app.key: (app.name, app.url, app.description, app.origins, app.page_tools, app.exclude) for app in some.apps
        }
        adapters = {app.key: [one.text and fingerprint(one.data) for one in app.adapters] for app in some.apps}
        return some.relay, some.key, some.name, some.authorities, some.address, apps, adapters

    return essence(config) != essence(before)


def change_to(config: Config, catalogue: Catalogue, *, has_shares: bool) -> SetupChange:
    before, listed = catalogue.config, catalogue.apps_with(config)
    # Limits that hold already, unconfirmed, are still told as changes.
    tools, tools_before = AppTools(lambda: listed), AppTools(lambda: catalogue.apps)
    tools.switches = tools_before.switches = catalogue.tools.switches
    # Without the names that the user gave, which no set-up changes.
    earlier = {app.key: app for app in catalogue.apps_with(before)}
    apps = [_app_change(app, earlier.get(app.key), tools, tools_before) for app in listed]
    return SetupChange(
        config,
        catalogue.removed_by(config),
        config.relay != before.relay and has_shares,
        list(_notes(config, before)),
        [change for change in apps if change or not change.app.own],
    )


def _notes(config: Config, before: Config) -> Iterator[Text]:
    if before.relay and config.relay != before.relay:
        yield Text(f"The relay is no longer {before.relay}.", f"中继不再是 {before.relay}。")
    elif before.relay and config.key != before.key:
        yield Text("The relay has a new join key.", "中继的加入密钥已更换。")
    if before.name and config.name != before.name:
        yield Text(f"The set-up was called {before.name}.", f"此配置原名为“{before.name}”。")
    if config.address and config.address != before.address:
        yield Text(
            f"Pagewire will look for updates at {config.address}, and ask you before it uses one.",
            f"Pagewire 会在 {config.address} 查找更新，使用前会先征求你的同意。",
        )
    elif before.address and not config.address:
        yield Text(f"Updates no longer come from {before.address}.", f"不再从 {before.address} 获取更新。")


def _app_change(app: App, before: App | None, tools: AppTools, tools_before: AppTools) -> AppChange:
    was_on, on = tools_before.page_tools(app), tools.page_tools(app)
    notes = list(_app_notes(app, before)) if before else []
    if tools.forbidden(app) and not (before and tools_before.forbidden(before)):
        notes.append(Text("Page tools are not allowed here.", "此应用不允许使用页面工具。"))
    elif was_on and not on:
        notes.append(Text("Page tools are turned off.", "页面工具将被关闭。"))
    elif before and not on and tools_before.forbidden(before) and not tools.forbidden(app):
        notes.append(Text("You may now turn page tools on.", "现在你可以开启页面工具。"))
    closed, closed_before = tools.excluded(app), tools_before.excluded(before) if before else []
    if paths := ", ".join(path for path in closed if path not in closed_before):
        notes.append(Text(f"Page tools keep out of {paths}", f"页面工具不会访问 {paths}"))
    if paths := ", ".join(path for path in closed_before if path not in closed):
        notes.append(Text(f"Page tools no longer keep out of {paths}", f"页面工具不再回避 {paths}"))
    if before and on and (folder := tools_before.folder_kept_to(before)) and not tools.folder_kept_to(app):
        notes.append(Text(f"Page tools no longer stay within {folder}", f"页面工具不再限于 {folder}"))
    adapters_before = before.adapters if before else ()
    known = access_of(adapters_before)
    access = [line for line in access_of(app.adapters) if line not in known]
    changes = tool_changes(app.adapters, adapters_before)
    if not (changes or access) and [one.data for one in app.adapters] != [one.data for one in adapters_before]:
        notes.append(Text("Its adapter has changed, but none of its tools.", "其适配器有改动，但工具没有变化。"))
    return AppChange(app, not before, on and not was_on, notes, changes, access)


def _app_notes(app: App, before: App) -> Iterator[Text]:
    if app.name != before.name:
        yield Text(f"It was called {before.name}.", f"原名为“{before.name}”。")
    if app.url != before.url:
        yield Text(f"Its address was {before.url}", f"原网址为 {before.url}")
    if app.description != before.description:
        yield Text(f"Its description is now “{app.description}”.", f"说明已改为“{app.description}”。")
    if sites := ", ".join(origin for origin in app.origins if origin not in before.origins):
        yield Text(f"Its tools now also reach {sites}", f"其工具现在还可访问 {sites}")
    if sites := ", ".join(origin for origin in before.origins if origin not in app.origins):
        yield Text(f"Its tools no longer reach {sites}", f"其工具不再访问 {sites}")


def tool_changes(adapters: Sequence[Adapter], before: Sequence[Adapter]) -> list[ToolChange]:
    tools, earlier = tools_of(adapters), tools_of(before)
    found = [
        ToolChange("changed", tool, earlier[name].summary.steps) if name in earlier else ToolChange("new", tool)
        for name, tool in tools.items()
        if name not in earlier or earlier[name].definition != tool.definition
    ]
    return found + [ToolChange("removed", tool) for name, tool in earlier.items() if name not in tools]
