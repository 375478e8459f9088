"""Where each component goes in the window."""

from typing import NamedTuple

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.activity import ActivityScreen
from mobile_shell.ui.address_bar import AddressBar
from mobile_shell.ui.approvals import QuestionPanel
from mobile_shell.ui.apps import AppsScreen
from mobile_shell.ui.chat_mount import ChatLoader, ChatMount
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import Dialogs, Toast
from mobile_shell.ui.navigation import BottomBar, Sidebar
from mobile_shell.ui.settings import SettingsScreen, StorageNotice
from mobile_shell.ui.shares import Folding, ShareScreen
from mobile_shell.ui.status import StatusBar
from mobile_shell.ui.tabs import MissingPage, PageHint, TabStrip, has_page
from mobile_shell.ui.teach.bar import TeachBar
from mobile_shell.ui.welcome import WelcomeScreen
from mobile_shell.ui.window import Dock, Window

_HERE = ft.Offset(0, 0)
_AWAY = ft.Offset(2, 0)


class _Arrangement(NamedTuple):
    """What shows in the window, and where."""

    screen: bool
    page: bool
    chat: bool
    chat_left: float
    """Where chat begins. It is 0 unless chat stands beside a page."""
    covered: bool
    dock: Dock | None


def _arrangement(window: Window) -> _Arrangement:
    dock = window.question_dock
    taken = theme.SIDEBAR * window.has_sidebar + theme.PANEL * (1 + bool(dock))
    chat_left = window.width - taken if window.chat_beside else 0
    screen = window.place not in ("tabs", "chat")
    return _Arrangement(screen, has_page(window.shown_tab), window.shows_chat, chat_left, window.covered, dock)


def layout(window: Window, chat: ChatLoader) -> list[ft.Control]:
    """A frame that is made once, with a container for each component.

    It is no component itself, because Flet freezes all that a component draws and the stage must stay changeable.
    Each component is a container's content: in a list, an update of the frame would render it and send nothing.
    """
    stage = window.shell.surface.stage()
    slots = [
        ft.Container(draw(window))
        for draw in (Sidebar, BottomBar, StorageNotice, MissingPage, _Screen, TabStrip, AddressBar, TeachBar, PageHint)
    ]
    sidebar, bottom, notice, missing, screen, *above = slots
    # A property that goes from None to a value would have Flutter build its control anew, and reload the pages.
    edge = ft.Border.only(left=ft.BorderSide(1, theme.LINE))
    chat_slot = ft.Container(
        ChatMount(window, chat), bgcolor=theme.BACKGROUND, border=edge, offset=_AWAY, left=-1, top=0, right=0, bottom=0
    )
    pages = ft.Container(widgets.column(*above, _layers(missing, stage), spacing=0, tight=False), padding=0)
    main = widgets.column(notice, _layers(pages, chat_slot, screen), spacing=0, tight=False)
    body = widgets.row(
        sidebar,
        ft.Container(main, bgcolor=theme.BACKGROUND, expand=True),
        spacing=0,
        expand=True,
        vertical_alignment=widgets.STRETCH,
    )
    under_dialogs = ft.Semantics(content=widgets.column(body, bottom, spacing=0, tight=False))
    scrim = ft.Container(Dialogs(window), bgcolor="#990B0C14")
    dialogs = ft.GestureDetector(scrim, on_tap=window.dismiss, exclude_from_semantics=True, visible=False)
    side = ft.Container(QuestionPanel(window, "side"), width=theme.PANEL, visible=False)
    under = ft.Container(QuestionPanel(window, "bottom"), expand=3, visible=False)
    beside = widgets.row(_layers(under_dialogs, dialogs), side, spacing=0, expand=1, vertical_alignment=widgets.STRETCH)
    below = widgets.column(beside, under, spacing=0, tight=False, expand=True)

    def arrange(shown: _Arrangement) -> None:
        covered = shown.covered
        stage.cover(covered or not shown.page)
        # Even an empty layer would take the clicks that are meant for what is under it.
        screen.visible, dialogs.visible = shown.screen, covered
        side.visible, under.visible = shown.dock == "side", shown.dock == "bottom"
        # Chat is moved away and not hidden, so that it keeps its place in the conversation.
        chat_slot.offset, chat_slot.disabled = _HERE if shown.chat else _AWAY, covered or not shown.chat
        # Its edge shows only beside a page.
        chat_slot.left = shown.chat_left or -1
        pages.padding = ft.Padding.only(right=theme.PANEL if shown.chat_left else 0)
        # What is under a dialog must not take the keyboard, or be read out.
        for slot in slots:
            slot.disabled = covered
        under_dialogs.exclude_semantics = covered
        below.update()

    window.redraws.follow(lambda: _arrangement(window), arrange)
    whole = widgets.column(ft.Container(StatusBar(window), height=52), below, spacing=0, tight=False)
    toast = ft.Container(Toast(window), top=10, left=16, right=16, ignore_interactions=True)
    return [ft.SafeArea(ft.Container(_layers(whole, toast, expand=False), on_size_change=window.resize), expand=True)]


@component
def _Screen(window: Window) -> ft.Control | None:
    """The screen of the current place. The pages and chat have layers of their own."""
    folding = ft.use_memo(Folding, [])
    match place := window.use_model(lambda: window.place):
        case "tabs" | "chat":
            return None
        case "welcome":
            screen = WelcomeScreen(window)
        case "apps":
            screen = AppsScreen(window)
        case "share":
            screen = ShareScreen(window, folding)
        case "activity":
            screen = ActivityScreen(window)
        case "settings":
            screen = SettingsScreen(window)
    return widgets.column(
        screen, scroll=ft.ScrollMode.AUTO, horizontal_alignment=widgets.CENTER, tight=False, key=place
    )


def _layers(*controls: ft.Control, expand: bool = True) -> ft.Stack:
    return ft.Stack(list(controls), fit=ft.StackFit.EXPAND, expand=expand)
