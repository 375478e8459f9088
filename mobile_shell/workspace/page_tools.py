"""What an agent is told of page tools that it cannot use."""

from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.grant import Grant
from mobile_shell.model.naming import PAGE_TOOLS
from mobile_shell.model.tab import Tab
from pagewire.wire.failures import Failure


def withheld(grant: Grant, tab: Tab, tool: object) -> Failure | None:
    """Page tools reach all that the user can, which is more than a share from before they were on was given."""
    on = tab.document and tab.document.engine.get("pageTools")
    if not (on and isinstance(tool, str) and tool in PAGE_TOOLS) or grant.has_page_tools(tab.app):
        return None
    return Failure(
        "denied",
        f"The user has not given this share the page tools of {tab.app.name}.",
        advice=f"Ask them to tick this share in the shell, under Apps, {tab.app.name}, Tools.",
    )


def advice_for(tab: Tab, catalogue: Catalogue) -> str:
    """What to ask the user for, when a tab has no tools."""
    cause, app = tab.diagnosis.cause, tab.app
    if cause not in ("no_tools", "no_script", "not_joined", "shell_not_listed"):
        return ""
    if catalogue.tools.forbidden(app):
        return "The user's company does not allow page tools in this app."
    if cause != "no_tools":
        return "Page tools need no change to the app in the shell's own window, the phone app or the browser extension."
    if catalogue.tools.page_tools(app):
        return ""
    return (
        f'Ask the user to turn on "Page tools" for {app.name}, with the switch above its page in the shell. '
        "Then call open_app again."
    )
