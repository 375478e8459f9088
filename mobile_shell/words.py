"""English and Chinese. Both wordings stand together where they are used, so neither can be missing."""

from contextvars import ContextVar
from typing import Literal

from mobile_shell.visible import legible as legible
from pagewire.wording import text_of

Language = Literal["en", "zh"]

# One person uses a shell, so the process has one language.
_language: Language = "en"
visitor_language: ContextVar[Language | None] = ContextVar("visitor_language", default=None)
"""Where one process serves many people, it is set in each one's tasks."""


def language() -> Language:
    return visitor_language.get() or _language


def speak(chosen: Language) -> None:
    global _language
    _language = chosen


def t(english: str, chinese: str) -> str:
    """Call it while drawing, never at import: the language can change."""
    return chinese if language() == "zh" else english


def local(problem: object) -> str:
    """An exception, a notice or a problem in the user's language. Screens call this, and never `str`."""
    text = text_of(problem)
    return t(str(text), text.chinese)
