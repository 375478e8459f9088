"""Every source of tools, and what the user switched on, off or allowed."""

import asyncio
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import mcp_types as types

from mobile_shell.chat.endpoints import bearer
from mobile_shell.chat.forms import label
from mobile_shell.chat.remote import Remote
from mobile_shell.chat.results import clip
from mobile_shell.chat.saved import Choices, SavedLibrary, SavedRemote
from mobile_shell.chat.sources import LocalSource, Prompter, Source
from mobile_shell.chat.transcript import tool_name
from mobile_shell.chat.transports import OverHttp
from mobile_shell.model.config import relay_address
from mobile_shell.model.naming import PAGE_TOOLS
from mobile_shell.words import t
from pagewire.addresses import mcp_url
from pagewire.backend import ONCE_KEY, Backend
from pagewire.pairing import PairingFailed, redeem
from pagewire.wire.access import fingerprint
from pagewire.wire.jsonrpc import Message
from pagewire.wire.tokens import digest
from pagewire.wording import text_of

ASK_USER = "ask_user"
_GRACE = 1
"""How long a step waits for a source that was offline at the last one."""


@dataclass(frozen=True)
class Tool:
    source: Source
    definition: types.Tool
    name: str
    """As the model knows it."""

    @property
    def title(self) -> str:
        annotations = self.definition.annotations
        named = self.definition.title or (annotations and annotations.title)
        name = self.definition.name.split("__", 1)[-1]
        return PAGE_TOOLS.get(name) or clip(named or label(name), 80)

    @property
    def can_always(self) -> bool:
        return not (self.definition.meta or {}).get(ONCE_KEY)

    @property
    def writes(self) -> bool:
        return not (self.definition.annotations and self.definition.annotations.read_only_hint)

    @property
    def on(self) -> bool:
        return self.source.choices.on and self.definition.name not in self.source.choices.off

    def mark(self, origin: str, user: str | None) -> str:
        """What "Always allow" is given for."""
        definition = self.definition.model_dump(mode="json", exclude_none=True)
        return fingerprint([origin, definition] if user is None else [origin, definition, user])

    def for_model(self) -> Message:
        description = clip(self.definition.description or self.title, 2000)
        return {"name": self.name, "description": description, "parameters": self.definition.input_schema}


class Library:
    """Chat's sources: the shell's own tabs if there is a shell, and those that the user added."""

    def __init__(
        self, workspace: Backend | None, saved: SavedLibrary, prompter: Prompter, on_change: Callable[[], None]
    ) -> None:
        self._prompter, self._on_change = prompter, on_change
        self.workspace = LocalSource(workspace, saved.workspace, prompter, on_change) if workspace else None
        self.remotes = [
            Remote(r.id, r.title, OverHttp(r.url, r.token), r.choices, prompter, on_change) for r in saved.remotes
        ]

    def snapshot(self) -> SavedLibrary:
        remotes = [
            SavedRemote(id=r.id, title=r.title, url=r.http.url, token=r.http.token, choices=r.choices)
            for r in self.remotes
        ]
        return SavedLibrary(workspace=self.workspace.choices if self.workspace else Choices(), remotes=remotes)

    @property
    def sources(self) -> list[Source]:
        return [self.workspace, *self.remotes] if self.workspace else [*self.remotes]

    def tools(self) -> dict[str, Tool]:
        """Every listed tool, on or off, by a name that all providers accept."""
        found: dict[str, Tool] = {}
        for source in self.sources:
            for definition in source.tools.values():
                name = whole = f"{source.id}__{definition.name}" if source.id else definition.name
                if name in found or name == ASK_USER or name != tool_name(name):
                    name = f"{tool_name(whole)[:55]}_{digest(f'{source.id} {whole}')[:8]}"
                found[name] = Tool(source, definition, name)
        return found

    async def refresh(self) -> None:
        active = [source for source in self.sources if source.choices.on]
        away = [source.refresh() for source in active if source.status == "offline"]
        waits = [source.fresh() for source in active if source.status != "offline"]
        await asyncio.gather(*waits, *([asyncio.wait(away, timeout=_GRACE)] if away else []))

    def describe(self) -> list[str]:
        """A line about each source, for the model."""
        return [
            f"- {source.name} ({f'tools named {source.id}__*' if source.id else 'the apps in this shell'}): "
            + (
                clip(source.instructions, 2000) or "online"
                if source.status == "online"
                else f"offline. {source.problem}"
            )
            for source in self.sources
            if source.choices.on
        ]

    async def add(self, address: str, token: str = "") -> Remote:
        """Connect to a QR code's text, a link or a URL, and keep it if it answers. Raises ValueError."""
        http = OverHttp(address_in(address), bearer(token))
        source = Remote("", "", http, Choices(), self._prompter, lambda: None)
        try:
            await source.fresh()
        finally:
            await source.close()
        if source.status != "online":
            raise ValueError(source.problem)
        if known := next((each for each in self.remotes if each.http.url == http.url), None):
            await known.close()
            known.http, known.choices.on = http, True
        else:
            known = self.keep(source.name, http)
        await known.fresh()
        return known

    def keep(self, name: str, http: OverHttp) -> Remote:
        """Add a source without asking whether it answers."""
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:20]
        # Some providers refuse a tool whose name starts with a digit.
        source_id = _unused(slug if slug[:1].isalpha() else "app", "-", {each.id for each in self.sources})
        title = _unused(name, " ", {each.name for each in self.sources})
        self.remotes.append(source := Remote(source_id, title, http, Choices(), self._prompter, self._on_change))
        return source

    async def remove(self, source: Remote) -> None:
        self.remotes.remove(source)
        source.choices.on = False
        self._on_change()
        await source.close()

    def switch(self, what: Source | Tool, on: bool) -> None:
        if isinstance(what, Tool):
            choices, name = what.source.choices, what.definition.name
            choices.off = [each for each in choices.off if each != name] + ([] if on else [name])
        else:
            what.choices.on = on
            if on:
                what.refresh()
        self._on_change()

    def always(self, tool: Tool, mark: str | None) -> None:
        """Let the tool write without asking for as long as it has this mark, or with None, ask again."""
        if mark:
            tool.source.choices.always[tool.definition.name] = mark
        else:
            tool.source.choices.always.pop(tool.definition.name, None)
        self._on_change()

    async def close(self) -> None:
        await asyncio.gather(*(source.close() for source in self.sources))


def address_in(text: str) -> str:
    """The MCP URL in what was scanned, opened or pasted. Raises ValueError."""
    try:
        return mcp_url(text.strip().strip("<>\"'\u200b\ufeff"))
    except ValueError as mistake:
        raise ValueError(
            t(f"Cannot add it: {mistake}.", "无法添加：这不是完整的 Pagewire 链接或 MCP 服务器地址。")
        ) from None


def is_code(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9]{6}", _bare(text)))


async def redeem_code(relay: str, code: str, on_check: Callable[[str], object]) -> str:
    """The MCP URL behind a six-character code. Raises ValueError."""
    if not relay.strip():
        raise ValueError(t("Give the address of the relay that the app uses.", "请填写该应用所用的中继地址。"))
    try:
        return await redeem(relay_address(relay), _bare(code), on_check)
    except PairingFailed as failure:
        raise ValueError(text_of(failure)) from None


def _bare(code: str) -> str:
    return re.sub(r"[\s\-\u2010-\u2015\u200b]", "", unicodedata.normalize("NFKC", code))


def _unused(name: str, joint: str, taken: set[str]) -> str:
    candidates = (name if n == 1 else f"{name}{joint}{n}" for n in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)
