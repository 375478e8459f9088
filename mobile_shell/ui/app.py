"""The window: it lays the screens out, moves between them, and keeps them in step with the shell."""

import asyncio
import time
from urllib.parse import parse_qs, urlsplit

import flet as ft

from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui import assets, parts, theme
from mobile_shell.ui.activity import ActivityScreen
from mobile_shell.ui.address_bar import AddressBar
from mobile_shell.ui.approvals import Approvals
from mobile_shell.ui.apps import AppsScreen
from mobile_shell.ui.chat_mount import ChatMount
from mobile_shell.ui.device import Device, system_language
from mobile_shell.ui.navigation import BottomBar, Sidebar
from mobile_shell.ui.preferences import Preferences
from mobile_shell.ui.screen import Context, Place, Region
from mobile_shell.ui.settings import Reports, SettingsScreen
from mobile_shell.ui.setup import offer_setup
from mobile_shell.ui.shares import ShareScreen
from mobile_shell.ui.status import StatusBar
from mobile_shell.ui.tabs import MissingPage, PageHint, TabStrip, has_page
from mobile_shell.ui.welcome import WelcomeScreen
from mobile_shell.ui.window import Window
from mobile_shell.words import language, speak, t

# Drawing shares the event loop with agents' calls. After a redraw it rests this many times as long as that took.
_REST = 50
_TICK = 1.0
# An agent may think for a while between calls, and a phone that locks meanwhile stops serving.
_STAY_AWAKE = 120


async def draw(page: ft.Page, shell: Shell[Surface]) -> None:
    """Put the shell's screens on a Flet page."""
    preferences = Preferences(shell.store, await system_language(page))
    await Screens(page, shell, preferences).start()


class Screens:
    def __init__(self, page: ft.Page, shell: Shell[Surface], preferences: Preferences) -> None:
        self._page, self._shell, self._preferences = page, shell, preferences
        self._window = Window(page, self._soon)
        self._context = context = Context(self._window, shell, self.go, self.refresh)
        fresh = not (preferences.welcomed or (shell.session and shell.session.shares))
        self._place: Place = "tabs" if shell.tabs else "welcome" if fresh else "apps"
        self._screens: dict[Place, Region] = {
            "welcome": WelcomeScreen(context),
            "apps": AppsScreen(context),
            "share": ShareScreen(context),
            "activity": ActivityScreen(context),
            "settings": SettingsScreen(context, preferences),
        }
        self._status, self._approvals, self._chat = StatusBar(context), Approvals(context), ChatMount(context)
        self._device = Device(page, shell)
        self._stage = shell.surface.stage()
        self._holder = ft.Container(visible=False)
        self._under_dialogs = ft.Semantics()
        self._regions: list[Region] = []
        self._looks: object = None
        self._arranged: object = None
        self._timer: asyncio.TimerHandle | None = None
        self._rested = 0.0
        self._connected = True
        self._current = shell.tabs.current

    async def start(self) -> None:
        page = self._page
        page.padding = page.spacing = 0
        page.fonts = {assets.FONT: assets.FONT_PATH.lstrip("/")} if page.web else None
        page.theme, page.dark_theme = (
            theme.theme(dark=dark, font=assets.FONT if page.web else None) for dark in (False, True)
        )
        page.bgcolor = theme.CARD
        page.on_resize, page.on_connect, page.on_disconnect = self._soon, self._connect, self._disconnect
        page.on_route_change, page.on_close = self._follow_link, self._close
        if page.platform == ft.PagePlatform.ANDROID and not page.web:
            page.views[0].can_pop, page.views[0].on_confirm_pop = False, self._back
        page.add(self._layout())
        self._unsubscribe = self._shell.changed.subscribe(self._changed)
        self.refresh()
        await self._follow_link()

    def _layout(self) -> ft.Control:
        """Nothing above the stage is ever replaced or hidden, since that would reload the pages."""
        context = self._context

        def place() -> Place:
            return self._place

        def on_tabs() -> bool:
            return self._place == "tabs"

        sidebar, bottom, reports = Sidebar(context, place), BottomBar(context, place), Reports(context)
        above = [kind(context, on_tabs) for kind in (TabStrip, AddressBar, PageHint)]
        missing = MissingPage(context, on_tabs)
        self._regions = [sidebar, bottom, reports, missing, *above]
        pages = parts.column(
            *(region.control for region in above), _layers(missing.control, self._stage), spacing=0, tight=False
        )
        main = parts.column(reports.control, _layers(pages, self._chat.control, self._holder), spacing=0, tight=False)
        body = parts.row(
            sidebar.control,
            ft.Container(main, bgcolor=theme.BACKGROUND, expand=True),
            spacing=0,
            expand=True,
            vertical_alignment=parts.STRETCH,
        )
        self._under_dialogs.content = parts.column(body, bottom.control, spacing=0, tight=False)
        below = _layers(self._under_dialogs, self._window.dialog_layer)
        whole = parts.column(self._status.control, below, spacing=0, tight=False)
        return ft.SafeArea(_layers(whole, self._window.toast_layer, expand=False), expand=True)

    def go(self, place: Place) -> None:
        if self._place == "welcome":
            self._preferences.set("welcomed", True)
        self._place = place
        self.refresh()
        if place == "chat":
            self._chat.open()

    def refresh(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if not self._connected:
            return
        self._refresh_in(_TICK)
        started = time.thread_time()
        self._apply_looks()
        self._approvals.refresh()
        self._status.refresh()
        self._follow_agent()
        self._arrange()
        for region in (*self._regions, self._screens.get(self._place)):
            if region:
                region.refresh()
        self._device.keep_awake(self._status.worked_within(_STAY_AWAKE))
        self._rested = time.monotonic() + min(_TICK, _REST * (time.thread_time() - started))

    def _follow_agent(self) -> None:
        """Someone who is only looking at the list of apps is shown the one that an agent opens."""
        opened, self._current = self._shell.tabs.current not in (self._current, None), self._shell.tabs.current
        if opened and self._place in ("welcome", "apps") and self._status.worked_within(_TICK):
            self._place = "tabs"

    def _changed(self) -> None:
        self._refresh_in(0 if self._approvals.outdated else self._rested - time.monotonic())

    def _soon(self) -> None:
        self._refresh_in(0)

    def _refresh_in(self, seconds: float) -> None:
        """Unless one is due sooner."""
        loop = asyncio.get_running_loop()
        if self._timer and self._timer.when() <= loop.time() + seconds:
            return
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_later(seconds, self.refresh)

    def _connect(self) -> None:
        self._connected = True
        self._soon()

    def _disconnect(self) -> None:
        self._connected = False
        self._device.forget()

    def _apply_looks(self) -> None:
        page, waiting = self._page, len(self._approvals.waiting)
        speak(self._preferences.language)
        # The title is what shows of a hidden browser tab.
        title = (
            t(f"({waiting}) Waiting for you · Pagewire", f"({waiting}) 等待你处理 · Pagewire")
            if waiting
            else "Pagewire"
        )
        mode = {"light": ft.ThemeMode.LIGHT, "dark": ft.ThemeMode.DARK}.get(
            self._preferences.get("theme"), ft.ThemeMode.SYSTEM
        )
        looks = (language(), self._window.wide)
        if (looks, title, mode) == (self._looks, page.title, page.theme_mode):
            return
        page.title, page.theme_mode = title, mode
        self._shell.surface.retitle(title)
        locale = ft.Locale(language())
        page.locale_configuration = ft.LocaleConfiguration([locale], locale)
        page.update()
        if looks != self._looks:
            self._looks = looks
            self._window.arrange()
            if self._chat.screen:
                self._chat.screen.redraw()

    def _arrange(self) -> None:
        covered, screen = self._window.covered, self._screens.get(self._place)
        hidden = covered or self._place != "tabs" or not has_page(self._shell.tabs.current)
        if (arranged := (self._place, covered, hidden)) == self._arranged:
            return
        self._arranged = arranged
        self._stage.cover(hidden)
        self._chat.show(self._place == "chat", usable=not covered)
        if self._holder.data is not screen:
            # Even an empty holder would take the clicks that are meant for the address bar.
            self._holder.data, self._holder.content, self._holder.visible = screen, None, screen is not None
            if screen:
                screen.forget()
                screen.prepare()
                self._holder.content = parts.column(
                    screen.control, scroll=ft.ScrollMode.AUTO, horizontal_alignment=parts.CENTER, tight=False
                )
        # What is under a dialog must not take the keyboard, or be read out.
        for control in (self._holder, *(region.control for region in self._regions)):
            control.disabled = covered
        self._under_dialogs.exclude_semantics = covered
        self._under_dialogs.update()

    async def _follow_link(self) -> None:
        """Flet hands over a deep link without its scheme and host, so the query tells what it is for."""
        if not (query := urlsplit(self._page.route).query):
            return
        # Back to the plain route, so that the same link works again and its secret leaves the address bar.
        self._page.route = "/"
        await self._page.push_route("/")
        if urls := parse_qs(query).get("url"):
            self.go("chat")
            await (await self._chat.load()).open_link(urls[0])
        else:
            await offer_setup(self._context, f"pagewire://setup?{query}")

    async def _back(self) -> None:
        """Android's Back button."""
        tab = self._shell.tabs.current
        leave = self._place in ("apps", "welcome") and not self._window.covered
        if self._window.covered:
            self._window.dismiss()
        elif self._place == "tabs" and tab and tab.can_go_back:
            tab.back()
        elif not leave:
            self.go("apps")
        await self._page.views[0].confirm_pop(leave)

    async def _close(self) -> None:
        self._connected = False
        self._unsubscribe()
        self._window.close()
        await self._chat.close()


def _layers(*controls: ft.Control, expand: bool = True) -> ft.Stack:
    return ft.Stack(list(controls), fit=ft.StackFit.EXPAND, expand=expand)
