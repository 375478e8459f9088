"""The bar at the top of every screen: the link's state or, while an agent works, what it does and how to stop it."""

import math
import time

import flet as ft

from mobile_shell.ui import assets, labels, parts, theme
from mobile_shell.ui.screen import Context, Region
from mobile_shell.words import legible, t
from pagewire.activity import Activity

# Most calls end before a frame is drawn, and an agent thinks between them.
LINGER = 8.0
# Resume appears where Stop was, and must not take the second half of a double tap.
_DOUBLE_TAP = 0.7


class StatusBar(Region):
    """Its height never changes, so nothing below it moves under a finger."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, height=52)
        self._last_work = self._stopped = -math.inf
        self._newest = self._newest_call()
        self._doing = parts.line("", 12, color=ft.Colors.ON_PRIMARY)
        self._logo = assets.LOGO.read_bytes()

    def worked_within(self, seconds: float) -> bool:
        return bool(self.window.stop_work) or self._called_within(seconds)

    def _called_within(self, seconds: float) -> bool:
        return time.monotonic() < self._last_work + seconds

    def _newest_call(self) -> Activity | None:
        session = self.shell.session
        return session.activity[-1] if session and session.activity else None

    def state(self) -> object:
        mode = self._mode()
        return (labels.link_status(self.shell.session), self.shell.config.name) if mode == "idle" else mode

    def _mode(self) -> str:
        session = self.shell.session
        if session and session.paused and not self.window.stop_work:
            return "stopped"
        return "working" if self.worked_within(LINGER) else "idle"

    def refresh(self) -> None:
        session, call = self.shell.session, self._newest_call()
        if session and not session.paused and (session.working or (call and call is not self._newest)):
            self._last_work = time.monotonic()
        self._newest = call
        doing = t("Chat", "对话")
        if session and call and self._called_within(LINGER):
            call = next((other for other in reversed(session.activity) if other.outcome == "running"), call)
            doing = legible(f"{call.share} · {call.name or call.method}")
        # Only the words change from call to call. A new Stop button would lose a press that began on the old one.
        changed, self._doing.value = doing != self._doing.value, doing
        if self.prepare():
            self.control.update()
        elif changed and self._mode() == "working":
            self._doing.update()

    def draw(self) -> ft.Control:
        mode = self._mode()
        if mode == "working":
            # No spinner: in a browser, Flutter would paint it on the thread that runs the pages' tools.
            ink = ft.Colors.ON_PRIMARY
            title = parts.line(t("Agent at work", "智能体工作中"), 14, color=ink, weight=ft.FontWeight.W_600)
            return self._bar(
                theme.ACCENT,
                ink,
                ft.Icon(ft.Icons.AUTO_AWESOME, color=ink, size=22, width=28),
                parts.column(ft.Semantics(content=title, live_region=True), self._doing, spacing=0, expand=True),
                parts.button(t("Stop", "停止"), self._stop, icon=ft.Icons.STOP_ROUNDED, height=36),
            )
        if mode == "stopped":
            ink = ft.Colors.ON_TERTIARY_CONTAINER
            return self._bar(
                ft.Colors.TERTIARY_CONTAINER,
                ink,
                ft.Icon(ft.Icons.PAUSE_CIRCLE_ROUNDED, color=ink, size=24, width=28),
                parts.line(t("Agents are stopped", "智能体已停止"), color=ink, weight=ft.FontWeight.W_600, expand=True),
                parts.button(t("Resume", "恢复"), self._resume, "main", height=36),
            )
        state, colour = labels.link_status(self.shell.session)
        dot = ft.Container(width=8, height=8, bgcolor=colour, border_radius=4)
        return self._bar(
            theme.CARD,
            theme.MUTED,
            ft.Image(self._logo, width=28, height=28, exclude_from_semantics=True),
            parts.line(self.shell.config.name or "Pagewire", 16, weight=ft.FontWeight.W_600, expand=True),
            parts.row(dot, parts.muted(state), spacing=6),
        )

    def _bar(self, fill: ft.ColorValue, ink: ft.ColorValue, *controls: ft.Control) -> ft.Control:
        name = t("Settings", "设置")
        gear = parts.icon_button(ft.Icons.SETTINGS_OUTLINED, name, lambda: self.context.go("settings"), icon_color=ink)
        edge = ft.Border.only(bottom=ft.BorderSide(1, theme.LINE))
        padding = ft.Padding(16, 0, 8, 0)
        return ft.Container(parts.row(*controls, gear, spacing=10), bgcolor=fill, border=edge, padding=padding)

    def _stop(self) -> None:
        only_chat = self.window.stop_work and not self._called_within(LINGER)
        if self.window.stop_work:
            self.window.stop_work()
        if (session := self.shell.session) and not only_chat:
            session.paused = True
            session.stop()
        self._stopped, self._last_work = time.monotonic(), -math.inf
        self.context.refresh()

    def _resume(self) -> None:
        if self.shell.session and time.monotonic() > self._stopped + _DOUBLE_TAP:
            self.shell.session.paused = False
            self.context.refresh()
