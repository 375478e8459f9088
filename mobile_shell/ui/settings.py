"""Language, theme, the relay and the company's set-up; and the reports of damaged files."""

import flet as ft

from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.preferences import Preferences
from mobile_shell.ui.screen import Context, Region
from mobile_shell.ui.setup import change_relay, hand_on, setup_buttons
from mobile_shell.words import t


class SettingsScreen(Region):
    def __init__(self, context: Context, preferences: Preferences) -> None:
        super().__init__(context)
        self._preferences = preferences

    def state(self) -> object:
        session = self.shell.session
        return self.shell.config, labels.link_status(session), session and session.problem

    def draw(self) -> ft.Control:
        system = {"system": t("System", "跟随系统")}
        looks = parts.card(
            self._choice(t("Language", "语言"), "language", system | {"en": "English", "zh": "中文"}),
            self._choice(
                t("Theme", "主题"), "theme", system | {"light": t("Light", "浅色"), "dark": t("Dark", "深色")}
            ),
        )
        secrets = (
            t(
                "Secrets are encrypted with a key in this device's secure storage.",
                "机密信息已加密，密钥保存在本设备的安全存储中。",
            )
            if self.shell.store.secure
            else t(
                "There is no secure storage here, so secrets are in files that only you can read.",
                "此处没有安全存储，机密信息保存在仅你可读的文件中。",
            )
        )
        return self.titled(
            t("Settings", "设置"),
            t("They apply to this device.", "仅对本设备生效。"),
            None,
            looks,
            self._relay(),
            self._company(),
            parts.muted(secrets),
        )

    def _choice(self, title: str, name: str, options: dict[str, str]) -> ft.Control:
        def choose(value: str) -> None:
            self._preferences.set(name, value)
            self.context.refresh()

        choice = parts.Choice(options, self._preferences.get(name), choose).control
        if not self.window.wide:
            return parts.section(title, choice)
        choice.width = 340
        return parts.row(parts.body(title, expand=True), choice)

    def _relay(self) -> ft.Control:
        session = self.shell.session
        title = parts.row(parts.body(t("Relay", "中继")), parts.pill(*labels.link_status(session)), spacing=8)
        words = parts.column(title, parts.muted(session.relay) if session else None, spacing=2, expand=True)
        change = parts.button(
            t("Change", "更改") if session else t("Set", "设置"), lambda: change_relay(self.context), "plain"
        )
        problem = parts.notice(session.problem, color=theme.BAD) if session and session.problem else None
        return parts.card(parts.row(parts.emblem(ft.Icons.CELL_TOWER_ROUNDED), words, change), problem)

    def _company(self) -> ft.Control:
        config = self.shell.config
        about = t("One link or QR code brings the relay and the apps.", "一个链接或二维码即可导入中继和应用。")
        words = parts.column(
            parts.body(config.name or t("Company set-up", "公司配置")), parts.muted(about), spacing=2, expand=True
        )
        buttons = setup_buttons(self.context)
        if config.relay:
            buttons.append(
                parts.button(t("Set up another device", "配置另一台设备"), lambda: hand_on(self.context), "plain")
            )
        return parts.card(
            parts.row(parts.emblem(ft.Icons.APARTMENT_ROUNDED), words),
            parts.row(*buttons, spacing=8, run_spacing=4, wrap=True),
        )


class Reports(Region):
    """Above every screen until the person has read it, since it means that something stored is not there."""

    def state(self) -> object:
        return self.shell.notices[:1]

    def draw(self) -> ft.Control | None:
        if not self.shell.notices:
            return None
        report = self.shell.notices[0]
        read = parts.button(t("Dismiss", "知道了"), lambda: self.shell.dismiss(report), "plain", height=32)
        return ft.Container(parts.notice(t(report, f"保存的数据出现问题：{report}"), read), padding=8)
