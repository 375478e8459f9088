"""What a person entered in a form, as the JSON that is sent and as the words that show it."""

import math
import re
import unicodedata
from datetime import date, datetime, time
from typing import Any

from mobile_shell.chat.forms import Field, Path, starting
from mobile_shell.chat.results import plain, yes_or_no
from mobile_shell.words import local, t
from pagewire.wire.exact import LongNumber, parse, read_float
from pagewire.wire.values import flaw_in

_DAY = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?"
_CLOCK = r"(\d{1,2}):(\d{2})(?::(\d{2}))?((?:\.\d+)?(?:Z|[-+][\d:]+)?)"
# India groups all but the last three digits in twos.
_THOUSANDS = r"[-+]?(?!0)\d{1,3}([ ,.'’])(?:(?:\d{3}\1)*|(?<!\d{3}.)(?:\d{2},)+)\d{3}"
_EMPTY = object()


class Mistakes(Exception):
    def __init__(self, at: dict[Path, str]) -> None:
        self.at = at


def answer(form: Field, raw: Any) -> dict[str, Any]:
    """Raises Mistakes, with a sentence for each field that is wrong."""
    mistakes: dict[Path, str] = {}
    value = _value(form, raw, (), mistakes)
    if mistakes:
        raise Mistakes(mistakes)
    return dict(value)


def summary(form: Field, value: dict[str, Any]) -> list[tuple[str, str]]:
    """An answer in the form's own words, with a line for every field."""
    if form.kind != "group":
        return [(key, plain(item)) for key, item in value.items()]
    return [(field.label, _said(field, value.get(field.name, _EMPTY))) for field in form.fields]


def _said(field: Field, value: Any) -> str:
    if field.kind == "choice" and (index := field.index_of(value)) is not None:
        return field.options[index].label
    if value in (_EMPTY, None, "", []):
        return t("Left empty", "未填写")
    match field.kind:
        case "boolean":
            return local(yes_or_no(value))
        case "choices":
            return ", ".join(field.options[index].label for index in starting(field, value)) or plain(value)
        case "group" if isinstance(value, dict):
            return ", ".join(f"{name}: {words}" for name, words in summary(field, value))
        case "list" if isinstance(value, list):
            return "\n".join(_said(field.fields[0], item) for item in value)
    return "••••••" if field.format == "password" else plain(value)


def _value(field: Field, raw: Any, path: Path, mistakes: dict[Path, str]) -> Any:
    if field.may_be_left_out and (_is_blank(raw) or raw == starting(field)):
        # Even untouched, it sends what it shows, unless that is nothing or is incomplete.
        incomplete: dict[Path, str] = {}
        value = _entered(field, raw, path, incomplete)
        return _EMPTY if incomplete or value in ([], {}) else value
    if field.kind == "text" and not field.required and _is_blank(raw):
        return ""
    return _entered(field, raw, path, mistakes)


def _is_blank(raw: Any) -> bool:
    return raw is None or (isinstance(raw, str) and not raw.strip())


def _entered(field: Field, raw: Any, path: Path, mistakes: dict[Path, str]) -> Any:
    try:
        if _is_blank(raw):
            raise ValueError(t("Choose one.", "请选择一项。") if field.options else t("Fill this in.", "请填写此项。"))
        if field.kind == "group":
            values = {m.name: _value(m, raw[m.name], (*path, m.name), mistakes) for m in field.fields}
            return {name: value for name, value in values.items() if value is not _EMPTY}
        if field.kind == "list":
            value = [_value(field.fields[0], item, (*path, index), mistakes) for index, item in enumerate(raw)]
        else:
            value = _parse(field, raw)
        _check(field, value)
    except ValueError as mistake:
        mistakes[path] = str(mistake)
        return _EMPTY
    return value


def _parse(field: Field, raw: Any) -> Any:
    match field.kind:
        case "boolean":
            return raw
        case "choice":
            return field.options[raw].value
        case "choices":
            return [field.options[index].value for index in sorted(raw)]
        case "text":
            return raw.strip() if field.format in ("email", "uri") else raw
        case "json":
            return _json(field, raw)
    # A Chinese keyboard gives full-width digits and punctuation. 10² must not become 102.
    text = "".join(c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in raw)
    text = text.replace("−", "-").replace("。", ".").strip()
    return _number(field, text) if field.kind in ("number", "integer") else _moment(field, text)


def _json(field: Field, text: str) -> Any:
    try:
        value = parse(text)
    except (ValueError, RecursionError) as mistake:
        raise ValueError(t(f"This is not JSON: {mistake}", f"不是有效的 JSON：{mistake}")) from None
    if flaw := flaw_in(value):
        raise ValueError(t(f"The value{flaw}.", "其中有无法原样发送的数字或字符。"))
    if field.format == "object" and not isinstance(value, dict):
        raise ValueError(t("Write an object, in { }.", "请填写用 { } 括起的对象。"))
    return value


def _without_separators(field: Field, text: str) -> str:
    """With a decimal point. A comma or a point separates thousands in some countries and decimals in others."""
    readings = []
    for mark in ".,":
        whole, found, fraction = text.partition(mark)
        if grouped := re.fullmatch(_THOUSANDS, whole):
            whole = whole.replace(grouped[1], "")
        if re.fullmatch(r"[-+]?\d*", whole) and re.fullmatch(r"\d*([eE][-+]?\d+)?", fraction):
            readings.append(f"{whole}.{fraction}" if found else whole)
    # A lone point is a decimal point where decimals are allowed, as it is in every number that the form shows.
    if len(set(readings)) < 2 or (field.kind == "number" and "." in text):
        return readings[0] if readings else text
    large, small = sorted(readings, key=len)
    small = small.rstrip("0").rstrip(".")
    raise ValueError(
        t(
            f"{text} can mean {large} or {small}. Write the one that you mean.",
            f"{text} 可能是 {large}，也可能是 {small}，请填写其中之一。",
        )
    )


def _number(field: Field, text: str) -> int | float:
    text = _without_separators(field, text)
    if re.fullmatch(r"[-+]?\d{1,300}(\.0*)?", text):
        return int(text.partition(".")[0])
    if field.kind == "integer":
        raise ValueError(t("Write a whole number.", "请填写整数。"))
    if not re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", text) or not math.isfinite(float(text)):
        raise ValueError(t("Write a number.", "请填写数字。"))
    if isinstance(number := read_float(text), LongNumber):
        raise ValueError(t("That has too many digits to be sent exactly.", "位数太多，无法准确发送。"))
    return number


def _moment(field: Field, text: str) -> str:
    """In RFC 3339. A time with no offset is this device's."""
    if field.kind == "date" and (day := re.fullmatch(_DAY, text)):
        return _day(*day.groups()).isoformat()
    if field.kind == "time" and (clock := re.fullmatch(_CLOCK, text)):
        return _at(date.today(), *clock.groups()).timetz().isoformat()
    if field.kind == "date-time" and (both := re.fullmatch(rf"{_DAY}[T\s]*{_CLOCK}", text)):
        return _at(_day(*both.groups()[:3]), *both.groups()[3:]).isoformat()
    example = {"date": "2027-03-25", "time": "14:30"}.get(field.kind, "2027-03-25 14:30")
    raise ValueError(t(f"Write it like {example}.", f"请按 {example} 的格式填写。"))


def _day(*numbers: str) -> date:
    try:
        return date(*map(int, numbers))
    except ValueError:
        raise ValueError(t("The calendar has no such day.", "日历中没有这一天。")) from None


def _at(day: date, *clock: str | None) -> datetime:
    hour, minute, second, rest = clock
    try:
        moment = datetime.combine(day, time.fromisoformat(f"{hour:0>2}:{minute}:{second or '00'}{rest}"))
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError, OSError):
        raise ValueError(t("There is no such time.", "没有这个时间。")) from None


def _check(field: Field, value: Any) -> None:
    limit = field.limits.get
    if field.kind in ("number", "integer"):
        if value < (bound := limit("minimum", -math.inf)):
            raise ValueError(t(f"At least {bound}.", f"不能小于 {bound}。"))
        if value > (bound := limit("maximum", math.inf)):
            raise ValueError(t(f"At most {bound}.", f"不能大于 {bound}。"))
        if value <= (bound := limit("exclusiveMinimum", -math.inf)):
            raise ValueError(t(f"More than {bound}.", f"必须大于 {bound}。"))
        if value >= (bound := limit("exclusiveMaximum", math.inf)):
            raise ValueError(t(f"Less than {bound}.", f"必须小于 {bound}。"))
    elif field.kind == "text":
        if len(value) < (bound := limit("minLength", 0)):
            raise ValueError(t(f"At least {bound} characters.", f"至少 {bound} 个字符。"))
        if len(value) > (bound := limit("maxLength", math.inf)):
            raise ValueError(t(f"At most {bound} characters.", f"最多 {bound} 个字符。"))
        if field.format == "email" and not re.fullmatch(r"[^@\s]+@[^@\s]+", value):
            raise ValueError(t("Write an email address.", "请填写电子邮件地址。"))
        if field.format == "uri" and not re.fullmatch(r"[A-Za-z][\w+.-]*:\S+", value):
            raise ValueError(t("Write a whole address, such as https://example.com.", "请填写完整的网址。"))
    elif field.kind in ("list", "choices"):
        if len(value) < (bound := limit("minItems", 0)):
            raise ValueError(t(f"Give at least {bound}.", f"至少需要 {bound} 项。"))
        if len(value) > (bound := limit("maxItems", math.inf)):
            raise ValueError(t(f"Give at most {bound}.", f"最多 {bound} 项。"))
