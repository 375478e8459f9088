"""One recording, indexed for the questions that inference asks of it."""

import re
import sys
from base64 import b64decode
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mobile_shell.teach.inference.exchanges import Exchange, exchanges_of, origin_of, segments_of, text_of
from mobile_shell.teach.inference.markup import line
from mobile_shell.teach.inference.names import folded, is_distinctive
from mobile_shell.teach.inference.recording import Click, Edit, Field, Page, Pointed, Recording, Route

#: How far back a value's source is looked for, so that time grows in step with the recording.
MAX_INPUTS = 200
MAX_SOURCES = 100
MAX_ALIKE = 25
MAX_CLICKS = 20
#: Characters of all of a request's sources. Parsed, they take about thirty times as many bytes.
MAX_SOURCE_TEXT = 4_000_000

_NO_NAMES = ("all", "any", "none", "select", "choose", "optional", "全部", "请选择", "请输入")


@dataclass(eq=False, repr=False)
class Input:
    """What a field held after the person changed it."""

    index: int
    field: Field
    #: Tells the field from others, and is the same in another showing.
    id: str
    #: Where the page was loaded, and where its address last changed.
    page: int = 0
    screen: int = 0
    #: A script wrote it, in answer to what the person did.
    indirect: bool = False
    #: Where the field was changed again.
    until: int = sys.maxsize
    #: Which of the page's fields with its label it is, in the order in which they were filled.
    ordinal: int = 1

    @property
    def names(self) -> tuple[str, ...]:
        return self.field.name, self.field.id, self.field.label

    @property
    def label(self) -> str:
        """Without a remark such as "(optional)", and whatever follows that."""
        label = re.sub(r"(?i)(?<=.)[(（](optional|required|可选|选填|必填).*", "", line(self.field.label)).strip()
        label = re.sub(r"(?i)^optional (?=\w)", "", label)
        # A placeholder may only say what an empty field means.
        label = "" if label.lower().strip(".… ") in _NO_NAMES and self.field.name else label
        return line(label or self.field.name or self.field.id)[:80]

    @property
    def was_filled(self) -> bool:
        before = self.field.before
        return any(before) if isinstance(before, list) else bool(before)

    @cached_property
    def text(self) -> str:
        """What was typed. Empty for a field that is not typed into."""
        return text_of(self.field.value).strip() if isinstance(self.field.value, str) else ""

    @cached_property
    def texts(self) -> list[str]:
        """What a request would carry of it."""
        value = self.field.value
        return [one for one in (map(text_of, value) if isinstance(value, list) else [self.text]) if one]

    @cached_property
    def words(self) -> str:
        """What was typed, folded. Empty if it could be met by chance."""
        return folded(self.text) if is_distinctive(self.text) and folded(self.text).strip() else ""


class Showing:
    def __init__(self, recording: Recording, origins: Sequence[str] = ()) -> None:
        self.events = recording.events
        self.exchanges = exchanges_of(recording)
        pages = [event for event in self.events if isinstance(event, Page)]
        self.zone = max(-1439, min(1439, pages[0].zone)) if pages else 0
        #: Where a tool's paths start.
        self.origin = origin_of(origins[0] if origins else pages[0].url if pages else "")
        self.origins = {self.origin, *map(origin_of, origins)}
        self.pointed = next((event for event in reversed(self.events) if isinstance(event, Pointed)), None)
        self.clicks = [(index, event) for index, event in enumerate(self.events) if isinstance(event, Click)]
        self.inputs = self._inputs()
        #: The steps that the person meant, and the requests that only read. `selection` fills both.
        self.steps: list[Exchange] = []
        self.reads: set[Exchange] = set()
        self._sources: dict[Exchange, list[Exchange]] = {}

    def _inputs(self) -> list[Input]:
        inputs: list[Input] = []
        latest: dict[str, Input] = {}
        counts: Counter[object] = Counter()
        page = screen = 0
        for index, event in enumerate(self.events):
            if isinstance(event, Page):
                page, screen, latest, counts = index, index, {}, Counter()
            elif isinstance(event, Route):
                screen = index
            elif isinstance(event, Edit) and event.field.type != "hidden":
                field = event.field
                if earlier := latest.get(field.key):
                    earlier.until, name, ordinal = index, earlier.id, earlier.ordinal
                else:
                    name = field.name or field.label or field.id
                    counts[name] += 1
                    name = f"{name}#{counts[name]}"
                    counts["label", field.label] += 1
                    ordinal = counts["label", field.label] if field.label else 1
                latest[field.key] = Input(index, field, name, page, screen, event.indirect, ordinal=ordinal)
                inputs.append(latest[field.key])
        return inputs

    def recent_inputs(self, exchange: Exchange, count: int = MAX_INPUTS) -> list[Input]:
        """The latest first, and with the states that were corrected afterwards."""
        end = bisect_left(self.inputs, exchange.index, key=lambda one: one.index)
        return self.inputs[max(0, end - count) : end][::-1]

    @cached_property
    def _settled(self) -> list[Input]:
        """Without the states that a field passed through between two requests."""
        sent = [exchange.index for exchange in self.exchanges]
        return [one for one in self.inputs if bisect_left(sent, one.index) < bisect_left(sent, one.until)]

    def inputs_at(self, exchange: Exchange, count: int = MAX_INPUTS) -> list[Input]:
        """What the fields held when it was sent, the latest first."""
        end = bisect_left(self._settled, exchange.index, key=lambda one: one.index)
        return [one for one in self._settled[max(0, end - count) : end][::-1] if one.until > exchange.index]

    def echoed(self, text: str, exchange: Exchange) -> list[Input]:
        """The edits before a request that a text repeats, also in another case or encoding."""
        spellings = [folded(text)]
        with suppress(ValueError):
            spellings.append(folded(b64decode(text + "==", b"-_").decode()))
        return [one for one in self.inputs_at(exchange) if one.words and any(one.words in its for its in spellings)]

    def clicks_before(self, exchange: Exchange) -> list[tuple[int, Click]]:
        end = bisect_left(self.clicks, exchange.index, key=lambda pair: pair[0])
        return self.clicks[max(0, end - MAX_CLICKS) : end][::-1]

    def sources(self, exchange: Exchange) -> Sequence[Exchange]:
        """The earlier answers that a tool can get again, the latest first. Of repeats, only the last."""
        if exchange not in self._sources:
            found: dict[tuple[str, str, str], Exchange] = {}
            alike: Counter[str] = Counter()
            room = MAX_SOURCE_TEXT
            for one in reversed(self.exchanges):
                usable = one in self.reads or one in self.steps
                if usable and one.index < exchange.index and one.status < 400 and len(found) < MAX_SOURCES:
                    key = one.method, one.url, f"{one.body}"
                    # Polling and suggestions must not crowd out the record that was loaded before them.
                    if key not in found and alike[one.shape] < MAX_ALIKE and len(one.text) <= room:
                        room -= len(one.text)
                        found[key] = one
                        alike[one.shape] += 1
            self._sources[exchange] = list(found.values())
        return self._sources[exchange]

    def saw_load(self, exchange: Exchange) -> bool:
        """Whether the page that sent it was loaded after teaching began, so that all it fetched is known."""
        earlier = [one for one in self.exchanges[1:] if one.index < exchange.index]
        return any(one.via == "page" or (one in self.reads and not one.gesture) for one in earlier)

    def screen_of(self, exchange: Exchange) -> Exchange | None:
        """The request that gets the page from which this one was sent, as it was before any failed attempt."""
        page = exchange.page
        while page and page not in self.reads and page not in self.steps:
            page = page.page
        return page

    def markup_at(self, exchange: Exchange) -> list[Exchange]:
        """The answers whose markup was on screen: the parts that scripts fetched, the latest first, then the page."""
        page = self.screen_of(exchange)
        parts = [one for one in self.sources(exchange) if one.page is exchange.page and one.via in ("fetch", "xhr")]
        return [one for one in (*parts, page) if one and one.document]

    @cached_property
    def first_seen(self) -> dict[str, int]:
        """Where each segment of a path first appeared."""
        seen: dict[str, int] = {}
        for exchange in self.exchanges:
            for segment in segments_of(exchange.url):
                seen.setdefault(segment, exchange.index)
        return seen
