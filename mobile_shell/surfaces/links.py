"""What a native view hands to the system: other apps' links, and downloads. `links.js` is the page's end.

The page knocks with the view's token, which only a main frame is given, and then sends one of:

    open URL
    reload
    fetching                                   and then one of the following
    file URL NAME DISPOSITION TYPE BASE64
    nothing | large | failed
"""

import base64
import json
import mimetypes
import re
import string
from collections.abc import Callable
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote, urlsplit

from mobile_shell.model.apps import origin_of
from mobile_shell.surfaces.console import ConsoleView, Line, Receiver, script
from mobile_shell.words import t
from pagewire.wire.frames import BadFrame
from pagewire.wire.limits import MIB
from pagewire.wire.tokens import random_id

MAX_FILE = 20 * MIB
_MAX_STEM = 200
"""Bytes. File systems take 255 for a whole name."""

WEB_SCHEMES = ("http", "https", "about", "blob", "data", "javascript")
"""What a view may load. iOS asks about subframes too, which need the last four."""

_NEVER_OPENED = (*WEB_SCHEMES, "file", "content", "intent")
"""The last three name the app's own files, or any component of any app."""


def _all_but(schemes: tuple[str, ...]) -> list[str]:
    """Prefixes that match every address whose scheme is another."""
    kept = {f"{scheme}:"[:length] for scheme in schemes for length in range(len(scheme) + 2)}
    alphabet = string.ascii_lowercase + string.digits + "+-.:"
    return sorted({start + letter for start in kept if not start.endswith(":") for letter in alphabet} - kept)


OTHER_SCHEMES = _all_but(WEB_SCHEMES)
"""For `prevent_links`, which takes only prefixes. A view that follows such a link loses its page."""


class System:
    """The device around the views. No method waits for the user, and this one does nothing."""

    def open(self, url: str) -> None:
        """Give an address to the app that handles it, if the user agrees."""

    def save(self, name: str, content: bytes) -> None:
        """Ask the user where to keep a file."""

    def tell(self, text: str) -> None:
        """Show a short notice. An empty one takes the last away."""


class Links:
    """One view's links and downloads. Only a page that the user is looking at can open an app or offer a file."""

    def __init__(
        self, system: System, run: Callable[[str], None], reload: Callable[[], None], on_screen: Callable[[], bool]
    ) -> None:
        self._system, self._run, self._reload, self._on_screen = system, run, reload, on_screen
        self._token = random_id()
        self._receiver: Receiver | None = None

    def injection(self, *, webkit: bool) -> str:
        """A script that is harmless anywhere, and twice."""
        options = {"token": self._token, "chunkSize": ConsoleView.chunk_size, "maxFile": MAX_FILE, "webkit": webkit}
        source = "\n".join(script("mobile_shell.surfaces", name) for name in ("carrier.js", "links.js"))
        call = f"watchLinks({json.dumps(options | {'webSchemes': WEB_SCHEMES})})"
        return f'(()=>{{"use strict";if(top!==window)return;\n{source}\n{call}}})()'

    def download(self, url: str, page: str, *, certain: bool) -> None:
        """The view, which shows `page`, could not show `url`. It is a file if `certain`, and may be otherwise."""
        origin = origin_of(url.removeprefix("blob:"))
        if not self._on_screen():
            if certain:
                self._system.tell(_off_screen())
        elif origin and origin == origin_of(page):
            # The page has the cookies. By the time this runs it may be another site, which must not see the address.
            save = f'window[Symbol.for("pagewire.links")]?.({json.dumps(url)})'
            self._run(f"if(location.origin==={json.dumps(origin)}){save}")
        elif certain and origin_of(url) and page:
            # Not for a tab whose own address is a file: it loads that again each time that the user comes back.
            self._system.tell(t("Only your browser can download this file.", "此文件只能由浏览器下载。"))
            self._system.open(url)
        else:
            self._system.tell(_failed())

    def read(self, line: Line) -> None:
        receiver = self._receiver
        if line.key == self._token and not (receiver and receiver.secret == line.body):
            self._receiver = Receiver(line)
        elif receiver and line.key == receiver.secret:
            try:
                for message in receiver.take(line):
                    self._obey(*message.split(" "))
            except (BadFrame, ValueError):
                self._receiver = None
                self._system.tell(_failed())

    def _obey(self, word: str, *values: str) -> None:
        system = self._system
        if word == "reload":
            self._reload()
        elif not self._on_screen():
            if word == "file":
                system.tell(_off_screen())
        elif word == "open":
            [url] = map(unquote, values)
            if (scheme := re.match(r"([a-z][a-z0-9+.-]*):", url)) and scheme[1] not in _NEVER_OPENED:
                system.open(url)
            else:
                system.tell(_failed())
        elif word == "file":
            url, name, disposition, kind, content = values
            system.save(file_name(*map(unquote, (url, name, disposition, kind))), base64.b64decode(content))
        elif word == "fetching":
            system.tell(t("Downloading…", "正在下载…"))
        elif word == "large":
            limit = MAX_FILE // MIB
            english = f"This file is larger than {limit} MB. Download it in your browser."
            system.tell(t(english, f"此文件超过 {limit} MB，请在浏览器中下载。"))
        else:
            system.tell(_failed() if word == "failed" else "")


def _failed() -> str:
    return t(
        "Pagewire could not open or save that. Try it in your browser.", "Pagewire 无法打开或保存，请在浏览器中重试。"
    )


def _off_screen() -> str:
    return t(
        "A tab that is not on screen offered a file. Open the tab and try again to save it.",
        "后台标签页提供了一个文件。如需保存，请打开该标签页后重试。",
    )


def file_name(url: str, suggested: str, disposition: str, kind: str) -> str:
    """As a browser chooses it, and with no folder or hidden character in it."""
    name = _served_name(disposition) or suggested or unquote(urlsplit(url).path.rpartition("/")[2])
    name = "".join(each if each.isprintable() and each not in '/\\:*?"<>|' else "_" for each in name).strip(". ")
    found = re.search(r"\.[\w+-]{1,20}$", name, re.ASCII)
    ending = found[0] if found else mimetypes.guess_extension(kind.partition(";")[0].strip()) or ""
    stem = name.removesuffix(ending).encode()[:_MAX_STEM].decode(errors="ignore").rstrip(". ")
    return f"{stem or 'download'}{ending}"


def _served_name(disposition: str) -> str:
    """Empty if the header has none, or is malformed."""
    header = Message()
    header["Content-Disposition"] = disposition
    try:
        given = [value for key, value in header.get_params([], "Content-Disposition") if key == "filename"]
        # A server that has a name in Unicode, which comes as a tuple, also sends a poorer one for old browsers.
        best = max(given, key=lambda value: isinstance(value, tuple), default="")
        return collapse_rfc2231_value(best) if isinstance(best, tuple) else _as_utf8(best)
    except (TypeError, ValueError):
        return ""


def _as_utf8(text: str) -> str:
    """Many servers put UTF-8 in a plain `filename`, raw or with percent signs, and `fetch` reads it as Latin-1."""
    try:
        return unquote(text.encode("latin-1").decode())
    except UnicodeError:
        return text
