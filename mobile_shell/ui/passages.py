"""Where a long text differs from what it was, so that a small edit can be seen at a glance."""

from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

_SHORT = 120
"""A text of at most this many characters is shown whole."""
_CONTEXT = 24
_MAX_LINES = 300
"""Past this, comparing line by line could take long, and all between the first and the last change is one passage."""

Span = tuple[int, int]


def changed_passages(before: str, after: str) -> list[tuple[str, str]]:
    """Each passage as it was and would be, with a little of what is around it. All else is the same in both."""
    if max(len(before), len(after)) <= _SHORT or not (before and after):
        return [(before, after)]
    # A browser sends every line break in one way, however it was written.
    old, new = (text.replace("\r\n", "\n") for text in (before, after))
    found = []
    for was, now in _changed_lines(old, new, *_narrowed(old, new, (0, len(old)), (0, len(new)))):
        was, now = _narrowed(old, new, was, now)
        found.append((_excerpt(old, was), _excerpt(new, now)))
    return found or [(before, after)]


def _narrowed(old: str, new: str, was: Span, now: Span) -> tuple[Span, Span]:
    """Without what both begin and end with."""
    one, other = old[slice(*was)], new[slice(*now)]
    head = _alike(one, other)
    tail = _alike(one[head:][::-1], other[head:][::-1])
    return (was[0] + head, was[1] - tail), (now[0] + head, now[1] - tail)


def _alike(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _changed_lines(old: str, new: str, was: Span, now: Span) -> list[tuple[Span, Span]]:
    one, other = old[slice(*was)].splitlines(True), new[slice(*now)].splitlines(True)
    if max(len(one), len(other)) > _MAX_LINES:
        return [(was, now)]

    def span(lines: list[str], start: int, first: int, last: int) -> Span:
        return start + sum(map(len, lines[:first])), start + sum(map(len, lines[:last]))

    edits = (edit for edit in SequenceMatcher(None, one, other).get_opcodes() if edit[0] != "equal")
    return [(span(one, was[0], *edit[1:3]), span(other, now[0], *edit[3:])) for edit in edits]


def _excerpt(text: str, span: Span) -> str:
    start, end = max(0, span[0] - _CONTEXT), span[1] + _CONTEXT
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
