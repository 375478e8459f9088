"""Where each component goes in the window."""

import flet as ft

from mobile_shell.ui import theme, widgets
from mobile_shell.ui.activity import ActivityScreen
from mobile_shell.ui.address_bar import AddressBar
from mobile_shell.ui.apps import AppsScreen
from mobile_shell.ui.chat_mount import ChatLoader, ChatMount
from mobile_shell.ui.components import component
from mobile_shell.ui.dialogs import Dialogs, Toast
from mobile_shell.ui.navigation import BottomBar, Sidebar
from mobile_shell.ui.settings import SettingsScreen, StorageNotice
from mobile_shell.ui.shares import Folding, ShareScreen
from mobile_shell.ui.status import StatusBar
from mobile_shell.ui.tabs import MissingPage, PageHint, TabStrip, has_page
from mobile_shell.ui.welcome import WelcomeScreen
from mobile_shell.ui.window import Place, Window

_HERE = ft.Offset(0, 0)
_AWAY = ft.Offset(2, 0)


def layout(window: Window, chat: ChatLoader) -> list[ft.Control]:
    """A frame that is made once, with a container for each component.

    It is no component itself, because Flet freezes all that a component draws and the stage must stay changeable.
    Each component is a container's content: in a list, an update of the frame would render it and send nothing.
    """
    stage = window.shell.surface.stage()
    slots = [
        ft.Container(draw(window))
        for draw in (Sidebar, BottomBar, StorageNotice, MissingPage, _Screen, TabStrip, AddressBar, PageHint)
    ]
    sidebar, bottom, notice, missing, screen, *above = slots
    chat_slot = ft.Container(ChatMount(window, chat), offset=_AWAY)
    pages = widgets.column(*above, _layers(missing, stage), spacing=0, tight=False)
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
    below = _layers(under_dialogs, dialogs)

    def arrange(state: tuple[Place, bool, bool]) -> None:
        place, covered, shows_page = state
        stage.cover(covered or not shows_page)
        # Even an empty layer would take the clicks that are meant for what is under it.
        screen.visible, dialogs.visible = place not in ("tabs", "chat"), covered
        # Chat is moved away and not hidden, so that it keeps its place in the conversation.
        chat_slot.offset, chat_slot.disabled = _HERE if place == "chat" else _AWAY, covered or place != "chat"
        # What is under a dialog must not take the keyboard, or be read out.
        for slot in slots:
            slot.disabled = covered
        under_dialogs.exclude_semantics = covered
        below.update()

    window.redraws.follow(lambda: (window.place, window.covered, has_page(window.shown_tab)), arrange)
    whole = widgets.column(ft.Container(StatusBar(window), height=52), below, spacing=0, tight=False)
    toast = ft.Container(Toast(window), top=10, left=16, right=16, ignore_interactions=True)
    return [ft.SafeArea(_layers(whole, toast, expand=False), expand=True)]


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
