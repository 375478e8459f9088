"""The names of apps and tools as people read them. What a page says of itself is not trusted."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from mobile_shell.model.apps import App
from pagewire.wire.jsonrpc import Message, member
from pagewire.wording import Text

MAX_NAME = 60
MAX_TITLE = 120

PAGE_TOOLS = {"read_page": Text("Read a page", "读取页面"), "submit_form": Text("Send a form", "提交表单")}
"""The page tools' titles, by name."""

# Greek and Cyrillic letters, and digits, that pass for Latin letters.
_LOOK_ALIKES = str.maketrans("авеһніјкморԛѕтухсԁԝαβεζηικμνορτυχ01ıi", "abehhljkmopqstyxcdwabezhlkmnoptyxolll")
_BLANK = re.compile("[\u115f\u1160\u2800\u3164\uffa0]")


def tidy(text: str, limit: int = MAX_NAME) -> str:
    """One short line, with no character that hides or reorders text."""
    words = _BLANK.sub(" ", text[: limit * 10]).split()
    line = " ".join(filter(None, ("".join(filter(str.isprintable, word)) for word in words)))
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def _skeleton(name: str) -> str:
    """The same for names that differ only in case, accents, spacing, punctuation or look-alike letters."""
    plain = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, plain)).translate(_LOOK_ALIKES) or plain


def look_alike(one: str, other: str) -> bool:
    return _skeleton(one) == _skeleton(other)


def poses(title: str, app: App, others: Iterable[App]) -> bool:
    """Whether a page's title would pass for another app's name, id or address."""
    return any(
        look_alike(title, other.name)
        or look_alike(title, other.id)
        or (other.origin != app.origin and _names_site(title, other.host))
        for other in others
    )


def _names_site(title: str, host: str) -> bool:
    # A host without a dot, such as "wiki", is also an ordinary word.
    return _skeleton(host) in _skeleton(title) if "." in host else look_alike(title, host)


def distinct(app: App, others: Iterable[App]) -> str:
    """The app's name, with its address after it if another app has that name, or one that it could pass for."""
    # The company's apps may well be called C++ and C#.
    plain = _skeleton if app.own else str.casefold
    names = {plain(other.name) for other in others}
    place = app.url.partition("//")[2].rstrip("/")
    choices = (app.name, f"{app.name} ({app.host})", f"{app.name} ({tidy(place)})", f"{app.name} ({app.id})")
    return next((name for name in choices if plain(name) not in names), choices[-1])


def tool_title(name: str, tool: Message) -> str:
    """A tool's own title or, failing that, "Request trip" for `request_trip` and `requestTrip`."""
    if name in PAGE_TOOLS:
        return PAGE_TOOLS[name]
    title = tool.get("title") or member(tool, "annotations").get("title")
    return _title(name[:MAX_TITLE], title[: MAX_TITLE * 2] if isinstance(title, str) else "")


@lru_cache(maxsize=1024)
def _title(name: str, title: str) -> str:
    if line := tidy(title, MAX_TITLE):
        return line
    words = re.sub(r"(?<=[a-z])[A-Z](?![A-Z])", lambda capital: f" {capital[0].lower()}", name)
    line = tidy(re.sub(r"[_.-]", " ", words), MAX_TITLE)
    return line[:1].upper() + line[1:]
