"""A taught tool as its user reads and rewords it, before it is saved and after."""

from collections.abc import Callable
from functools import partial

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.naming import tool_title
from mobile_shell.teach.editing import MAX_DESCRIPTION, MAX_NAME, TOOL, Edits, name_for_agents, tool_of
from mobile_shell.teach.inference import Argument
from mobile_shell.teach.inference.parameters import BY_LABEL
from mobile_shell.teach.outline import outline
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component, use_draft
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.ui.window import Window
from mobile_shell.words import legible, local, t
from pagewire.adapters import Adapter, describe, describe_access, only_reads
from pagewire.adapters.format import Part

Require = Callable[[str, bool], object]
"""Takes an argument's key, and whether an agent must give it."""

_EXAMPLE = 60
_LONGEST_STEP = 2000


@component
def ToolWords(window: Window, adapter: Adapter, edits: Edits) -> ft.Control:
    name, tool = tool_of(adapter)
    return _use_fields(name, tool, edits, TOOL, t("What it is for", "用途说明"))


def _use_fields(name: str, part: Part, edits: Edits, key: str, purpose: str) -> ft.Control:
    """A hook. What the person has typed stays when the proposal changes."""
    title, about, rerender = str(tool_title(name, part)), str(part.get("description", "")), use_rerender()
    typed = use_draft(edits.names.get(key, title), restart_on=title)
    described = use_draft(edits.descriptions.get(key, about), restart_on=about)

    def rename() -> None:
        edits.names[key] = typed.text
        rerender()

    def describe_it() -> None:
        edits.descriptions[key] = described.text

    known_as = name_for_agents(typed.text, name) if key in edits.names and typed.text != part.get("title") else name
    helper = t(f"Agents know it as {known_as}", f"智能体看到的名称：{known_as}")
    return widgets.column(
        typed.bind(widgets.field(t("Name", "名称"), on_change=rename, max_length=MAX_NAME, counter="", helper=helper)),
        described.bind(
            widgets.field(
                purpose, on_change=describe_it, multiline=True, max_lines=5, max_length=MAX_DESCRIPTION, counter=""
            )
        ),
        spacing=20,
    )


@component
def Arguments(
    window: Window, adapter: Adapter, edits: Edits, drafted: tuple[Argument, ...], require: Require | None
) -> ft.Control:
    """`drafted` is empty for a saved tool."""
    keys, shown = {one.name: one.key for one in drafted}, {one.name: one.shown for one in drafted}
    rows = [
        _Argument(window, name, argument, edits, shown.get(name), require, key=keys.get(name, name))
        for name, argument in tool_of(adapter)[1].get("arguments", {}).items()
    ]
    nothing = widgets.body(t("Nothing. It does the same each time.", "无需提供，每次执行的内容都相同。"), 14)
    return widgets.section(t("What the agent gives", "智能体需要提供"), widgets.listing(rows) if rows else nothing)


@component
def _Argument(
    window: Window, name: str, argument: Part, edits: Edits, shown: object, require: Require | None, *, key: str
) -> ft.Control:
    is_open, set_open = ft.use_state(False)
    fields = _use_fields(name, argument, edits, name, t("A hint for the agent", "给智能体的提示"))
    optional = bool(argument.get("optional"))
    notes = (_kind(argument), optional and t("optional", "可选"), _example(shown))
    words = widgets.column(
        widgets.line(edits.names.get(name) or tool_title(name, argument), 14, weight=widgets.STRONG),
        widgets.line(" · ".join(note for note in notes if note), 12, color=theme.MUTED),
        spacing=0,
        expand=True,
    )
    icon = ft.Icon(ft.Icons.EXPAND_LESS_ROUNDED if is_open else ft.Icons.EDIT_OUTLINED, theme.MUTED, size=18)
    head = ft.Container(widgets.row(words, icon), padding=ft.Padding.symmetric(horizontal=12, vertical=8))
    label, needed = t("The agent must give it", "智能体必须提供"), None
    if require:
        switch = widgets.switch(label, not optional, lambda on: require(key, on))
        needed = widgets.row(widgets.body(label, 14, expand=True), switch)
    return widgets.column(
        widgets.pressable(head, lambda: set_open(not is_open), radius=0),
        ft.Container(widgets.column(fields, needed, spacing=0), padding=ft.Padding(12, 8, 12, 8), visible=is_open),
        spacing=0,
    )


def _kind(argument: Part) -> str:
    kinds = {"boolean": t("Yes or no", "是或否"), "file": t("A file", "文件"), "string": t("Text", "文本")}
    kind = (
        t("A date", "日期") if argument.get("format") == "date" else kinds.get(argument["type"], t("A number", "数字"))
    )
    if "enum" in argument or argument.get("description", "").startswith(BY_LABEL):
        kind = t("A choice", "选项")
    return t("A list", "列表") if argument.get("list") else kind


def _example(shown: object) -> str:
    if shown in (None, "", []) or isinstance(shown, bool):
        return ""
    text = " ".join((", ".join(map(str, shown)) if isinstance(shown, list) else str(shown)).split())[:_EXAMPLE]
    return t(f"such as {text}", f"例如 {text}")


@component
def Steps(window: Window, adapter: Adapter) -> ft.Control:
    """In plain words, and on request each request exactly."""
    exact, set_exact = ft.use_state(False)
    reads = only_reads(tool_of(adapter)[1])
    effect = t("It only looks things up.", "只查询，不做更改。") if reads else t("It changes data.", "会更改数据。")
    toggle = t("Show it simply", "显示简要说明") if exact else t("Show exactly what it sends", "显示发送的确切内容")
    return widgets.section(
        t("What it does", "它会做什么"),
        widgets.row(labels.tool_kind(reads), widgets.body(effect, 14, expand=True), spacing=8),
        _exactly(adapter) if exact else _simply(adapter),
        widgets.row(widgets.button(toggle, partial(set_exact, not exact), "plain", height=32, key="exact")),
    )


def _simply(adapter: Adapter) -> ft.Control:
    rows = (
        widgets.row(
            widgets.muted(f"{number}.", 14),
            widgets.body(local(step), 14, expand=True),
            spacing=8,
            vertical_alignment=widgets.START,
        )
        for number, step in enumerate(outline(adapter), 1)
    )
    return ft.Container(
        widgets.column(*rows, spacing=6), padding=12, bgcolor=theme.WELL, border_radius=12, key="simply"
    )


def _exactly(adapter: Adapter) -> ft.Control:
    """One long step is cut, and hides none that follows it."""
    lines = [f"{number}. {local(step)}" for number, step in enumerate(describe(adapter)[0].steps, 1)]
    cut = t("… (an export has the rest)", "…（导出的文件中有完整内容）")
    lines = [line[:_LONGEST_STEP] + cut * (len(line) > _LONGEST_STEP) for line in lines]
    return widgets.text_box("\n".join([*lines, *map(local, describe_access(adapter))]))


@component
def WhoGetsIt(window: Window, app: App, reads: bool) -> ft.Control | None:
    """The shares that have the app have each of its tools, at their own access level."""
    shares = window.use_model(
        lambda: [(share.id, share.name, share.access) for share in window.shell.grants.reaching(app)]
    )
    if not shares:
        return None
    outcomes = {
        "read": t("cannot use it", "无法使用"),
        "ask": t("asks you first", "会先询问你"),
        "full": t("runs it without asking", "无需询问即可运行"),
    }
    rows = [
        widgets.row(
            widgets.line(legible(name), 14, expand=True),
            widgets.pill(t("can use it", "可以使用"), theme.GOOD)
            if reads
            else widgets.pill(outcomes[access], theme.CAUTION if access == "full" else theme.MUTED),
            key=key,
        )
        for key, name, access in shares
    ]
    return widgets.section(t(f"Agents that have {app.name}", f"可使用{app.name}的智能体"), *rows)
