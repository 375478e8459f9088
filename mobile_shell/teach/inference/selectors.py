"""CSS selectors that find the same element on another record's page, and for another user."""

import re
from collections.abc import Iterator
from itertools import islice

from mobile_shell.teach.inference.markup import Document, Element, having
from pagewire.adapters import literal

_NAMING = ("name", "property", "itemprop")


def is_stable(name: str) -> bool:
    """A number in an id or a class is most often a record's, a row's or a build's."""
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", name))


def in_row(element: Element) -> bool:
    """Whether it belongs to one entry of a list, even of a list that has only one today."""
    for one in (element, *element.ancestors()):
        if one.tag in ("tr", "li") or one.get("role") in ("row", "listitem", "option"):
            return True
        if one.tag == "form" and one is not element:
            return False
    return False


def _own(document: Document, element: Element) -> Iterator[str]:
    """Selectors of one step that match the element alone."""
    tag, peers = element.tag, document.tagged(element.tag)
    if not re.fullmatch(r"[a-z][a-z\d-]*", tag):
        return
    if is_stable(own_id := element.get("id")) and sum(one.get("id") == own_id for one in peers) == 1:
        yield f"{tag}#{own_id}"
    for name in _NAMING:
        if (value := element.get(name)) and sum(one.get(name) == value for one in peers) == 1:
            yield tag + literal(having(name, value))
    for child in islice(element.children, 50):
        is_field = isinstance(child, Element) and child.tag == "input" and (name := child.get("name"))
        if is_field and sum(one.get("name") == name for one in document.tagged("input")) == 1:
            yield f"{tag}:has(> input{literal(having('name', name))})"
    for name in element.classes[:8]:
        if sum(name in one.get("class").split() for one in peers) == 1:
            yield f"{tag}.{name}"


def selector_of(document: Document, element: Element) -> str | None:
    return next(_own(document, element), None)


def anchor_of(document: Document, element: Element) -> tuple[Element, str] | None:
    """The nearest element around it that a selector finds, and that is no entry of a list."""
    for around in islice(element.ancestors(), 12):
        if around.tag not in ("tr", "li", "td", "th") and (selector := selector_of(document, around)):
            return around, selector
    return None


def holder_of(document: Document, element: Element, attribute: str) -> str | None:
    """Finds the elements whose attribute has this one's value, and none with another value."""
    value = element.get(attribute)
    if not re.fullmatch(r"[a-z][a-z\d-]*", attribute) or not re.fullmatch(r"[a-z][a-z\d-]*", element.tag):
        return None
    holders = document.by_attribute[attribute]
    for name in _NAMING:
        named = element.get(name)
        if named and all(one.get(attribute) == value for one in holders if one.get(name) == named):
            return element.tag + literal(having(name, named))
    if attribute.startswith("data-") and all(one.get(attribute) == value for one in holders):
        return f"[{attribute}]"
    return selector_of(document, element)
