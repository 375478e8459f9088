"""Links in a conversation, and the dialog that asks before one opens."""

import flet as ft

from mobile_shell.chat.markdown import web_host
from mobile_shell.ui import widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.words import t


def link_details(url: str) -> ft.Control:
    return widgets.column(
        widgets.body(web_host(url) or "", 16, weight=widgets.STRONG), widgets.text_box(url), spacing=8
    )


@opens_dialog
def offer_link(window: BaseWindow, dialog: Dialog, url: str) -> Sheet:
    """A link's words can say anything, so the user sees where it leads before it opens."""

    async def copy() -> None:
        dialog.close()
        await window.copy(url)

    copy_button = widgets.button(t("Copy", "复制"), copy, "plain")
    if not web_host(url):
        return Sheet(t("This is not a web link", "这不是网页链接"), widgets.text_box(url), [copy_button])
    open_button = widgets.button(t("Open", "打开"), dialog.close, "main", url=url)
    return Sheet(t("Open this link?", "打开此链接？"), link_details(url), [copy_button, open_button])
