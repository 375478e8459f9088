"""Who is signed in, as far as the open pages tell.

A login belongs to an origin, since all its pages share their cookies. A page that was loaded under an earlier login
still shows that user while its requests act as the new one. It is outdated: it serves nobody, and what it says about
the login counts for nothing, until it is loaded again or declares a user anew.
"""

from collections.abc import Iterable

from mobile_shell.model.account import UNKNOWN, Account
from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from pagewire.wire.failures import Failure

Users = dict[str, str]
"""By origin. An empty name stands for whoever is signed in to an app that never says."""


def declared(tabs: Iterable[Tab]) -> dict[str, str | None]:
    """The user at each origin whose pages say who is signed in. None means nobody."""
    pages = (tab.document for tab in tabs)
    return {page.origin: page.user for page in pages if page and page.declared and not page.outdated}


def users_of(app: App, tabs: Iterable[Tab]) -> Users:
    """Who is signed in to `app`, its main origin first. It is empty if nobody is, or no page says."""
    tabs = list(tabs)
    pages = (tab.document for tab in tabs if tab.app.is_same(app))
    said = {page.origin: page.signed_in for page in pages if page and page.account and page.signed_in} | declared(tabs)
    return {origin: user for origin in app.allowed if (user := said.get(origin))}


def account_in(tab: Tab) -> Account | None:
    """Who is signed in to a page that declares no user. One that serves nothing may yet declare or name them."""
    account = tab.document and tab.document.account
    return account if account and (account.name or (account.name == "" and tab.serves)) else None


def ask_others(tab: Tab, tabs: Iterable[Tab]) -> None:
    """`tab` has just reported an account. If that is news, the app's other pages must look again before they serve."""
    news = tab.document
    if not (news and (account := news.account)) or account.name is None or account == news.reported:
        return
    for other in tabs:
        page = other.document
        if page and other.app.is_same(tab.app) and page.origin == news.origin and page.account not in (None, account):
            page.account = UNKNOWN
            page.post("who", 0)


def outdate_others(tab: Tab, tabs: Iterable[Tab]) -> None:
    """`tab` has just declared a user, which is news to the pages that declared another."""
    for other in tabs:
        news, page = tab.document, other.document or other.slept
        if news and page and page.origin == news.origin and page.declared and page.user != news.user:
            other.outdate()


def reload_outdated(app: App, tabs: Iterable[Tab]) -> None:
    """Only on someone's request: a page that is signing its user out would be cut short."""
    for tab in tabs:
        if tab.app.is_same(app) and (tab.slept.outdated if tab.slept else tab.diagnosis.cause == "login_changed"):
            tab.reload()


def login_changed(name: str, *, signed_out: bool = False) -> Failure:
    first = "The user must sign in to it in the shell. Then " if signed_out else ""
    reason = f'The login in "{name}" changed, so it left this share.'
    return Failure("unavailable", reason, advice=f"{first}open_app asks the user again.")
