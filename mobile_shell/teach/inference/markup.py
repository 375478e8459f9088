"""A recorded page as a tree. Browsers wrote most of this markup, so little of HTML's error recovery is needed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser
from itertools import islice

from mobile_shell.teach.inference.names import words

_VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"])
_SELF_ENDING = frozenset(["li", "option", "p", "td", "th", "tr", "dd", "dt"])
#: Deeper elements become siblings, as in browsers, so that a walk up the tree stays short.
_MAX_DEPTH = 256
_MAX_LABEL_NODES = 80
_ERROR = re.compile(r"error|invalid|danger|negative", re.I)


@dataclass(eq=False, repr=False)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: "Element | None" = None
    children: "list[Element | str]" = field(default_factory=list)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def walk(self) -> "Iterator[Element | str]":
        stack = [iter(self.children)]
        while stack:
            child = next(stack[-1], None)
            if child is None:
                stack.pop()
                continue
            yield child
            if isinstance(child, Element):
                stack.append(iter(child.children))

    def descendants(self, *tags: str) -> "list[Element]":
        return [one for one in self.walk() if isinstance(one, Element) and (not tags or one.tag in tags)]

    def ancestors(self) -> "Iterator[Element]":
        element = self.parent
        while element:
            yield element
            element = element.parent

    @cached_property
    def text(self) -> str:
        """Its text on one line, as far as a label goes."""
        return line("".join(one for one in islice(self.walk(), _MAX_LABEL_NODES) if isinstance(one, str)))

    @property
    def source(self) -> str:
        return "".join(one for one in self.children if isinstance(one, str))

    @property
    def classes(self) -> list[str]:
        """Those that a selector can name as they are, and that no build numbers."""
        return [name for name in self.get("class").split() if re.fullmatch(r"[A-Za-z][A-Za-z_-]*", name)]


def line(text: str) -> str:
    return " ".join(text.split())


def having(name: str, value: str, operator: str = "=") -> str:
    """An attribute's part of a CSS selector."""
    return f"[{name}{operator}{json.dumps(value, ensure_ascii=False)}]"


class _Builder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("", {})]
        self.elements: list[Element] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SELF_ENDING and self.open[-1].tag == tag:
            self.open.pop()
        element = Element(tag, {name: value or "" for name, value in reversed(attrs)}, self.open[-1])
        self.open[-1].children.append(element)
        self.elements.append(element)
        if tag not in _VOID and len(self.open) < _MAX_DEPTH:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag == tag:
                del self.open[depth:]
                return

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Older releases of the parser raise at an unknown `<![`, which browsers take for a comment.
        return self.parse_bogus_comment(i)


class Document:
    def __init__(self, html: str) -> None:
        builder = _Builder()
        builder.feed(html)
        builder.close()
        self.elements = builder.elements
        self._tagged: dict[str, list[Element]] = defaultdict(list)
        for element in self.elements:
            self._tagged[element.tag].append(element)

    def tagged(self, tag: str) -> list[Element]:
        return self._tagged.get(tag, [])

    @cached_property
    def by_value(self) -> dict[str, list[tuple[Element, str]]]:
        """Each attribute's element and name, by its value."""
        found = defaultdict(list)
        for element in self.elements:
            for name, value in element.attributes.items():
                if value and (name in ("value", "content", "id") or name.startswith("data-")):
                    found[value].append((element, name))
        return dict(found)

    @cached_property
    def by_attribute(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.elements:
            for name in element.attributes:
                found[name].append(element)
        return dict(found)

    @cached_property
    def controls(self) -> dict[Element | None, dict[str, list[Element]]]:
        """Each form's named controls and buttons, by name. Those of no form are under None."""
        forms = {form.get("id"): form for form in self.tagged("form")}
        found: dict[Element | None, dict[str, list[Element]]] = {form: {} for form in self.tagged("form")}
        for element in self.by_attribute.get("name", []):
            if element.tag in ("input", "select", "textarea", "button"):
                around = (one for one in element.ancestors() if one.tag == "form")
                form = forms.get(element.get("form")) if element.get("form") else next(around, None)
                found.setdefault(form, {}).setdefault(element.get("name"), []).append(element)
        return found

    @cached_property
    def fields(self) -> dict[tuple[str, ...], list[tuple[Element | None, str]]]:
        """Each field's form and name, by the words of that name."""
        found = defaultdict(list)
        for form, named in self.controls.items():
            for name in named:
                found[words(name)].append((form, name))
        return dict(found)

    @cached_property
    def headings(self) -> list[str]:
        return [one.text for tag in ("h1", "h2", "title") for one in self.tagged(tag)[:5] if one.text]

    @cached_property
    def errors(self) -> set[str]:
        marked = self.by_attribute.get("class", [])
        return {one.text for one in marked if _ERROR.search(one.get("class")) and one.text}


def served_values(controls: list[Element]) -> list[str]:
    """What the controls of one name send if nobody touches them."""
    values = []
    for control in controls:
        kind = control.get("type").lower()
        if control.tag == "button" or kind in ("submit", "image", "button", "reset", "file"):
            continue
        if "disabled" in control.attributes:
            continue
        if control.tag == "select":
            options = control.descendants("option")
            chosen = [one for one in options if "selected" in one.attributes]
            if "multiple" not in control.attributes:
                chosen = chosen[-1:] or options[:1]
            values += [one.attributes.get("value", one.text) for one in chosen]
        elif control.tag == "textarea":
            values.append(control.source)
        elif kind not in ("checkbox", "radio"):
            values.append(control.get("value"))
        elif "checked" in control.attributes:
            values.append(control.attributes.get("value", "on"))
    return values
