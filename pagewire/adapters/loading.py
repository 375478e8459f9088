"""An adapter's file."""

import json
from collections import Counter
from decimal import Decimal
from typing import Any

from pagewire.adapters.checking import TOO_DEEP, AdapterError, Mistake, check
from pagewire.adapters.format import MAX_BYTES, Adapter
from pagewire.wording import Text, text_of


def load(data: bytes) -> Adapter:
    """The checked adapter in a file of UTF-8, UTF-16 or UTF-32. Raises `AdapterError` with every mistake."""
    if len(data) > MAX_BYTES:
        raise _unreadable(Text("is over the limit of 1 MiB", "超过 1 MiB 的上限"))
    try:
        adapter: Adapter = json.loads(data, object_pairs_hook=_object, parse_float=_exact, parse_constant=_exact)
    except UnicodeDecodeError:
        raise _unreadable(Text("is not Unicode text: save it as UTF-8", "不是 Unicode 文本：请另存为 UTF-8")) from None
    except json.JSONDecodeError as error:
        raise _unreadable(
            Text(
                f"is not JSON at line {error.lineno}, column {error.colno}: {error.msg}",
                f"第 {error.lineno} 行第 {error.colno} 列不是有效的 JSON：{error.msg}",
            )
        ) from None
    except RecursionError:
        raise _unreadable(TOO_DEEP) from None
    except ValueError as error:
        raise _unreadable(text_of(error)) from None
    if mistakes := check(adapter):
        raise AdapterError(mistakes)
    return adapter


def dump(adapter: Adapter) -> bytes:
    """The file that `load` reads back."""
    return (json.dumps(adapter, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _unreadable(problem: Text) -> AdapterError:
    return AdapterError([Mistake("", problem)])


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # A reviewer would read the first of two, and a parser keeps the last.
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(Text(f'has the key "{key}" twice in one object', f"同一对象中的键“{key}”出现了两次"))
    return found


def _exact(written: str) -> float:
    number = float(written)
    if not Decimal(repr(number)).is_finite() or (len(written) > 15 and Decimal(repr(number)) != Decimal(written)):
        raise ValueError(
            Text(f"has the number {written}, which cannot be kept exactly", f"中的数字 {written} 无法精确保存")
        )
    return number
