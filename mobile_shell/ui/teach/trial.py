"""The dialog that tries a tool."""

import asyncio
from functools import partial
from typing import Any, NamedTuple, cast

import flet as ft
from mcp_types import CallToolResult

from mobile_shell.chat.entries import Part
from mobile_shell.chat.results import digest
from mobile_shell.model.apps import App
from mobile_shell.model.naming import tool_title
from mobile_shell.teach.editing import tool_of
from mobile_shell.teach.trial import file_value, form_schema
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.form import use_schema_form
from mobile_shell.ui.chat.result_parts import draw_part
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t
from pagewire.adapters import Adapter, only_reads
from pagewire.wire.failures import FATE_KEY
from pagewire.wire.jsonrpc import Message, member


class _Result(NamedTuple):
    headline: str
    worked: bool
    parts: list[Part]


@opens_dialog
def trial(window: Window, dialog: Dialog, app: App, adapter: Adapter, values: dict[str, Any]) -> Sheet:
    name, tool = tool_of(adapter)
    reads, picker = only_reads(tool), ft.use_memo(ft.FilePicker, [])
    form = use_schema_form(form_schema(adapter), values, for_tool=True)
    slots = {key: argument for key, argument in tool.get("arguments", {}).items() if argument["type"] == "file"}
    files, set_files = ft.use_state(cast(dict[str, list[Message]], {}))
    result, set_result = ft.use_state(cast(_Result | None, None))
    problem, set_problem = ft.use_state("")
    # A second press can arrive before the render that disables the button.
    running = ft.use_ref(False)
    busy, set_busy = ft.use_state(False)

    async def pick(key: str) -> None:
        if picked := await picker.pick_files(with_data=True, allow_multiple=bool(slots[key].get("list"))):
            set_files(files | {key: [file_value(file.name, file.bytes or b"") for file in picked]})

    async def run() -> None:
        if running.current or (typed := form.answer()) is None:
            return
        running.current = True
        set_busy(True)
        set_problem("")
        chosen = {key: some if slots[key].get("list") else some[0] for key, some in files.items()}
        try:
            answer = await window.shell.teacher.run(app, adapter, typed | chosen)
            set_result(found := await asyncio.to_thread(_read, answer))
            if dialog.closed.is_set():
                window.toast(found.headline)
        except ValueError as obstacle:
            set_problem(local(obstacle))
        finally:
            running.current = False
            set_busy(False)

    def file_row(key: str) -> ft.Control:
        names = ", ".join(file["name"] for file in files.get(key, ()))
        label = widgets.column(
            widgets.body(tool_title(key, slots[key]), 14),
            widgets.muted(names) if names else None,
            spacing=0,
            expand=True,
        )
        return widgets.row(
            label, widgets.button(t("Choose a file", "选择文件"), partial(pick, key), height=38), key=key
        )

    warning = t(
        f"This is no rehearsal: it really changes data in {app.name}, as you.",
        f"这不是演习：它会以你的身份真正更改{app.name}中的数据。",
    )
    asking = widgets.column(
        widgets.muted(t("It only looks things up.", "只查询，不做更改。"), 14) if reads else widgets.notice(warning),
        form.draw(),
        *map(file_row, slots),
        spacing=16,
        visible=not result,
    )
    back = t("Back to the tool", "返回工具")
    if result:
        actions = [
            widgets.button(t("Try again", "再试一次"), lambda: set_result(None), "plain"),
            widgets.button(back, dialog.close, "main"),
        ]
    else:
        verb = t("Run it", "运行") if reads else t("Run it for real", "真正运行")
        actions = [widgets.button(back, dialog.close, "plain"), widgets.button(verb, run, "main", busy=busy)]
    title = tool_title(name, tool)
    content = widgets.column(asking, _draw(window, result) if result else None, spacing=0)
    return Sheet(t(f"Try “{title}”", f"试用“{title}”"), content, actions, problem)


def _read(answer: Message) -> _Result:
    result = CallToolResult.model_validate(answer)
    _, parts = digest(result.content, result.structured_content)
    if not result.is_error:
        return _Result(t("It worked. An agent would get this:", "运行成功。智能体会收到："), True, parts)
    headlines = {
        "not_run": t("It did not run, and changed nothing.", "没有运行，也没有更改任何内容。"),
        "unknown": t(
            "It may have run. Look in the app before you try again.", "可能已经运行。再试之前请先到应用中查看。"
        ),
    }
    failed = t("It did not work.", "没有成功。")
    return _Result(headlines.get(str(member(answer, "_meta").get(FATE_KEY)), failed), False, parts)


def _draw(window: Window, result: _Result) -> ft.Control:
    icon, colour = (ft.Icons.CHECK_CIRCLE_ROUNDED, theme.GOOD) if result.worked else (ft.Icons.ERROR_ROUNDED, theme.BAD)
    head = widgets.row(
        ft.Icon(icon, colour, size=20), widgets.body(result.headline, weight=widgets.STRONG, expand=True), spacing=8
    )
    parts = widgets.column(*(draw_part(window, part, whole=True) for part in result.parts), spacing=8)
    return widgets.column(
        ft.Semantics(content=head, live_region=True),
        ft.Container(parts, padding=12, bgcolor=theme.WELL, border_radius=12),
    )
