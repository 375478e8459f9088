"""JSON text, read and written without changing a number."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from pagewire.wire.tokens import random_id

_NUMBER = re.compile(r"[-+]?(\d*)\.?(\d*)[eE]?([-+]?)0*(\d*)")
_MINUS_ZERO = re.compile(r"-0\s*(?:[,\]}]|$)")
_MAX_DIGITS = 4300
"""Of a whole number, because converting a longer one takes quadratic time."""
_MARK = random_id()
_MARKED = re.compile(f'"{_MARK}([^"]*)"')

HALF_CHARACTERS = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class LongNumber:
    """A number that neither a `float` nor an `int` would keep, as it was written."""

    text: str


def _spelling(text: str) -> tuple[str, int]:
    """The digits and the exponent of a number, in one spelling for each value."""
    whole, fraction, sign, exponent = _NUMBER.findall(text)[0]
    digits = (whole + fraction).lstrip("0")
    return digits.rstrip("0"), int(f"{sign}0{exponent[:20]}") + len(digits) - len(fraction) if digits else 0


def read_float(text: str) -> float | LongNumber:
    number = float(text)
    # A double keeps 15 digits throughout its normal range.
    if len(text) <= 15 and (1e-300 < abs(number) < 1e300 or "e" not in text[:-3].lower()):
        return number
    survives = repr(number) == text or (math.isfinite(number) and _spelling(repr(number)) == _spelling(text))
    return number if survives else LongNumber(text)


def _read_int(text: str) -> int | float | LongNumber:
    return -0.0 if text == "-0" else LongNumber(text) if len(text) > _MAX_DIGITS else int(text)


def no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def parser(check: Callable[[LongNumber], object] = lambda number: None) -> Callable[[str], Any]:
    """Makes a function like `parse`. `check` sees each long number, and may raise ValueError."""

    def checking(read: Callable[[str], object]) -> Callable[[str], object]:
        def read_checked(text: str) -> object:
            if type(number := read(text)) is LongNumber:
                check(number)
            return number

        return read_checked

    options: dict[str, Any] = {"parse_constant": no_constant, "parse_float": checking(read_float)}
    quick, careful = json.JSONDecoder(**options), json.JSONDecoder(**options, parse_int=checking(_read_int))

    def parse(text: str) -> Any:
        try:
            return (careful if _MINUS_ZERO.search(text) else quick).decode(text)
        except json.JSONDecodeError:
            raise
        except ValueError:
            return careful.decode(text)

    return parse


parse = parser()
"""As `json.loads`, but with a `LongNumber` for each number that it would change, and without NaN."""


def _marked(value: object) -> str:
    if isinstance(value, LongNumber):
        return _MARK + value.text
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=_marked)
SPACED = json.JSONEncoder(ensure_ascii=False, default=_marked)


def stringify(value: object, style: json.JSONEncoder = _COMPACT) -> str:
    """JSON on one line, with each `LongNumber` as it was written."""
    text = style.encode(value)
    return _MARKED.sub(r"\1", text) if _MARK in text else text


def well_formed(text: str) -> bytes:
    """UTF-8, with U+FFFD for half a character, which the official Python client cannot read."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
