"""The dialogs that connect the shell: a company's set-up by link or QR code, or a relay by hand."""

import asyncio
import importlib

import flet as ft

from mobile_shell.model.config import setup_link
from mobile_shell.model.config_fetch import read_setup
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import use_draft
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import address_field, use_form, use_secret_field
from mobile_shell.ui.setup_review import confirm_setup, shares_warning
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t

# A longer link's QR code is too fine for a camera at this size.
_LONGEST_CODE = 1200


def setup_buttons(window: Window) -> list[ft.Control]:
    async def scan() -> None:
        # The scanner belongs to chat, whose libraries the shell does not load until they are needed.
        with window.progress(t("Starting the scanner…", "正在启动扫码…")):
            scanner = await asyncio.to_thread(importlib.import_module, "mobile_shell.ui.chat.scanner")
        if text := await scanner.scan(window):
            await offer_setup(window, text)

    return [
        widgets.button(t("Scan QR code", "扫描二维码"), scan, icon=ft.Icons.QR_CODE_SCANNER_ROUNDED),
        widgets.button(t("Paste link", "粘贴链接"), lambda: paste_link(window), icon=ft.Icons.LINK_ROUNDED),
    ]


@opens_dialog
def paste_link(window: Window, dialog: Dialog) -> Sheet:
    link = use_draft()

    async def read() -> None:
        confirm_setup(window, await read_setup(link.text))

    field = link.bind(address_field(t("Set-up link", "配置链接"), hint="pagewire://setup?…"))
    about = t("The link from your company, or the address of its set-up file.", "公司提供的链接，或其配置文件的网址。")
    title = t("Set up from a link", "通过链接配置")
    return use_form(window, dialog, title, widgets.muted(about, 14), field, verb=t("Continue", "继续"), action=read)


async def offer_setup(window: Window, text: str) -> None:
    try:
        with window.progress(t("Reading the set-up…", "正在读取配置…")):
            confirm_setup(window, await read_setup(text))
    except ValueError as mistake:
        _refuse(window, local(mistake))


@opens_dialog
def _refuse(window: Window, dialog: Dialog, reason: str) -> Sheet:
    return Sheet(t("This is not a usable set-up", "此配置无法使用"), widgets.notice(reason, color=theme.BAD))


@opens_dialog
def change_relay(window: Window, dialog: Dialog) -> Sheet:
    """Asks for a relay's address and join key."""
    shell = window.shell
    relay, key = use_draft(shell.config.relay or ""), use_draft(shell.config.key or "")

    async def save() -> None:
        await shell.set_relay(relay.text, key.text)

    about = t(
        "Agents reach your apps through a relay. Your IT department can tell you its address and key.",
        "智能体通过中继访问你的应用。其地址和密钥可向公司的 IT 部门索取。",
    )
    return use_form(
        window,
        dialog,
        t("Relay", "中继"),
        widgets.muted(about, 14),
        relay.bind(address_field(t("Relay address", "中继地址"), "https://relay.example.com")),
        key.bind(use_secret_field(t("Join key (if it has one)", "加入密钥（如有）"))),
        shares_warning() if window.use_model(lambda: bool(window.shares)) else None,
        verb=t("Save", "保存"),
        action=save,
    )


@opens_dialog
def export_setup(window: Window, dialog: Dialog) -> Sheet:
    """This device's set-up, as a QR code and a link."""
    config = window.shell.config
    link = ft.use_memo(lambda: setup_link(config), [config])
    # Adapters seldom fit in a code, but the address that serves them does.
    if code := next((text for text in (link, config.address) if 0 < len(text) <= _LONGEST_CODE), None):
        picture = labels.qr_code(code, 300)
    else:
        picture = widgets.notice(
            t("This set-up is too long for a QR code. Send the link.", "配置过长，无法生成二维码，请发送链接。")
        )
    about = t(
        "It holds the relay, its join key and the company's apps, and none of your shares or logins.",
        "其中包含中继、加入密钥和公司应用，不含你的共享和登录信息。",
    )
    content = widgets.column(
        picture, widgets.muted(about, text_align=ft.TextAlign.CENTER), horizontal_alignment=widgets.CENTER
    )
    button = widgets.button(
        t("Copy link", "复制链接"), lambda: window.copy(link), "main", ft.Icons.CONTENT_COPY_ROUNDED
    )
    return Sheet(t("Set up another device", "配置另一台设备"), content, [button])
