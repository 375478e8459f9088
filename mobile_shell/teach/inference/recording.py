"""What the page saw while a person did a task. It holds tokens and typed text, so it is never stored or logged."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import pydantic
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from pagewire.wording import Text

MAX_EVENTS = 5000
#: Characters of one page, request or response. The page cuts what is longer, and says so with `cut`.
MAX_TEXT = 1_000_000

#: What the page sends in a password's place, before a number.
STAND_IN = "pagewirepassword"

Long = Annotated[str, pydantic.Field(max_length=MAX_TEXT)]


class RecordingError(ValueError):
    """The page sent something that is no recording."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    def __repr_args__(self) -> list[tuple[str, object]]:
        return []


class File(Part):
    """A chosen file, without its content."""

    name: str
    type: str = ""
    size: int = 0


class Choice(Part):
    value: str
    label: str


#: Text; whether a lone checkbox is ticked; the chosen values of a select, radios or checkboxes; or files.
State = Long | bool | list[str] | list[File]
Entries = list[tuple[str, Long | File]]


class Field(Part):
    """One control, a group of radios or checkboxes of one name, or an editable element."""

    #: The same for as long as the element lives, and shared by no other field of its page.
    key: str
    name: str = ""
    id: str = ""
    #: Its label, else `aria-label`, else the heading or cell beside it, else its placeholder.
    label: str = ""
    #: The control's `type` (`select-one`, `textarea`, `hidden`, ...), or `editor` for `contenteditable`.
    type: str = "text"
    required: bool = False
    #: For a select and for groups. At most 500, the chosen ones among them.
    choices: list[Choice] = []
    #: In an edit, what it held before the person first touched it. In a form, its markup's default.
    before: State = ""
    #: A password is never sent. Wherever it would be, there is a stand-in such as `pagewirepassword1x`.
    value: State = ""


class Timed(Part):
    #: `Date.now()`, when it began.
    at: float


class Page(Timed):
    """A document was loaded, or was on screen when teaching began."""

    kind: Literal["page"] = "page"
    url: str
    title: str = ""
    #: `documentElement.outerHTML`, once parsed and as early as can be. Inline scripts stay; styles and SVG may go.
    html: Long = ""
    cut: bool = False
    #: From the navigation's timing entry. The status is 0 where the browser does not tell.
    status: int = 0
    redirected: bool = False
    how: Literal["start", "navigate", "reload", "back_forward"] = "navigate"
    #: Minutes east of UTC: `-getTimezoneOffset()`.
    zone: int = 0


class Route(Timed):
    """The address changed without a load."""

    kind: Literal["route"] = "route"
    url: str


class Stores(Timed):
    """What scripts can read. Sent before a request or a form, whenever it differs from the last one sent."""

    kind: Literal["stores"] = "stores"
    #: As in `document.cookie`, not decoded.
    cookies: dict[str, str] = {}
    local: dict[str, Long] = {}
    session: dict[str, Long] = {}


class Edit(Timed):
    """The person changed a field. Its latest state is sent before any later event, even while it has the focus."""

    kind: Literal["edit"] = "edit"
    field: Field
    #: A script wrote it in answer to a press or a key, as a picker does to its hidden field, or a title to its slug.
    indirect: bool = False


class Click(Timed):
    """The person pressed something that is no field: a link, a button, a row or a menu's item."""

    kind: Literal["click"] = "click"
    #: The text of the nearest link, button, option or item, else of the target. At most 200 characters.
    text: str = ""
    tag: str = ""
    role: str = ""
    #: The absolute address, if it is a link.
    href: str = ""
    #: Its `id`, `value` and `data-*`, with those of its ancestors up to its row.
    data: dict[str, str] = {}
    #: The label of the picker or menu that it is in, if it has one.
    label: str = ""


class Button(Part):
    name: str = ""
    value: str = ""
    label: str = ""


class Submit(Timed):
    """A form was submitted, by an event or by `form.submit()`."""

    kind: Literal["submit"] = "submit"
    #: The form's `id` and `name` attributes.
    id: str = ""
    name: str = ""
    #: Absolute, and with the button's overrides.
    action: str
    method: str = "get"
    enctype: str = ""
    button: Button | None = None
    #: Every named field, hidden ones too, in the form's order.
    fields: list[Field] = []
    #: `FormData(form, submitter)` after the page's own handlers ran, with stand-ins for passwords.
    entries: Entries = []
    #: A script took it over, so whatever was sent is a `Request`.
    prevented: bool = False


class Response(Part):
    status: int
    #: After redirects.
    url: str = ""
    #: Those that scripts may read, by lower-case name.
    headers: dict[str, str] = {}
    #: Empty unless it is text.
    text: Long = ""
    cut: bool = False


class Request(Timed):
    """A `fetch`, an XHR or a beacon. One with an `id` may be sent as it starts, and again with its response."""

    kind: Literal["request"] = "request"
    #: Unique in the recording.
    id: str = ""
    via: Literal["fetch", "xhr", "beacon"] = "fetch"
    method: str = "GET"
    #: Absolute.
    url: str
    #: Those that the page set, by lower-case name.
    headers: dict[str, str] = {}
    #: Text (also of `URLSearchParams` and of a text `Blob`), the entries of a `FormData`, or a `File`.
    body: Long | Entries | File | None = None
    #: The body was bytes or a stream, or was too long.
    opaque: bool = False
    #: None if it failed, or the page left first.
    response: Response | None = None


class Socket(Timed):
    """The page sent a message over a WebSocket."""

    kind: Literal["socket"] = "socket"
    url: str = ""
    #: Empty if it was bytes.
    text: Long = ""


class Pointed(Timed):
    """The person pointed at the part of the page that is the answer. The last one counts."""

    kind: Literal["pointed"] = "pointed"
    #: The element's `outerHTML`.
    html: Long = ""
    #: CSS selectors that each match it first, the sturdiest first. One that holds a shown value is passed over.
    selectors: list[str] = []
    text: Long = ""


Event = Page | Route | Stores | Edit | Click | Submit | Request | Socket | Pointed

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, pydantic.Field(discriminator="kind")])


@dataclass(frozen=True, repr=False)
class Recording:
    """One showing, oldest event first."""

    events: tuple[Event, ...]


def parse_event(data: object) -> Event:
    """Raises `RecordingError`, which names the place and quotes no value."""
    try:
        return _EVENT.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "kind"
        raise RecordingError(
            Text(f"The page sent a faulty recording ({place}: {first['type']}).", f"页面发来的记录有误（{place}）。")
        ) from None


def recording_of(events: Iterable[Event]) -> Recording:
    """Puts events in order of time. A request that came twice keeps its first place and its last content."""
    latest: dict[object, Event] = {}
    for place, event in enumerate(events):
        latest[event.id if isinstance(event, Request) and event.id else place] = event
        if len(latest) > MAX_EVENTS:
            raise RecordingError(
                Text(
                    f"The task is too long: it has more than {MAX_EVENTS:,} events. Teach it in parts.",
                    f"任务太长，超过了 {MAX_EVENTS:,} 个事件。请分成几部分来教。",
                )
            )
    return Recording(tuple(sorted(latest.values(), key=lambda event: event.at)))


def parse_recording(events: Iterable[object]) -> Recording:
    return recording_of(map(parse_event, events))
