"""Language, theme, the relay and the company's set-up; and the notice of a damaged file."""

import flet as ft

from mobile_shell.model.config import Config
from mobile_shell.ui import labels, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.policy import PolicyCard
from mobile_shell.ui.relay_problem import RelayProblem
from mobile_shell.ui.setup import change_relay, export_setup, setup_buttons
from mobile_shell.ui.setup_review import UpdateNotice
from mobile_shell.ui.sign_in import AccountCard
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t


@component
def SettingsScreen(window: Window) -> ft.Control:
    """The language, the theme, the relay and the company's set-up."""
    config = window.use_model(lambda: window.shell.config)
    system = {"system": t("System", "跟随系统")}
    chat = {"system": t("Beside the app", "在应用旁"), "alone": t("On its own", "单独显示")}
    looks = widgets.card(
        _Preference(window, t("Language", "语言"), system | {"en": "English", "zh": "中文"}, key="language"),
        _Preference(
            window, t("Theme", "主题"), system | {"light": t("Light", "浅色"), "dark": t("Dark", "深色")}, key="theme"
        ),
        _Preference(window, t("Chat in a wide window", "宽窗口中的对话"), chat, key="chat") if window.wide else None,
    )
    secrets = (
        t(
            "Secrets are encrypted with a key in this device's secure storage.",
            "机密信息已加密，密钥保存在本设备的安全存储中。",
        )
        if window.shell.store.secure
        else t(
            "There is no secure storage here, so secrets are in files that only you can read.",
            "此处没有安全存储，机密信息保存在仅你可读的文件中。",
        )
    )
    return widgets.screen(
        t("Settings", "设置"),
        t("They apply to this device.", "仅对本设备生效。"),
        None,
        AccountCard(window),
        PolicyCard(window),
        looks,
        _Relay(window),
        _company(window, config),
        widgets.muted(secrets),
        wide=window.wide,
    )


@component
def _Preference(window: Window, title: str, options: dict[str, str], *, key: str) -> ft.Control:
    """The choice for the preference that `key` names."""

    def choose(value: str) -> None:
        window.preferences.set(key, value)
        window.redraws.request_now()

    choice = widgets.choice(options, window.use_model(lambda: window.preferences.get(key)), choose)
    if not window.wide:
        return widgets.section(title, choice)
    choice.width = 340
    return widgets.row(widgets.body(title, expand=True), choice)


@component
def _Relay(window: Window) -> ft.Control:
    """The relay's address and the state of the link to it."""

    def select() -> tuple[labels.Status, str | None]:
        session = window.shell.session
        if not session or not session.transport:
            return labels.link_status(session), session.relay if session else None
        over = "WebSocket" if session.transport == "websocket" else "HTTPS"
        return labels.link_status(session), f"{session.relay} · {over}"

    status, relay = window.use_model(select)
    title = widgets.row(widgets.body(t("Relay", "中继")), widgets.pill(*status), spacing=8)
    words = widgets.column(title, widgets.muted(relay) if relay else None, spacing=2, expand=True)
    change = widgets.button(t("Change", "更改") if relay else t("Set", "设置"), lambda: change_relay(window), "plain")
    return widgets.card(
        widgets.row(widgets.icon_tile(ft.Icons.CELL_TOWER_ROUNDED), words, change),
        RelayProblem(window, False),
    )


def _company(window: Window, config: Config) -> ft.Control:
    about = t("One link or QR code brings the relay and the apps.", "一个链接或二维码即可导入中继和应用。")
    words = widgets.column(
        widgets.body(config.name or t("Company set-up", "公司配置")), widgets.muted(about), spacing=2, expand=True
    )
    buttons = setup_buttons(window)
    if config.relay:
        buttons.append(
            widgets.button(t("Set up another device", "配置另一台设备"), lambda: export_setup(window), "plain")
        )
    return widgets.card(
        widgets.row(widgets.icon_tile(ft.Icons.APARTMENT_ROUNDED), words),
        UpdateNotice(window, False),
        widgets.row(*buttons, spacing=8, run_spacing=4, wrap=True),
        _Updates(window),
    )


@component
def _Updates(window: Window) -> ft.Control | None:
    """Where the set-up is reread. A failure shows only to someone who asks."""
    updates = window.shell.updates
    if not (address := window.use_model(lambda: updates.address)):
        return None

    async def check() -> None:
        with window.reporting(), window.progress(t("Reading the set-up…", "正在读取配置…")):
            await updates.check()
            if not updates.offered:
                window.toast(t("The set-up is up to date.", "配置已是最新。"))

    about = widgets.muted(t(f"Updates come from {address}", f"更新来自 {address}"), expand=True)
    return widgets.row(about, widgets.button(t("Check now", "立即检查"), check, "plain"))


@component
def StorageNotice(window: Window) -> ft.Control | None:
    """Above every screen until the user has read it, since it means that something stored is not there."""
    if not (notice := window.use_model(lambda: next(iter(window.shell.notices), None))):
        return None
    read = widgets.button(t("Dismiss", "知道了"), lambda: window.shell.dismiss(notice), "plain", height=32)
    return ft.Container(widgets.notice(local(notice), read), padding=8, key=notice)
