"""A streamed answer, put together from pieces that every server cuts differently."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from mobile_shell.chat.providers.dialects import portable_id
from pagewire.wire.exact import parse, stringify
from pagewire.wire.jsonrpc import Message
from pagewire.wire.tokens import random_id

_TAGS = [f"<{slash}{name}>" for name in ("think", "thinking", "thought") for slash in ("", "/")]
_TAG = re.compile("|".join(_TAGS))
_NO_ARGUMENTS = ("", "{}", "null")
# Servers have many words for an ordinary end, such as "eos" and "end_turn", so only the others are listed.
_EARLY_ENDS = {"length": "length|max_?.*tokens", "content_filter": "filter|safety|refusal|recitation|sensitive"}
_FAULTY_END = re.compile("error|insufficient|malformed|abort")


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Any = None
    index: object = None

    @property
    def complete(self) -> bool:
        with suppress(ValueError, RecursionError):
            return self.arguments.rstrip().endswith(("}", "null")) and isinstance(parse(self.arguments), dict | None)
        return False

    def write(self, more: str) -> None:
        """A placeholder may come before or after the arguments, and the arguments may come again whole."""
        if not (more.lstrip().startswith(("{", "null")) and self.complete):
            self.arguments += more
        elif self.arguments.strip() in _NO_ARGUMENTS:
            self.arguments = more
        elif self._is_news(more):
            self.arguments += more

    def _is_news(self, more: str) -> bool:
        """For a call that is complete."""
        return more.strip() not in _NO_ARGUMENTS and not (_is_json(more) and parse(more) == parse(self.arguments))

    def ends_before(self, piece: "DraftCall") -> bool:
        """Whether a piece with this call's index begins another call. A new id alone proves nothing."""
        if not (piece.name and self.name):
            return False
        new_id = bool(piece.id) and piece.id != self.id
        unmarked = not piece.id and piece.index is None
        if piece.name != self.name:
            return new_id or unmarked or bool(self.arguments)
        if new_id or unmarked:
            return self.complete
        return self.complete and self.arguments.strip() not in _NO_ARGUMENTS and self._is_news(piece.arguments)


class VisibleText:
    """An answer's text, without the reasoning that some models put between tags."""

    def __init__(self) -> None:
        self.text = ""
        self._held = ""
        """The end of the last piece, if it may be half of a tag or of a character."""
        self._thought: list[str] | None = None
        self._after_tag = False

    def add(self, more: str) -> None:
        more = (self._held + more).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        tail = more[more.rfind("<") :] if "<" in more else ""
        self._held = tail if any(tag.startswith(tail) and tag != tail for tag in _TAGS) else ""
        if "\ud800" <= more[-1:] <= "\udbff":
            self._held = more[-1]
        more, start = more.removesuffix(self._held), 0
        for tag in _TAG.finditer(more):
            self._write(more[start : tag.start()])
            self._take_tag(tag[0])
            start = tag.end()
        self._write(more[start:])

    def end(self) -> None:
        self._write(self._held)
        # In the middle of an answer, a tag that never closes was only mentioned.
        if self._thought is not None and self.text.strip():
            self.text += "".join(self._thought)
        self._held, self._thought = "", None

    def _take_tag(self, tag: str) -> None:
        closes = tag.startswith("</")
        if self._thought is not None:
            self._write(tag)
            if tag == self._thought[0].replace("<", "</"):
                self._thought, self._after_tag = None, True
        elif self.text.count("`") % 2:
            self._write(tag)
        elif not closes:
            self._thought = [tag]
        elif not self._after_tag and not self.text.endswith(" "):
            # The prompt's template opened the tag, so all that came so far was reasoning.
            self.text, self._after_tag = "", True
        else:
            self._write(tag)

    def _write(self, text: str) -> None:
        if self._thought is not None:
            self._thought.append(_whole(text))
        else:
            self.text += _whole(text if self.text else text.lstrip())


@dataclass
class PartialReply:
    """The model's answer so far."""

    reasoning: str = ""
    reasoning_details: list[Message] = field(default_factory=list)
    calls: list[DraftCall] = field(default_factory=list)
    finish: str | None = None
    """In the end "stop", "length", "content_filter" or "error"."""
    warnings: list[str] = field(default_factory=list)
    """For the user: what the model was not given."""
    prompt_tokens: int = 0
    size: int = 0
    """In characters, shown or not."""
    _visible: VisibleText = field(default_factory=VisibleText)
    _renamed: DraftCall | None = None
    """The last piece, if it only named a complete call again. It begins another call if arguments follow."""

    @property
    def text(self) -> str:
        return self._visible.text

    def take(self, chunk: Message) -> None:
        """A chunk of a chat completion, or a whole one."""
        self.prompt_tokens = int((chunk.get("usage") or {}).get("prompt_tokens") or self.prompt_tokens)
        for choice in (chunk.get("choices") or ())[:1]:
            streamed = choice.get("delta") is not None or self.size
            self._take_delta(choice.get("delta" if streamed else "message") or {}, whole=not streamed)
            if reason := choice.get("finish_reason"):
                self.finish = _finish(str(reason).lower())

    def end(self) -> None:
        self._visible.end()
        for call in self.calls:
            written = call.arguments.strip()
            # Some servers encode the arguments twice.
            if written.startswith('"') and _is_json(written) and _is_json(inner := parse(written)):
                call.arguments = _escaped(inner)
            if call.arguments.strip() == "null":
                call.arguments = "{}"

    def call_ids(self, taken: Iterable[str]) -> list[str]:
        """One for each call. Local servers give no ids, or the same ones each time."""
        used, ids = {"", *taken}, []
        for call in self.calls:
            ids.append(portable_id(random_id()) if call.id in used else call.id)
            used.add(ids[-1])
        return ids

    def _take_delta(self, delta: Message, *, whole: bool) -> None:
        content = delta.get("content") or delta.get("refusal") or ""
        reasoning = str(delta.get("reasoning_content") or "")
        self.size += len(str(content)) + len(reasoning or str(delta.get("reasoning") or ""))
        self._visible.add(content if isinstance(content, str) else _text_of(content))
        self.reasoning += _whole(reasoning)
        for detail in delta.get("reasoning_details") or ():
            self._take_detail(detail)
        for place, piece in enumerate(delta.get("tool_calls") or ()):
            self._take_call(piece | {"index": place} if whole else piece)

    def _take_detail(self, piece: Message) -> None:
        """A signature covers a whole block of reasoning, so its pieces must go back as one."""
        self.size += sum(len(str(piece.get(key) or "")) for key in ("data", "signature"))
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        for block in reversed(self.reasoning_details):
            alike = all(block.get(name) == piece.get(name) for name in ("type", "index"))
            if key and alike and not block.get("signature"):
                text = (block.get(key) or "") + (piece.get(key) or "")
                block.update({name: value for name, value in piece.items() if value} | {key: text})
                return
        self.reasoning_details.append(dict(piece))

    def _take_call(self, raw: Message) -> None:
        function = raw.get("function") or {}
        given = function.get("arguments")
        written = _escaped(given if isinstance(given, str) else "" if given is None else stringify(given))
        name = _whole(str(function.get("name") or ""))
        piece = DraftCall(str(raw.get("id") or ""), name, written, raw.get("extra_content"), raw.get("index"))
        self.size += len(name) + len(written)
        if self._renamed and self._renamed.index == piece.index and written.strip() and not name:
            piece, name = replace(self._renamed, arguments=written, extra=piece.extra), self._renamed.name
        self._renamed = None
        peers = [call for call in reversed(self.calls) if piece.index in (None, call.index)]
        call = next((each for each in peers if piece.id and each.id == piece.id), peers[0] if peers else None)
        if call is None and not name and self.calls and not piece.id and not self.calls[-1].complete:
            # The index counts the chunks, and not the calls.
            call = self.calls[-1]
        if call and name == call.name and piece.index is not None and not (written or piece.extra) and call.complete:
            self._renamed = piece
            return
        if call is None or call.ends_before(piece):
            if name or written or piece.id:
                self.calls.append(piece)
            return
        call.id, call.extra = call.id or piece.id, piece.extra or call.extra
        call.name = name if name.startswith(call.name) else call.name + name
        call.write(written)


def _finish(reason: str) -> str:
    early = (name for name, pattern in _EARLY_ENDS.items() if re.search(pattern, reason))
    return "error" if _FAULTY_END.search(reason) else next(early, "stop")


def _text_of(content: list[Any] | Message) -> str:
    parts = content if isinstance(content, list) else [content]
    return "".join(
        part if isinstance(part, str) else part.get("text") or ""
        for part in parts
        if isinstance(part, str) or part.get("type", "text") in ("text", "output_text")
    )


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        parse(text)
        return True
    return False


def _whole(text: str) -> str:
    """Half of a surrogate pair could be neither drawn nor sent back."""
    return text.encode(errors="replace").decode()


def _escaped(written: str) -> str:
    """As JSON escapes, the halves of a pair join again when the arguments are parsed."""
    return written.encode(errors="backslashreplace").decode()
