"""An adapter as the shell holds it."""

from dataclasses import dataclass, field
from functools import cached_property

from pagewire.wire.exact import parse, stringify
from pagewire.wire.jsonrpc import Message


@dataclass(frozen=True)
class Adapter:
    """Immutable, so that an `App` can hold one. Two are equal if they say the same."""

    text: str = field(repr=False)
    """Its JSON, on one line."""

    @classmethod
    def of(cls, data: Message) -> "Adapter":
        return cls(stringify(data))

    @cached_property
    def data(self) -> Message:
        """Shared between callers, so none may change it."""
        data: Message = parse(self.text)
        return data
