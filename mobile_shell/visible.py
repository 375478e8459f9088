"""Someone else's text, with the characters that could deceive its reader spelled out.

The rules are those of the badge's `visible.ts`.
"""

import re
import unicodedata
from collections.abc import Iterator

_PICTURE = "[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"  # noqa: E501
_TONE = "[\U0001f3fb-\U0001f3ff]"
_JOINING = "[\u0620-\u06d5\u0900-\u0dff]"
_FLAGS = "|".join("".join(chr(0xE0000 + ord(letter)) for letter in name) for name in ("gbeng", "gbsct", "gbwls"))

# Where writing needs a character that draws nothing.
_NEEDED = (
    # Emoji: the three flags that are written with tags, a style, a family, and a keycap.
    f"\U0001f3f4(?:{_FLAGS})\U000e007f",
    f"{_PICTURE}[\ufe0e\ufe0f]?{_TONE}?(?:\u200d{_PICTURE}\ufe0f?{_TONE}?){{0,4}}",
    "[0-9#*]\ufe0f\u20e3",
    # Persian and the scripts of India join and part letters.
    f"(?<={_JOINING})[\u200c\u200d](?={_JOINING})",
    # The wide space of Chinese and Japanese, and the fixed spaces of French and of numbers.
    "(?<=[\u3001-\u9fff\uff01-\uff5e])\u3000",
    r"(?<=[0-9«])[\u00a0\u202f](?=\S)|(?<=[^\W\d_])[\u00a0\u202f](?=[:;!?»])",
)
_CANDIDATE = re.compile("|".join(_NEEDED) + "|(?P<doubt>[^ -~\u4e00-\u9fa5]|\\A | \\Z)")
# Letters and marks by Unicode's account, yet drawn as nothing: fillers, the blank braille cell, variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_LOOK_ALIKES = "аеорсухіјѕАВЕКМНОРСТХІοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"
_LATIN = re.compile("[a-zA-Z]")
_JAMO = re.compile("[\u1100-\u11ff]+")
_AFTER_EMPTY_LINES = re.compile(r"\n\s{0,20}\n\s{0,20}\Z|\s{21}\Z")


def spell(character: str) -> str:
    return f"\\u{{{ord(character):x}}}"


def composed(text: str) -> str:
    """Korean from a Mac's file names comes letter by letter, and the font has only whole syllables."""
    return _JAMO.sub(lambda letters: unicodedata.normalize("NFC", letters[0]), text)


def legible(text: str) -> str:
    """For a name or a sentence. Its line breaks and outer spaces stay as they are."""
    if text.isascii() and text.isprintable():
        return text

    def shown(found: re.Match[str]) -> str:
        return (
            spell(found[0]) if found["doubt"] and _deceives(text, found.start()) and found[0] not in " \n" else found[0]
        )

    return composed(_CANDIDATE.sub(shown, text))


def pieces(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[str, bool]]:
    """For a value, or a part of one: its runs of characters, and whether each run must be spelled out."""
    end = len(text) if end is None else end
    plain = run = start
    for found in _CANDIDATE.finditer(text, start, end + 1):
        at = found.start()
        if at < end and found["doubt"] and _deceives(text, at) and not _is_layout(text, at):
            if at > plain:
                yield from _runs(text, run, plain, at)
                run = at
            plain = at + 1
    yield from _runs(text, run, plain, end)


def _runs(text: str, spelled: int, plain: int, end: int) -> Iterator[tuple[str, bool]]:
    return (run for run in ((text[spelled:plain], True), (text[plain:end], False)) if run[0])


def _deceives(text: str, at: int) -> bool:
    character = text[at]
    kind = unicodedata.category(character)[0]
    if character in _LOOK_ALIKES:
        return bool(_LATIN.search(text, max(0, at - 1), at + 2))
    if kind in "CZ" or _BLANK.match(character):
        return True
    # Accents piled over other lines.
    return kind == "M" and at > 3 and all(unicodedata.category(each) in ("Mn", "Me") for each in text[at - 4 : at])


def _is_layout(text: str, at: int) -> bool:
    """Line breaks and tabs show as themselves, unless a reader could not see them, or they push the rest away."""
    inside = 0 < at < len(text) - 1
    match text[at]:
        case "\n":
            return inside and not _AFTER_EMPTY_LINES.search(text, max(0, at - 42), at)
        case "\t":
            return inside and not text.endswith("\t" * 8, 0, at)
    return text.startswith("\r\n", at)
