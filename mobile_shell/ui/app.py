"""Puts the shell on a Flet page, and connects the page's events and the shell's signals to its window."""

from functools import partial
from urllib.parse import parse_qs, urlsplit

import flet as ft

from mobile_shell.model.sign_in import APP_LINK
from mobile_shell.model.tab import Tab
from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui import theme
from mobile_shell.ui.chat_mount import ChatLoader
from mobile_shell.ui.device import Device, system_language
from mobile_shell.ui.host_grant import ask_about_host
from mobile_shell.ui.layout import layout
from mobile_shell.ui.network import ask_for_logins
from mobile_shell.ui.page_setup import set_up
from mobile_shell.ui.preferences import Preferences
from mobile_shell.ui.setup import offer_setup
from mobile_shell.ui.window import TICK, Window
from mobile_shell.ui.workarounds.flet_internals import (
    restart_renderer,
)
from mobile_shell.words import Language, language, speak, t
from pagewire.gate.grants import PendingGrant
from pagewire.questions import Question

# An agent may think for a while between calls, and a phone that locks meanwhile stops serving.
_STAY_AWAKE = 120


async def draw(page: ft.Page, shell: Shell[Surface]) -> Window:
    """Put the shell's screens on a Flet page."""
    preferences = Preferences(shell.store, await system_language(page))
    window = Window(page, shell, preferences)
    await Screens(window).start()
    return window


class Screens:
    """One window's life, from its first render until Flet closes its session."""

    def __init__(self, window: Window) -> None:
        self._window, self._page, self._shell = window, window.page, window.shell
        self._chat = ChatLoader(window)
        self._question: Question | None = None
        self._device = Device(window.page, window.shell)

    async def start(self) -> None:
        window, page, redraws = self._window, self._page, self._window.redraws
        set_up(page, own_font=page.web)
        page.bgcolor = theme.CARD
        page.on_connect, page.on_disconnect = redraws.resume, self._disconnect
        page.on_route_change, page.on_close = self._follow_link, self._close
        if page.platform == ft.PagePlatform.ANDROID and not page.web:
            page.views[0].can_pop, page.views[0].on_confirm_pop = False, self._back
        self._prepare()
        self._update_page(self._page_state())
        redraws.starting.subscribe(partial(restart_renderer, page))
        redraws.starting.subscribe(self._prepare)
        redraws.follow(self._page_state, self._update_page)
        redraws.follow(lambda: self._shell.tabs.current, self._follow_agent)
        redraws.follow(lambda: window.shows_chat, self._chat.set_shown)
        redraws.follow(lambda: next(iter(self._shell.grants.hosts), None), self._follow_host)
        page.render(layout, window, self._chat)
        self._unsubscribe = self._shell.changed.subscribe(self._changed)
        self._stop_asking = ask_for_logins(window)
        redraws.request_now()
        self._shell.sign_in.expect_host()
        await self._follow_link()

    def _changed(self) -> None:
        redraws, before = self._window.redraws, self._question
        self._question = next(iter(self._window.questions), None)
        (redraws.request if self._question is before else redraws.request_now)()

    def _prepare(self) -> None:
        speak(self._window.preferences.language)
        self._window.work.observe()
        self._device.keep_awake(self._window.work.within(_STAY_AWAKE))

    def _follow_agent(self, tab: Tab | None) -> None:
        """Someone who is only looking at the list of apps is shown the one that an agent opens."""
        if tab and self._window.place in ("welcome", "apps") and self._window.work.within(TICK):
            self._window.place = "tabs"

    def _follow_host(self, pending: PendingGrant | None) -> None:
        if pending:
            self._shell.sign_in.expect_host()
            self._page.run_task(ask_about_host, self._window, pending)

    def _page_state(self) -> tuple[Language, str, int]:
        waiting = len(self._window.questions) + len(self._shell.grants.hosts)
        return language(), self._window.preferences.get("theme"), waiting

    def _update_page(self, state: tuple[Language, str, int]) -> None:
        page, (spoken, mode, waiting) = self._page, state
        # The title is what shows of a hidden browser tab.
        page.title = (
            t(f"({waiting}) Waiting for you · Pagewire", f"({waiting}) 等待你处理 · Pagewire")
            if waiting
            else "Pagewire"
        )
        self._shell.surface.retitle(page.title)
        page.theme_mode = {"light": ft.ThemeMode.LIGHT, "dark": ft.ThemeMode.DARK}.get(mode, ft.ThemeMode.SYSTEM)
        page.locale_configuration = ft.LocaleConfiguration([ft.Locale(spoken)], ft.Locale(spoken))
        page.update()

    async def _follow_link(self) -> None:
        """Flet hands over a deep link without its scheme and host, so the query tells what it is for."""
        if not (query := urlsplit(self._page.route).query):
            return
        # Back to the plain route, so that the same link works again and its secret leaves the address bar.
        self._page.route = "/"
        await self._page.push_route("/")
        if urls := parse_qs(query).get("url"):
            self._window.go("chat")
            (await self._chat.load()).open_link(urls[0])
        elif "state" in parse_qs(query):
            with self._window.reporting():
                self._shell.sign_in.take_link(f"{APP_LINK}?{query}")
        else:
            await offer_setup(self._window, f"pagewire://setup?{query}")

    async def _back(self) -> None:
        """Android's Back button."""
        window = self._window
        leave = window.place in ("apps", "welcome") and not window.covered
        if window.covered:
            window.dismiss()
        elif (tab := window.shown_tab) and tab.can_go_back:
            tab.back()
        elif not leave:
            window.go("apps")
        await self._page.views[0].confirm_pop(leave)

    def _disconnect(self) -> None:
        self._window.redraws.pause()
        self._device.forget()

    async def _close(self) -> None:
        self._unsubscribe()
        self._stop_asking()
        self._window.close()
        await self._chat.close()
