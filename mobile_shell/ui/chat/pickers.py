"""The dialogs that list past chats, and resources and prompts to attach."""

from datetime import datetime
from typing import Any, cast

import flet as ft
import mcp_types as types

from mobile_shell.chat import attachments
from mobile_shell.chat.history import ChatSummary
from mobile_shell.chat.host import Host
from mobile_shell.chat.results import clip
from mobile_shell.chat.sources import Source
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.chat.confirm import confirm, leave_chat, unfinished_work
from mobile_shell.ui.chat.form import use_schema_form
from mobile_shell.ui.chat.waiting import wait_for, while_open
from mobile_shell.ui.components import use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.words import local, t

_MOST = 40
_FEW = 8


def _item(icon: ft.IconData, title: str, detail: str, on_click: widgets.Action, key: str | None = None) -> ft.Control:
    below = widgets.line(clip(" ".join(detail.split()), 200), 12, color=theme.MUTED) if detail else None
    words = widgets.column(widgets.line(title, 14), below, spacing=1, expand=True)
    inside = widgets.row(ft.Icon(icon, size=20, color=theme.MUTED), words)
    return widgets.pressable(ft.Container(inside, padding=ft.Padding(14, 11, 14, 11)), on_click, radius=0, key=key)


def _use_search() -> tuple[str, ft.Control]:
    """What was typed, in lower case, and its field."""
    draft = use_draft()
    field = widgets.field(
        t("Search", "搜索"), on_change=use_rerender(), prefix_icon=ft.Icons.SEARCH_ROUNDED, dense=True
    )
    return draft.text.strip().casefold(), draft.bind(field)


def _more(left: int) -> ft.Control | None:
    return widgets.muted(t(f"Search to find {left:,} more.", f"另有 {left:,} 项，请使用搜索。")) if left > 0 else None


@opens_dialog
def pick_chat(window: BaseWindow, dialog: Dialog, host: Host) -> Sheet:
    """Lists past chats, to open or delete."""
    wanted, search = _use_search()
    # Listing them reads the disk, so it is not done at each redraw.
    chats, set_chats = ft.use_state(ft.use_memo(host.history.chats, []))

    def row(past: ChatSummary) -> ft.Control:
        async def reopen() -> None:
            dialog.close()
            if past.id != host.conversation.id:
                await leave_chat(window, host, lambda: host.open(past.id))

        async def delete() -> None:
            await host.delete(past.id)
            set_chats(host.history.chats())

        def ask() -> None:
            text = f"{title}\n{unfinished_work(host) if past.id == host.conversation.id else ''}".strip()
            confirm(window, t("Delete this chat?", "删除此对话？"), text, t("Delete", "删除"), delete)

        title, changed = past.title or t("Untitled", "未命名"), f"{datetime.fromtimestamp(past.changed):%Y-%m-%d %H:%M}"
        return widgets.row(
            ft.Container(_item(ft.Icons.CHAT_BUBBLE_OUTLINE_ROUNDED, title, changed, reopen), expand=True),
            widgets.icon_button(ft.Icons.DELETE_OUTLINE_ROUNDED, t("Delete", "删除"), ask),
            spacing=0,
            key=past.id,
        )

    results: ft.Control = widgets.muted(t("There is no chat here.", "没有对话。"), 14)
    if found := [past for past in chats if wanted in past.title.casefold()]:
        results = widgets.column(widgets.listing(map(row, found[:_MOST])), _more(len(found) - _MOST))
    return Sheet(t("Past chats", "历史对话"), widgets.column(search if wanted or len(chats) > _FEW else None, results))


@opens_dialog
def pick_attachment(window: BaseWindow, dialog: Dialog, host: Host) -> Sheet:
    """Lists each source's resources and prompts."""
    wanted, search = _use_search()
    on_offer, set_on_offer = ft.use_state(cast(list[attachments.Listing] | None, None))

    async def fetch() -> None:
        set_on_offer(await attachments.on_offer(host.library.sources))

    def row(source: Source, offer: attachments.Offer) -> ft.Control:
        async def choose() -> None:
            dialog.close()
            with window.reporting():
                if schema := attachments.blanks(offer):
                    _fill_blanks(window, host, source, offer, schema)
                else:
                    await wait_for(window, attachments.title(offer), host.attach(source, offer, {}))

        icon = ft.Icons.AUTO_AWESOME_OUTLINED if isinstance(offer, types.Prompt) else ft.Icons.DESCRIPTION_OUTLINED
        return _item(icon, attachments.title(offer), offer.description or "", choose, key=str(id(offer)))

    ft.on_mounted(fetch)
    title = t("Resources and prompts", "资源和提示词")
    if on_offer is None:
        return Sheet(title, widgets.row(widgets.spinner(24), alignment=ft.MainAxisAlignment.CENTER))
    sections: list[ft.Control] = []
    for source, offers, problem in on_offer:
        if problem:
            sections.append(widgets.section(source.name, widgets.muted(local(problem)), key=str(id(source))))
        elif found := [offer for offer in offers if wanted in attachments.title(offer).casefold()]:
            listing = widgets.listing(row(source, offer) for offer in found[:_MOST])
            sections.append(widgets.section(source.name, listing, _more(len(found) - _MOST), key=str(id(source))))
    nothing = widgets.muted(t("No open app offers a resource or a prompt.", "已打开的应用没有提供资源或提示词。"), 14)
    many = sum(len(offers) for _, offers, _ in on_offer) > _FEW
    return Sheet(title, widgets.column(search if many else None, *(sections or [nothing])))


@opens_dialog
def _fill_blanks(
    window: BaseWindow, dialog: Dialog, host: Host, source: Source, offer: attachments.Offer, schema: dict[str, Any]
) -> Sheet:
    """Asks for a prompt's arguments, or a resource template's."""
    form = use_schema_form(schema)

    async def attach() -> None:
        if (values := form.answer()) is None:
            raise ValueError(t("Fill in the marked fields.", "请填写标出的字段。"))
        await while_open(dialog, host.attach(source, offer, values))

    return use_form(window, dialog, attachments.title(offer), form.draw(), verb=t("Attach", "附加"), action=attach)
