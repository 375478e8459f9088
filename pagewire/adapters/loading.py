"""An adapter's file."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pagewire.adapters.checking import TOO_DEEP, AdapterError, Mistake, check, mistakes_at
from pagewire.adapters.format import MAX_BYTES, Adapter, parts_of
from pagewire.wording import Text


@dataclass
class _Faulty:
    """Stands for a part that cannot be read as it was written, until its place is known."""

    problem: Text


def load(data: bytes) -> Adapter:
    """The checked adapter in a file of UTF-8, UTF-16 or UTF-32. Raises `AdapterError` with every mistake."""
    if len(data) > MAX_BYTES:
        raise _unreadable(Text("is over the limit of 1 MiB", "超过 1 MiB 的上限"))
    try:
        adapter: Adapter = json.loads(
            data, object_pairs_hook=_object, parse_int=_integer, parse_float=_exact, parse_constant=_exact
        )
        faults = [(place, part.problem) for place, part in parts_of(adapter) if isinstance(part, _Faulty)]
    except UnicodeDecodeError:
        raise _unreadable(Text("is not Unicode text: save it as UTF-8", "不是 Unicode 文本：请另存为 UTF-8")) from None
    except json.JSONDecodeError as error:
        raise _unreadable(_not_json(error)) from None
    except RecursionError:
        raise _unreadable(TOO_DEEP) from None
    if mistakes := mistakes_at(faults) or check(adapter):
        raise AdapterError(mistakes)
    return adapter


def dump(adapter: Adapter) -> bytes:
    """The file that `load` reads back."""
    return (json.dumps(adapter, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _unreadable(problem: Text) -> AdapterError:
    return AdapterError([Mistake("", problem)])


def _not_json(error: json.JSONDecodeError) -> Text:
    cause = Text(error.msg, error.msg)
    if not error.doc.strip():
        cause = Text("it is empty", "文件是空的")
    elif error.doc.startswith("```", error.pos):
        cause = Text("remove the lines of backticks", "请删除反引号所在的行")
    elif error.doc.startswith(("//", "/*", "#"), error.pos):
        cause = Text("it takes no comments", "不能有注释")
    elif error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        cause = Text("remove the comma before this", "请删除前面的逗号")
    elif re.match("['“”‘’]", error.doc[error.pos : error.pos + 1]):
        cause = Text("use straight double quotes", "请使用英文双引号")
    return Text(
        f"is not JSON at line {error.lineno}, column {error.colno}: {cause}",
        f"第 {error.lineno} 行第 {error.colno} 列不是有效的 JSON：{cause.chinese}",
    )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _Faulty:
    # A reviewer would read the first of two, and a parser keeps the last.
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
    return _Faulty(Text(f'has the key "{key}" twice', f"中的键“{key}”出现了两次"))


def _inexact(written: str) -> _Faulty:
    shown = written[:40]
    return _Faulty(Text(f"is the number {shown}, which cannot be kept exactly", f"的数字 {shown} 无法精确保存"))


def _integer(written: str) -> int | _Faulty:
    try:
        return int(written)
    except ValueError:
        return _inexact(written)


def _exact(written: str) -> float | _Faulty:
    number = float(written)
    with suppress(ArithmeticError):
        if (kept := Decimal(repr(number))).is_finite() and kept == Decimal(written):
            return number
    return _inexact(written)
