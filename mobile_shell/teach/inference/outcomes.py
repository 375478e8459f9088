"""What inference takes from the review screen, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pagewire.wording import Text


@dataclass(frozen=True)
class Answers:
    """What the person said on the review screen. Whatever is left empty takes inference's proposal."""

    #: An option's id by its question's id.
    chosen: Mapping[str, str] = field(default_factory=dict)
    #: By an argument's `key`.
    required: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Option:
    id: str
    label: Text


@dataclass(frozen=True)
class Question:
    """Its words may quote a shown value, so they are for the screen alone."""

    id: str
    text: Text
    options: tuple[Option, ...]
    #: The option that the person chose, if they have.
    chosen: str | None = None


@dataclass(frozen=True)
class Argument:
    #: Stays the same when the argument is renamed.
    key: str
    name: str
    #: The field's label in the app.
    label: str
    description: str
    schema: Mapping[str, Any]
    required: bool
    #: What the person gave in the showing, for the screen alone. None for a file.
    shown: Any = field(default=None, repr=False)


@dataclass(frozen=True)
class Draft:
    """A tool to review. It may be tried or saved only once it is `ready`."""

    name: str
    description: str
    arguments: tuple[Argument, ...]
    read_only: bool
    #: Answered ones too, so that an answer can be changed.
    questions: tuple[Question, ...]
    #: A whole adapter, with this one tool.
    adapter: dict[str, Any]
    #: What was left out or decided, in plain words.
    notes: tuple[Text, ...] = ()
    #: It reads a page, and the person has not pointed at the answer. Until they do, the answer is the whole page.
    wants_pointing: bool = False

    @property
    def ready(self) -> bool:
        return all(question.chosen for question in self.questions)


@dataclass(frozen=True)
class Refusal:
    """The task cannot be replayed."""

    reason: Text


@dataclass(frozen=True)
class ShowAgain:
    """Another showing is needed. Pass it to `infer` after the earlier ones."""

    reason: Text


Outcome = Draft | Refusal | ShowAgain
