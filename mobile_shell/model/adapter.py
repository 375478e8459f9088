"""An adapter as the shell holds it, and those that ship with Pagewire."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from pagewire import adapters
from pagewire.wire.exact import parse, stringify
from pagewire.wire.jsonrpc import Message


@dataclass(frozen=True)
class Source:
    """Where any device can get an adapter: by a shipped one's name, or at an address."""

    shipped: str = ""
    url: str = ""
    integrity: str = ""


@dataclass(frozen=True)
class Adapter:
    """Immutable, so that an `App` can hold one."""

    text: str = field(repr=False)
    """Its JSON, on one line. Empty while it has yet to be fetched from its source."""
    source: Source | None = None

    @classmethod
    def of(cls, data: Message) -> "Adapter":
        return cls(stringify(data))

    @classmethod
    def load(cls, content: bytes, source: Source | None = None) -> "Adapter":
        """From a file's content. Raises `AdapterError`, which has the place of each mistake."""
        return cls(stringify(adapters.load(content)), source)

    @classmethod
    @cache
    def shipped(cls, name: str) -> "Adapter":
        return cls.load(_shipped()[name].read_bytes(), Source(shipped=name))

    @cached_property
    def data(self) -> Message:
        """Shared between callers, so none may change it."""
        data: Message = parse(self.text) if self.text else {}
        return data

    @property
    def name(self) -> str:
        return str(self.data.get("name", ""))

    @property
    def tools(self) -> dict[str, Message]:
        tools: dict[str, Message] = self.data.get("tools", {})
        return tools

    def file(self) -> bytes:
        return adapters.dump(self.data)


def shipped_names() -> list[str]:
    return sorted(_shipped())


def _shipped() -> dict[str, Path]:
    return {file.stem: file for file in Path(adapters.__file__).with_name("shipped").glob("*.json")}
