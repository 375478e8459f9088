"""The dialogs that add a source of tools."""

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.chat.library import address_in, is_code
from mobile_shell.chat.markdown import web_host
from mobile_shell.ui import widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.chat.scanner import scan
from mobile_shell.ui.chat.waiting import wait_for, while_open
from mobile_shell.ui.components import use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.words import t


async def _add(window: BaseWindow, host: Host, address: str, token: str = "") -> None:
    before = host.library.sources
    source = await host.add_source(address, token)
    if source in before:
        window.toast(t(f"{source.name} is already here", f"{source.name} 已在此对话中"))
    else:
        window.toast(t(f"Added {source.name}", f"已添加 {source.name}"))


async def add_by_scan(window: BaseWindow, host: Host) -> None:
    if text := await scan(window):
        with window.reporting():
            await wait_for(window, t("Add an app", "添加应用"), _add(window, host, text))


@opens_dialog
def add_by_text(window: BaseWindow, dialog: Dialog, host: Host) -> Sheet:
    """Asks for a pairing code, a share's link or any MCP server's address."""
    entry, relay, token = use_draft(), use_draft(window.relay), use_draft()
    check, set_check = ft.use_state("")

    async def add() -> None:
        if not is_code(entry.text):
            await _add(window, host, entry.text, token.text)
            return
        try:
            address = await host.redeem(relay.text, entry.text, set_check)
        finally:
            set_check("")
        await _add(window, host, address)

    code, anywhere = is_code(entry.text), not host.shares_only
    fields = (
        entry.bind(
            widgets.field(
                t("Code or address", "配对码或地址"), on_change=use_rerender(), autocorrect=False, autofocus=True
            )
        ),
        relay.bind(
            widgets.field(t("Relay", "中继地址"), hint_text="https://", autocorrect=False, visible=code and anywhere)
        ),
        token.bind(
            widgets.field(
                t("Access token (optional)", "访问令牌（可选）"),
                password=True,
                visible=anywhere and not code and "://" in entry.text,
            )
        ),
    )
    words = widgets.muted(
        t("Confirm in the app, if it shows this number:", "如果应用中显示相同的数字，请在那里确认："), 14
    )
    number = (
        widgets.column(words, widgets.heading(check, 40), spacing=0, horizontal_alignment=widgets.CENTER)
        if check
        else None
    )
    about = t(
        "Type the six-character code that an app shows, or paste its link or any MCP server's address.",
        "输入应用显示的六位配对码，或粘贴它的链接、任意 MCP 服务器的地址。",
    )
    if not anywhere:
        about = t(
            "Type the six-character code that an app shows, or paste its link.",
            "输入应用显示的六位配对码，或粘贴它的链接。",
        )
    title, content = t("Add an app", "添加应用"), (widgets.muted(about, 14), *fields, number)
    return use_form(window, dialog, title, *content, verb=t("Add", "添加"), action=lambda: while_open(dialog, add()))


def add_by_link(window: BaseWindow, host: Host, link: str) -> None:
    """Any page or message can carry a link, so nothing is contacted before the user agrees."""
    with window.reporting():
        _confirm_link(window, host, address_in(link))


@opens_dialog
def _confirm_link(window: BaseWindow, dialog: Dialog, host: Host, address: str) -> Sheet:
    about = t(
        "Your agent will be able to use its tools, and it will see what the agent sends it. Add it only if you opened "
        "this link yourself.",
        "智能体将可以使用它的工具，它也会看到智能体发送的内容。请仅在你本人打开此链接时添加。",
    )
    return use_form(
        window,
        dialog,
        t("Add this app?", "添加此应用？"),
        widgets.body(web_host(address) or "", 16, weight=widgets.STRONG),
        widgets.muted(about, 14),
        verb=t("Add", "添加"),
        action=lambda: while_open(dialog, _add(window, host, address)),
    )
