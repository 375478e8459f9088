"""The dialogs that list past chats, and resources and prompts to attach."""

from datetime import datetime

import flet as ft
import mcp_types as types

from mobile_shell.chat import attachments
from mobile_shell.chat.history import ChatSummary
from mobile_shell.chat.host import Host
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import Source
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.chat.form import FormView
from mobile_shell.ui.forms import show_form
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import t

_MOST = 40


def _item(icon: ft.IconData, title: str, detail: str, on_click: parts.Handler) -> ft.Control:
    below = parts.line(clip(" ".join(detail.split()), 200), 12, color=theme.MUTED) if detail else None
    words = parts.column(parts.line(title, 14), below, spacing=1, expand=True)
    inside = parts.row(ft.Icon(icon, size=20, color=theme.MUTED), words)
    return parts.pressable(ft.Container(inside, padding=ft.Padding(14, 11, 14, 11)), on_click, radius=0)


def _search(on_change: parts.Handler) -> ft.TextField:
    return parts.field(t("Search", "搜索"), on_change=on_change, prefix_icon=ft.Icons.SEARCH_ROUNDED, dense=True)


def _more(left: int) -> ft.Control | None:
    return parts.muted(t(f"Search to find {left:,} more.", f"另有 {left:,} 项，请使用搜索。")) if left > 0 else None


def pick_chat(window: Window, host: Host) -> None:
    def row(past: ChatSummary) -> ft.Control:
        async def reopen() -> None:
            window.close_dialog(dialog)
            if past.id != host.conversation.id:
                await host.open(past.id)

        async def delete() -> None:
            await host.delete(past.id)
            redraw()

        def confirm() -> None:
            show_form(
                window,
                t("Delete this chat?", "删除此对话？"),
                parts.muted(title, 14),
                verb=verb,
                action=delete,
                kind="danger",
            )

        title, verb = past.title or t("Untitled", "未命名"), t("Delete", "删除")
        item = _item(
            ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED,
            title,
            f"{datetime.fromtimestamp(past.changed):%Y-%m-%d %H:%M}",
            reopen,
        )
        return parts.row(
            ft.Container(item, expand=True),
            parts.icon_button(ft.Icons.DELETE_OUTLINE_ROUNDED, verb, confirm),
            spacing=0,
        )

    def draw() -> ft.Control:
        found = [past for past in host.history.chats() if search.value.strip().casefold() in past.title.casefold()]
        if not found:
            return parts.muted(t("There is no chat here.", "没有对话。"), 14)
        return parts.column(parts.listing([row(past) for past in found[:_MOST]]), _more(len(found) - _MOST))

    def redraw() -> None:
        results.content = draw()
        results.update()

    search = _search(redraw)
    results = ft.Container(draw())
    content = parts.column(search if len(host.history.chats()) > 8 else None, results)
    dialog = window.show_dialog(Dialog(t("Past chats", "历史对话"), content))


async def pick_attachment(window: Window, host: Host) -> None:
    def row(source: Source, offer: attachments.Offer) -> ft.Control:
        async def choose() -> None:
            window.close_dialog(dialog)
            try:
                await _attach(window, host, source, offer)
            except ValueError as mistake:
                window.toast(str(mistake))

        icon = ft.Icons.AUTO_AWESOME_OUTLINED if isinstance(offer, types.Prompt) else ft.Icons.DESCRIPTION_OUTLINED
        return _item(icon, attachments.title(offer), offer.description or "", choose)

    def redraw() -> None:
        sections: list[ft.Control] = []
        for source, offers, problem in on_offer:
            if problem:
                sections.append(parts.section(source.name, parts.muted(problem)))
            elif found := [o for o in offers if search.value.strip().casefold() in attachments.title(o).casefold()]:
                listing = parts.listing([row(source, offer) for offer in found[:_MOST]])
                sections.append(parts.section(source.name, listing, _more(len(found) - _MOST)))
        nothing = parts.muted(t("No open app offers a resource or a prompt.", "已打开的应用没有提供资源或提示词。"), 14)
        results.content = parts.column(*(sections or [nothing]))
        window.page.update(search, results)

    search = _search(redraw)
    search.visible = False
    results = ft.Container(parts.row(bits.spinner(24), alignment=ft.MainAxisAlignment.CENTER))
    dialog = window.show_dialog(Dialog(t("Resources and prompts", "资源和提示词"), parts.column(search, results)))
    on_offer = await attachments.on_offer(host.library.sources)
    search.visible = sum(len(offers) for _, offers, _ in on_offer) > 8
    if window.shows(dialog):
        redraw()


async def _attach(window: Window, host: Host, source: Source, offer: attachments.Offer) -> None:
    if not (schema := attachments.blanks(offer)):
        await host.attach(source, offer, {})
        return

    async def attach() -> None:
        if (values := form.answer()) is None:
            raise ValueError(t("Fill in the marked fields.", "请填写标出的字段。"))
        await host.attach(source, offer, values)

    form = FormView(schema)
    show_form(window, attachments.title(offer), form.draw(), verb=t("Attach", "附加"), action=attach)
