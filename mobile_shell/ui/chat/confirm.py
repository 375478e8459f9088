"""The dialogs that ask before something is lost."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.model.settling import Settling
from mobile_shell.ui import widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.forms import use_form
from mobile_shell.words import t


def confirm(window: BaseWindow, title: str, text: str, verb: str, action: widgets.Action) -> None:
    """A double tap does not answer it, and opens it once although each render makes another `action`."""
    opening = Settling(window.redraws.request_now)
    opening.begin()

    def draw(dialog: Dialog) -> Sheet:
        sheet = use_form(window, dialog, title, widgets.muted(text, 14), verb=verb, action=action, kind="danger")
        cancel, agree = sheet.actions
        return replace(
            sheet, actions=[cancel, ft.Container(agree, disabled=not window.use_model(lambda: opening.over))]
        )

    window.show_dialog(draw, subject=(title, text))


async def leave_chat(window: BaseWindow, host: Host, leave: Callable[[], Awaitable[None]]) -> None:
    """Leaving stops the agent, so it asks first while that is at work."""
    if host.mid_task:
        title = t("Stop and leave this chat?", "停止并离开此对话？")
        confirm(window, title, unfinished_work(host), t("Stop and leave", "停止并离开"), leave)
    else:
        await leave()


def unfinished_work(host: Host) -> str:
    """What stopping now would cost, or nothing."""
    if write := next((call for call in host.conversation.running if call.write), None):
        return t(
            f"“{write.title}” was sent to {write.app} and has not finished. If you stop now, it may still run.",
            f"“{write.title}”已发送到 {write.app}，尚未完成。即使现在停止，它仍可能执行。",
        )
    return t("The agent has not finished.", "智能体尚未完成工作。") if host.mid_task else ""
