"""The dialogs that add a source of tools."""

import flet as ft

from mobile_shell.chat.host import Host
from mobile_shell.chat.library import address_in, is_code, redeem_code
from mobile_shell.chat.markdown import web_host
from mobile_shell.ui import parts
from mobile_shell.ui.chat import bits
from mobile_shell.ui.chat.scanner import scan
from mobile_shell.ui.forms import show_form
from mobile_shell.ui.window import Window
from mobile_shell.words import t


async def _add(window: Window, host: Host, address: str, token: str = "") -> None:
    source = await host.library.add(address, token)
    window.toast(t(f"Added {source.name}", f"已添加 {source.name}"))


async def add_by_scan(window: Window, host: Host) -> None:
    if text := await scan(window):
        window.toast(t("Connecting…", "正在连接…"))
        try:
            await _add(window, host, text)
        except ValueError as mistake:
            window.toast(str(mistake))


def add_by_text(window: Window, host: Host, relay: str | None) -> None:
    def typed() -> None:
        code = is_code(entry.value)
        relay_field.visible, token.visible = code, not code and "://" in entry.value
        window.page.update(relay_field, token)

    def show_check(number: str) -> None:
        words = parts.muted(
            t("Confirm in the app, if it shows this number:", "如果应用中显示相同的数字，请在那里确认："), 14
        )
        check.content = parts.column(words, parts.heading(number, 40), spacing=0, horizontal_alignment=parts.CENTER)
        check.visible = True
        check.update()

    async def add() -> None:
        if not is_code(entry.value):
            await _add(window, host, entry.value, token.value)
            return
        try:
            address = await redeem_code(relay_field.value, entry.value, show_check)
        finally:
            check.visible = False
        await _add(window, host, address)

    entry = parts.field(t("Code or address", "配对码或地址"), on_change=typed, autocorrect=False, autofocus=True)
    relay_field = parts.field(
        t("Relay", "中继地址"), relay or "", hint_text="https://", autocorrect=False, visible=False
    )
    token = parts.field(t("Access token (optional)", "访问令牌（可选）"), password=True, visible=False)
    check = ft.Container(visible=False)
    about = t(
        "Type the six-character code that an app shows, or paste its link or any MCP server's address.",
        "输入应用显示的六位配对码，或粘贴它的链接、任意 MCP 服务器的地址。",
    )
    title = t("Add an app", "添加应用")
    show_form(
        window, title, parts.muted(about, 14), entry, relay_field, token, check, verb=t("Add", "添加"), action=add
    )


def add_by_link(window: Window, host: Host, link: str) -> None:
    """Any page or message can carry a link, so nothing is contacted before the person agrees."""
    try:
        address = address_in(link)
    except ValueError as mistake:
        window.toast(str(mistake))
        return
    about = t(
        "Your agent will be able to use its tools, and it will see what the agent sends it. Add it only if you opened "
        "this link yourself.",
        "智能体将可以使用它的工具，它也会看到智能体发送的内容。请仅在你本人打开此链接时添加。",
    )
    show_form(
        window,
        t("Add this app?", "添加此应用？"),
        parts.body(web_host(address) or "", 16, weight=bits.STRONG),
        parts.muted(about, 14),
        verb=t("Add", "添加"),
        action=lambda: _add(window, host, address),
    )
