"""The bar at the top of every screen: the link's state or, while an agent works, what it does and how to stop it."""

import time

import flet as ft

from mobile_shell.ui import assets, labels, parts, theme
from mobile_shell.ui.screen import Context, Region
from mobile_shell.ui.words import legible, t

# Most calls end before a frame is drawn, and an agent thinks between them.
LINGER = 6.0
HEIGHT = 52


class StatusBar(Region):
    """Its height never changes, so nothing below it moves under a finger."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, height=HEIGHT)
        self.last_work = -float("inf")
        """When an agent was last seen at work, by the monotonic clock."""
        self._newest = self._newest_call()
        self._doing = parts.line("", 14, color=ft.Colors.ON_PRIMARY, opacity=0.85, expand=True)
        self._logo = assets.LOGO.read_bytes()

    def _newest_call(self) -> object:
        session = self.shell.session
        return session.activity[-1] if session and session.activity else None

    def state(self) -> object:
        return self._mode(), labels.link_status(self.shell.session), self.shell.config.name

    def _mode(self) -> str:
        session = self.shell.session
        if session and session.paused and not self.window.stop_work:
            return "stopped"
        return "working" if self.window.stop_work or time.monotonic() < self.last_work + LINGER else "idle"

    def refresh(self) -> None:
        session, newest = self.shell.session, self._newest_call()
        if session and (session.working or (newest and newest is not self._newest)):
            self.last_work = time.monotonic()
        self._newest = newest
        doing = t("Chat", "对话")
        if session and session.activity and time.monotonic() < self.last_work + LINGER:
            running = (call for call in reversed(session.activity) if call.outcome == "running")
            call = next(running, session.activity[-1])
            doing = legible(f"{call.share} · {call.name or call.method}")
        # Only the words change from call to call. A new Stop button would lose a press that began on the old one.
        changed, self._doing.value = doing != self._doing.value, doing
        if self.prepare() or (changed and self._mode() == "working"):
            self.control.update()

    def draw(self) -> ft.Control:
        mode = self._mode()
        if mode == "working":
            # No spinner: in a browser, Flutter would paint it on the thread that runs the pages' tools.
            title = parts.line(
                t("Agent at work", "智能体工作中"), color=ft.Colors.ON_PRIMARY, weight=ft.FontWeight.W_600
            )
            return self._bar(
                theme.ACCENT,
                ft.Icon(ft.Icons.AUTO_AWESOME, color=ft.Colors.ON_PRIMARY, size=20),
                ft.Semantics(content=title, live_region=True),
                self._doing,
                parts.button(t("Stop", "停止"), self._stop, icon=ft.Icons.STOP_ROUNDED, height=36),
            )
        if mode == "stopped":
            ink = ft.Colors.ON_TERTIARY_CONTAINER
            return self._bar(
                ft.Colors.TERTIARY_CONTAINER,
                ft.Icon(ft.Icons.PAUSE_CIRCLE_ROUNDED, color=ink, size=22),
                parts.line(t("Agents are stopped", "智能体已停止"), color=ink, weight=ft.FontWeight.W_600, expand=True),
                parts.button(t("Resume", "恢复"), self._resume, "main", height=36),
            )
        state, colour = labels.link_status(self.shell.session)
        dot = ft.Container(width=8, height=8, bgcolor=colour, border_radius=4)
        return self._bar(
            theme.CARD,
            ft.Image(self._logo, width=28, height=28, exclude_from_semantics=True),
            parts.line(self.shell.config.name or "Pagewire", 16, weight=ft.FontWeight.W_600, expand=True),
            parts.row(dot, parts.muted(state), spacing=6),
            parts.icon_button(ft.Icons.SETTINGS_OUTLINED, t("Settings", "设置"), self._settings),
        )

    def _bar(self, fill: ft.ColorValue, *controls: ft.Control) -> ft.Control:
        edge = ft.Border.only(bottom=ft.BorderSide(1, theme.LINE))
        return ft.Container(
            parts.row(*controls, spacing=10), bgcolor=fill, border=edge, padding=ft.Padding(16, 0, 8, 0)
        )

    def _settings(self) -> None:
        self.context.go("settings")

    def _stop(self) -> None:
        if self.window.stop_work:
            self.window.stop_work()
        if (session := self.shell.session) and time.monotonic() < self.last_work + LINGER:
            session.paused = True
            session.stop()
        self.context.refresh()

    def _resume(self) -> None:
        if self.shell.session:
            self.shell.session.paused = False
        self.last_work = -float("inf")
        self.context.refresh()
