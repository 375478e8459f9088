"""English and Chinese. Both wordings stand together where they are used, so neither can be missing."""

from typing import Literal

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
