"""What a conversation is made of. These are stored as they are, so a field may be added or widened, and no more."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, TypeAdapter

from pagewire.backend import Preview
from pagewire.wire.failures import Fate
from pagewire.wire.tokens import random_id
from pagewire.wording import Text


def _read_wordings(stored: object) -> str:
    match stored:
        case str():
            return stored
        case {"en": str(english), "zh": str(chinese)}:
            return Text(english, chinese)
    raise ValueError("It is not text.")


def _write_wordings(text: str) -> str | dict[str, str]:
    return {"en": str(text), "zh": text.chinese} if isinstance(text, Text) else text


Worded = Annotated[str, PlainValidator(_read_wordings), PlainSerializer(_write_wordings)]
"""Text that may be Pagewire's own. A `Text` is stored with both wordings, and a screen draws it through `local`."""


class TextPart(BaseModel):
    kind: Literal["words"] = "words"
    text: Worded


class Picture(BaseModel):
    kind: Literal["picture"] = "picture"
    mime: str
    data: str
    """In base64."""


class Table(BaseModel):
    kind: Literal["table"] = "table"
    columns: list[str]
    rows: list[list[Worded]]
    total: int
    """How many rows there were before the table was shortened."""


class Facts(BaseModel):
    kind: Literal["facts"] = "facts"
    pairs: list[tuple[str, Worded]]


class LinkPart(BaseModel):
    kind: Literal["link"] = "link"
    name: str
    url: str


Part = Annotated[TextPart | Picture | Table | Facts | LinkPart, Field(discriminator="kind")]


class Attachment(BaseModel):
    """A resource or a prompt that goes with a message."""

    kind: Literal["resource", "prompt"]
    name: str
    text: str
    pictures: list[Picture] = []


class _Entry(BaseModel):
    id: str = Field(default_factory=random_id)
    retried: bool = False
    """It belongs to a failed step that was tried again, and is no longer shown."""


class UserMessage(_Entry):
    kind: Literal["said"] = "said"
    text: str
    attachments: list[Attachment] = []


class Reply(_Entry):
    """One step of the model. The calls that it made follow it."""

    kind: Literal["reply"] = "reply"
    state: Literal["streaming", "done", "cut"] = "streaming"
    text: str = ""
    reasoning: str = ""
    reasoning_details: list[dict[str, Any]] = []
    endpoint: str = ""
    """Some endpoints need their own `reasoning` and `ToolCall.extra` back, and others refuse them."""
    wait: int = Field(default=0, exclude=True)
    """The seconds until a busy provider is asked again."""


CallState = Literal["drafting", "confirming", "running", "waiting", "done", "failed", "skipped", "unknown"]


class ToolCall(_Entry):
    """`waiting` is for approval in the app. A `skipped` call did not run, and an `unknown` one may have.

    A write that ran is `done` even if its result was lost on the way.
    """

    kind: Literal["call"] = "call"
    state: CallState = "drafting"
    fate: Fate | None = None
    """None until it ends, and in entries that release 0.1.0 stored."""
    reply: str | None = None
    """The id of the reply that made the call, or None if the user ran it by hand."""
    call_id: str = ""
    name: str = ""
    """As the model knows the tool."""
    tool: str = ""
    """The source's id and its own name for the tool, which `name` may have had to shorten."""
    written: str = ""
    """The arguments as the model wrote them, which need not be JSON."""
    extra: Any = None
    title: Worded = ""
    app: Worded = ""
    arguments: dict[str, Any] = {}
    input_schema: dict[str, Any] = {}
    """It labels the arguments, and holds what the tool takes for those that the call leaves out."""
    unlisted: dict[str, Any] = Field(default={}, exclude=True)
    """While the user is asked, what a form would send beside the arguments. The model never sees it."""
    preview: Preview | None = Field(default=None, exclude=True)
    """While the user is asked, the form that it would send. Once they agree, that alone may be sent."""
    can_always: bool = Field(default=True, exclude=True)
    user: str = Field(default="", exclude=True)
    """While the user is asked, as whom it would run, if the app says."""
    repeats: "ToolCall | None" = Field(default=None, exclude=True)
    """While the user is asked, the same write that was sent before."""
    write: str = ""
    """If the tool may write, a digest of the tool and the arguments."""
    errand: bool = False
    """The model only lists, opens or closes apps. `app` is then the one that it opens or closes."""
    progress: float | None = None
    note: Worded = ""
    """For the user: the app's word on its progress, or why there is no result."""
    text: str = ""
    """The outcome as the model gets it."""
    parts: list[Part] = []


class QuestionEntry(_Entry):
    """`consent` is to a sampling request, whose text is `detail`. For `link`, `detail` is the address to visit.

    A `replaced` question got a message in place of an answer. While one is open, `answer` is what its form starts with.
    """

    kind: Literal["question"] = "question"
    state: Literal["open", "answered", "declined", "replaced", "closed"] = "open"
    style: Literal["form", "run", "consent", "link"] = "form"
    asker: str = ""
    """The app that asks. Empty for the model."""
    message: Worded
    detail: str = ""
    form: dict[str, Any] = {}
    answer: dict[str, Any] = {}


class Notice(_Entry):
    kind: Literal["notice"] = "notice"
    text: Worded
    detail: str = ""
    then: Literal["retry", "continue"] | None = None
    calm: bool = False
    """Nothing went wrong."""


Entry = UserMessage | Reply | ToolCall | QuestionEntry | Notice
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
