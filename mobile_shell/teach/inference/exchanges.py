"""A recording as requests with their answers, whether a link, a form or a script sent them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote, urldefrag, urlencode, urlsplit

from mobile_shell.teach.inference.markup import Document
from mobile_shell.teach.inference.recording import (
    Click,
    Edit,
    Entries,
    File,
    Page,
    Recording,
    Request,
    Route,
    Stores,
    Submit,
)

Path = tuple[str | int, ...]
Gesture = Click | Edit | Submit
Encoding = Literal["none", "json", "form", "multipart", "file", "text", "opaque"]

#: Milliseconds after a gesture in which a request may be its effect.
_EFFECT = 10_000
_MAX_DEPTH = 40


def json_in(text: str) -> Any:
    """The object or list that the text holds, else None."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return data if all(len(path) < _MAX_DEPTH for path, _ in nodes(data)) else None


def nodes(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every part of a JSON value, each before what it holds."""
    yield path, data
    if isinstance(data, dict | list) and len(path) < _MAX_DEPTH:
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from nodes(value, (*path, key))


def at(data: Any, path: Path) -> Any:
    for key in path:
        data = data[key]
    return data


def pointer(path: Path) -> str:
    return "".join("/" + f"{key}".replace("~", "~0").replace("/", "~1") for key in path)


def text_of(value: Any) -> str:
    """A value as a form would send it, so that 7 and "7" compare equal."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, File):
        return value.name
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=text_of)


def origin_of(url: str) -> str:
    return "/".join(url.split("?")[0].split("#")[0].split("/")[:3]).lower()


def path_of(url: str) -> str:
    return re.sub(r"^[^/]*//[^/]*|[?#].*", "", url) or "/"


def segments_of(url: str) -> list[str]:
    # A servlet container adds the session to a path when it is unsure of cookies.
    return [unquote(re.sub(r";jsessionid=.*", "", part, flags=re.I)) for part in path_of(url).split("/")[1:]]


def query_of(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("#")[0].partition("?")[2], keep_blank_values=True)


@dataclass(eq=False, repr=False)
class Exchange:
    #: Its event's place in the recording.
    index: int
    at: float
    via: Literal["page", "form", "fetch", "xhr", "beacon"]
    method: str
    url: str
    #: The document that was on screen when it was sent, and that document's address then.
    page: "Exchange | None" = None
    route: str = ""
    stores: Stores | None = None
    #: The last thing that the person did, if it may be the cause.
    gesture: Gesture | None = None
    submit: Submit | None = None
    headers: dict[str, str] = field(default_factory=dict)
    encoding: Encoding = "none"
    #: JSON, entries, a file or text, by `encoding`.
    body: Any = None
    #: 0 if unknown.
    status: int = 0
    redirected: bool = False
    final_url: str = ""
    answer_headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    cut: bool = False

    @cached_property
    def data(self) -> Any:
        return json_in(self.text)

    @cached_property
    def document(self) -> Document | None:
        return Document(self.text) if self.text.lstrip("\ufeff \t\r\n").startswith("<") else None

    @cached_property
    def paths(self) -> dict[str, list[Path]]:
        """Where each plain value stands in the JSON that came back."""
        found: dict[str, list[Path]] = {}
        for path, value in nodes(self.data):
            if path and not isinstance(value, dict | list):
                found.setdefault(text_of(value), []).append(path)
        return found

    @cached_property
    def shape(self) -> str:
        """The same for requests that differ only in their values."""
        entries = self.body if self.encoding in ("form", "multipart") else []
        named = [*query_of(self.url), *entries, *(self.body.items() if isinstance(self.body, dict) else [])]
        verbs = sorted(f"{value}" for name, value in named if name.lower().lstrip("@_") in VERB_KEYS)
        return " ".join([self.method, re.sub(r"[^/]*\d[^/]*", "*", path_of(self.url)), *verbs])


#: Keys by which apps with one address for everything tell their requests apart.
VERB_KEYS = frozenset(["action", "op", "do", "cmd", "command", "method", "operation", "operationname", "_method"])


def _body(request: Request) -> tuple[Encoding, Any]:
    body, media = request.body, request.headers.get("content-type", "")
    if request.opaque:
        return "opaque", None
    if isinstance(body, File):
        return "file", body
    if isinstance(body, list):
        return "multipart", body
    if not body:
        return "none", None
    if (data := json_in(body)) is not None:
        return "json", data
    if "urlencoded" in media or (not media and re.fullmatch(r"[^\s=&]+=\S*", body)):
        return "form", parse_qsl(body, keep_blank_values=True)
    return "text", body


def _of_form(index: int, submit: Submit) -> Exchange:
    entries: Entries = submit.entries
    if submit.method.upper() != "POST":
        query = urlsplit(submit.action)._replace(query="", fragment="").geturl()
        return Exchange(index, submit.at, "form", "GET", f"{query}?{_encoded(entries)}", submit=submit)
    encoding: Encoding = "multipart" if "multipart" in submit.enctype else "form"
    url = urldefrag(submit.action).url
    return Exchange(index, submit.at, "form", "POST", url, submit=submit, encoding=encoding, body=entries)


def _encoded(entries: Entries) -> str:
    return urlencode([(name, text_of(value)) for name, value in entries])


def _of_request(index: int, request: Request) -> Exchange:
    exchange = Exchange(index, request.at, request.via, request.method.upper(), urldefrag(request.url).url)
    exchange.headers = request.headers
    exchange.encoding, exchange.body = _body(request)
    if response := request.response:
        exchange.status, exchange.text, exchange.cut = response.status, response.text, response.cut
        exchange.final_url, exchange.answer_headers = response.url or exchange.url, response.headers
        exchange.redirected = exchange.final_url != exchange.url
    return exchange


def _carries(exchange: Exchange, submit: Submit) -> bool:
    """Whether a script sent the form's own entries."""
    sent = exchange.body if exchange.encoding in ("form", "multipart") else query_of(exchange.url)
    names = {name for name, value in submit.entries if not isinstance(value, File)}
    if not names:
        return exchange.url == urldefrag(submit.action).url and exchange.method == submit.method.upper()
    return names <= {name for name, _ in sent}


def exchanges_of(recording: Recording) -> list[Exchange]:
    found: list[Exchange] = []
    page: Exchange | None = None
    #: A form that is on its way, and one that a script took over.
    leaving: Exchange | None = None
    taken: Submit | None = None
    gesture: Gesture | None = None
    stores: Stores | None = None
    route = ""

    def add(exchange: Exchange) -> Exchange:
        exchange.page, exchange.route, exchange.stores = page, route, stores
        exchange.gesture = gesture if gesture and exchange.at - gesture.at < _EFFECT else None
        found.append(exchange)
        return exchange

    for index, event in enumerate(recording.events):
        if isinstance(event, Stores):
            stores = event
        elif isinstance(event, Route):
            route = event.url
        elif isinstance(event, Click | Edit):
            gesture, taken, leaving = event, None, None
        elif isinstance(event, Submit):
            if leaving and leaving.submit and leaving.submit.action == event.action:
                found.remove(leaving)
            gesture = event
            taken, leaving = (event, None) if event.prevented else (None, add(_of_form(index, event)))
        elif isinstance(event, Request):
            exchange = add(_of_request(index, event))
            if taken and _carries(exchange, taken):
                exchange.submit = taken
        elif isinstance(event, Page):
            url = urldefrag(event.url).url
            if not leaving or event.how != "navigate":
                link = gesture.href if isinstance(gesture, Click) and event.redirected else ""
                # The link may lead elsewhere for another record or user, so it is what a tool follows.
                asked = urldefrag(link).url if link.startswith("http") and found[-1:] == [page] else url
                leaving = add(Exchange(index, event.at, "page", "GET", asked))
            leaving.status, leaving.redirected, leaving.final_url = event.status, event.redirected, url
            leaving.text, leaving.cut = event.html, event.cut
            page, route, leaving, taken, gesture = leaving, event.url, None, None, None
    return found
