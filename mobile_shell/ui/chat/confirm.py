"""The dialogs that ask before something is lost."""

from mobile_shell.ui import widgets
from mobile_shell.ui.forms import use_form
from mobile_shell.ui.window import Dialog, Sheet, Window


def confirm(window: Window, title: str, text: str, verb: str, action: widgets.Action) -> None:
    """A double tap opens it once, although each render of the button makes another `action`."""

    def draw(dialog: Dialog) -> Sheet:
        return use_form(window, dialog, title, widgets.muted(text, 14), verb=verb, action=action, kind="danger")

    window.show_dialog(draw, subject=(title, text))
