"""What every Flet page of ours starts with."""

import flet as ft

from mobile_shell.ui import assets, theme
from mobile_shell.ui.workarounds.flet_internals import ignore_late_messages, ignore_late_replies, shorten_message_reprs


def set_up(page: ft.Page, *, own_font: bool) -> None:
    """The workarounds and the themes. Without our own font, a page has the system's, or in a browser Flutter's."""
    ignore_late_replies(page)
    ignore_late_messages(page)
    shorten_message_reprs()
    page.padding = page.spacing = 0
    page.fonts = {assets.FONT: assets.FONT_PATH.lstrip("/")} if own_font else None
    page.theme, page.dark_theme = (
        theme.theme(dark=dark, font=assets.FONT if own_font else None) for dark in (False, True)
    )
