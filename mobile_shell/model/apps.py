"""The web apps that the shell opens, and their addresses."""

import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from operator import eq

from pydantic_core import Url, ValidationError

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.errors import ShellError

MAX_ID = 20

_THIS_COMPUTER = ("localhost", "127.0.0.1", "[::1]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))", re.IGNORECASE)
_NO_CERTIFICATE = re.compile(r"(localhost|\d+\.\d+\.\d+\.\d+|\[[\da-f:]+\])([:/?#]|$)", re.IGNORECASE)


def web_address(typed: str) -> str:
    """An http(s) address as a browser would write it, from one as people type it."""
    text = typed.strip()
    if not text.lower().startswith(("http://", "https://")):
        text = unicodedata.normalize("NFKC", text).replace("。", ".")
    if not _SCHEME.match(text):
        text = ("http://" if _NO_CERTIFICATE.match(text) else "https://") + text
    try:
        # This parser follows the same standard as browsers, so both agree on which site an address names.
        url = Url(text)
    except ValidationError:
        raise ShellError(
            f'"{typed.strip()[:200]}" is not a web address.', f"“{typed.strip()[:200]}”不是网址。"
        ) from None
    if url.scheme not in ("http", "https"):
        raise ShellError(
            f"Only http and https addresses can be opened, not {url.scheme[:40]}: ones.",
            f"只能打开 http 和 https 网址，不能打开 {url.scheme[:40]}: 网址。",
        )
    if url.username or url.password:
        raise ShellError("An address must not hold a user name or a password.", "网址中不能包含用户名或密码。")
    return str(url)


def origin_of(url: str) -> str:
    """The origin of an address that a browser or `web_address` wrote, or "" if it has none."""
    match = re.match(r"https?://[^/?#]+", url)
    return match[0] if match else ""


@dataclass(frozen=True)
class App:
    """A web app that the shell can open, and that a share can name."""

    id: str
    """What its tools' names start with."""
    name: str
    url: str
    description: str = ""
    origins: tuple[str, ...] = ()
    """Other origins whose pages are part of the app."""
    own: bool = False
    """The user added it; it is not from the set-up."""
    untitled: bool = False
    """Nobody has named it, so it takes its page's title."""
    page_tools: bool | None = None
    """The set-up turns page tools on, or with False forbids them. `AppTools` adds the user's word."""
    exclude: tuple[str, ...] = ()
    """Paths that page tools keep out of."""
    adapters: tuple[Adapter, ...] = ()
    """The set-up's."""

    @cached_property
    def origin(self) -> str:
        return origin_of(web_address(self.url))

    @property
    def host(self) -> str:
        return self.origin.partition("//")[2]

    @cached_property
    def key(self) -> str:
        """Equal for two apps exactly if `is_same`."""
        return f"{self.id} {self.origin}"

    @property
    def allowed(self) -> tuple[str, ...]:
        """The origins whose pages get the bridge."""
        return (self.origin, *self.origins)

    def is_same(self, other: "App") -> bool:
        """An app may be renamed, or moved within its site. With another id or origin it is another app."""
        return self.key == other.key


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or the first of `name-2`, `name-3`… that is free."""
    return next(found for n in count(1) if (found := name if n == 1 else f"{name}-{n}") not in taken)


def suggest_id(name: str, url: str) -> str:
    """From the name if that is in Latin letters, else from the address.

    A set-up's apps that have no id get theirs from this at each start, so its results must never change.
    """
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    address = Url(url)
    host = (address.host or "").removeprefix("www.")
    site = "app" if _NO_CERTIFICATE.match(host) else host.partition(".")[0]
    folder = next((part for part in (address.path or "").split("/") if part.isalpha()), "")
    words = re.findall(r"[a-z0-9]+", plain.lower()) if plain.isascii() else []
    return "-".join(words or re.findall(r"[a-z0-9]+", f"{site} {folder}".lower()))[:MAX_ID].strip("-") or "app"


def new_id(name: str, url: str) -> str:
    """For an app that the user adds, whose id is saved. It tells the app from others even at a numeric address."""
    suggested, address = suggest_id(name, url), Url(url)
    if suggested != "app":
        return suggested
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    latin = [word for word in re.findall(r"[^\W_]+", plain.lower()) if word.isascii() and not word.isdigit()]
    host = re.findall(r"[a-z0-9]+", address.host or "")
    if address.port not in (80, 443):
        host = [*([] if address.host in _THIS_COMPUTER else host[-2:]), str(address.port)]
    return "-".join(latin or ["app", *(part for part in host if part != "app")])[:MAX_ID].strip("-")


def app_at(url: str, apps: Iterable[App], present: App | None = None) -> App | None:
    """The app that `url` is a page of. Of several on one origin, the one with the longest address that it lies under.

    The `present` app, which a tab is coming from, also keeps the pages in the folders above its own.
    """
    path = _parts(url)

    def claim(app: App) -> tuple[int, bool, bool, bool, int]:
        start = _parts(web_address(app.url))
        common = len(list(takewhile(bool, map(eq, start, path)))) - 1
        owns, stays = common == len(start) - 1, app == present
        return common if owns or stays else -1, stays and common > 0, owns, stays, common

    return max((app for app in apps if origin_of(url) in app.allowed), key=claim, default=None)


def _parts(url: str) -> list[str]:
    """The origin, then the parts of the path, the query and the fragment, any of which may tell two apps apart."""
    rest = re.findall(r"[^/?#&]+", url.removeprefix(origin_of(url)))
    return [origin_of(url), *(part for part in rest if not re.fullmatch(r"index\.\w+", part))]
