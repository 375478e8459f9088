"""Where the user types."""

from functools import partial

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat.layout import centred
from mobile_shell.ui.chat.pickers import pick_attachment
from mobile_shell.ui.chat.rows import attachment_chip
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component, use_draft
from mobile_shell.words import local, t


@component
def Composer(window: BaseWindow, chat: Chat) -> ft.Control:
    """The message, its attachments, and the button that sends it or stops the agent."""
    host, message = chat.host, use_draft()
    attach = ft.use_memo(ft.Ref[ft.IconButton], [])
    ready, busy, armed, has_model, attached, refusal = chat.use_model(
        lambda: (
            host.can_send and not host.refusal(message.text) and bool(message.text.strip() or host.attached),
            host.busy,
            host.swapping.over,
            bool(host.endpoint),
            [*host.attached],
            host.refusal(message.text),
        )
    )

    async def send() -> None:
        text = message.text
        if host.can_send and not host.refusal(text) and (text.strip() or host.attached):
            message.replace("")
            await host.send(text)
        if window.wide:
            await message.focus()
        elif attach.current:
            # A phone's keyboard would cover the answer. Flet has no blur(), so a button takes the focus.
            await attach.current.focus()  # type: ignore[no-untyped-call]

    async def press(*, stop: bool) -> None:
        if host.swapping.over and stop:
            host.swapping.begin()
            host.stop()
        elif host.swapping.over:
            await send()

    box = ft.TextField(
        multiline=True,
        shift_enter=True,
        min_lines=1,
        max_lines=6,
        text_size=15,
        border=ft.NoInputBorder(),
        content_padding=ft.Padding.symmetric(vertical=10),
        dense=True,
        hint_text=t("Say what you want done", "说说你想做什么")
        if has_model
        else t("Set a model to chat", "设置模型后即可对话"),
        hint_style=ft.TextStyle(color=ft.Colors.OUTLINE, weight=ft.FontWeight.NORMAL),
        on_change=chat.redraws.request,
        on_submit=send,
    )
    stop = busy and not ready
    if stop:
        icon, label, fill, ink = ft.Icons.STOP_ROUNDED, t("Stop", "停止"), theme.INK, theme.CARD
    else:
        icon, label, fill, ink = ft.Icons.ARROW_UPWARD_ROUNDED, t("Send", "发送"), theme.ACCENT, ft.Colors.ON_PRIMARY
    if disabled := not (armed and (stop or ready)):
        fill, ink = theme.WELL, ft.Colors.OUTLINE
    button = widgets.icon_button(
        icon, label, partial(press, stop=stop), disabled=disabled, bgcolor=fill, icon_color=ink
    )
    offer = t("Attach a resource or a prompt", "附加资源或提示词")
    inside = widgets.row(
        widgets.icon_button(
            ft.Icons.ADD_ROUNDED, offer, lambda: pick_attachment(window, host), icon_size=22, ref=attach
        ),
        ft.Semantics(content=message.bind(box), label=t("Message", "消息"), expand=True),
        button,
        spacing=4,
        vertical_alignment=ft.CrossAxisAlignment.END,
    )
    field = ft.Container(
        inside,
        padding=5,
        bgcolor=theme.CARD,
        border=ft.Border.all(1, theme.LINE),
        border_radius=26,
        shadow=ft.BoxShadow(blur_radius=14, color="#12000000", offset=ft.Offset(0, 3)),
    )
    chips = widgets.row(
        *(attachment_chip(each, partial(host.detach, each)) for each in attached), spacing=6, run_spacing=6, wrap=True
    )
    limit = ft.Semantics(content=widgets.notice(local(refusal)), live_region=True) if refusal else None
    return centred(
        widgets.column(limit, chips if attached else None, field, spacing=6), padding=ft.Padding(12, 2, 12, 12)
    )
