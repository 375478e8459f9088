"""English and Chinese. Both wordings stand together where they are used, so neither can be missing."""

import re
from typing import Literal

from pagewire.wording import text_of

Language = Literal["en", "zh"]

# One person uses a shell, so the process has one language.
_language: Language = "en"


def language() -> Language:
    return _language


def speak(chosen: Language) -> None:
    global _language
    _language = chosen


def t(english: str, chinese: str) -> str:
    """Call it while drawing, never at import: the language can change."""
    return chinese if _language == "zh" else english


def local(problem: object) -> str:
    """An exception, a notice or a problem in the user's language. Screens call this, and never `str`."""
    text = text_of(problem)
    return t(str(text), text.chinese)


# Printable by Unicode's account, yet drawn as nothing: joiners, fillers, the blank braille cell, variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def legible(text: str) -> str:
    """Text from a page or a host, with each character that could hide or reorder it written as its escape."""

    def shown(character: str) -> str:
        visible = character in "\n\u00a0\u3000" or (character.isprintable() and not _BLANK.match(character))
        return character if visible else character.encode("unicode_escape").decode()

    return text if text.isprintable() and not _BLANK.search(text) else "".join(map(shown, text))
