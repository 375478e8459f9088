"""Dates as pages write them, and the adapter's patterns that write them again."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_TOKENS = {
    "YYYY": r"(?P<year>(?:19|2\d)\d\d)",
    "YY": r"(?P<short>\d\d)",
    "MMMM": f"(?P<name>{'|'.join(_MONTHS)})",
    "MMM": f"(?P<name>{'|'.join(month[:3] for month in _MONTHS)})",
    "MM": r"(?P<month>\d\d)",
    "M": r"(?P<month>[1-9]\d?)",
    "DD": r"(?P<day>\d\d)",
    "D": r"(?P<day>[1-9]\d?)",
}
_TOKEN = re.compile("|".join(_TOKENS))
_ORDERS = ("YYYY MM DD", "YYYY M D", "DD MM YYYY", "D M YYYY", "MM DD YYYY", "M D YYYY")
_DAYS = [
    *(order.replace(" ", mark) for order in _ORDERS for mark in "-/."),
    *("DD/MM/YY", "MM/DD/YY", "DD.MM.YY", "YYYYMMDD", "YYYY年MM月DD日", "YYYY年M月D日"),
    *("D MMMM YYYY", "D MMM YYYY", "DD MMM YYYY", "DD-MMM-YYYY", "MMMM D, YYYY", "MMM D, YYYY", "MMM DD, YYYY"),
]
_CLOCK = r"(?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<part>\.\d+)?)?"
_TIME = rf"(?:(?P<mark>[T .]){_CLOCK}(?P<zone>Z|[+-]\d\d:\d\d)?)?"
_PATTERNS = {
    pattern: re.compile(_TOKEN.sub(lambda token: _TOKENS[token[0]], re.escape(pattern)) + _TIME, re.A)
    for pattern in _DAYS
}


@dataclass(frozen=True)
class Written:
    """One way to read a text as a date."""

    #: With a zone only if the text fixes an instant.
    moment: datetime
    pattern: str
    has_time: bool
    utc: bool = False
    #: The pattern with the time of day as plain text.
    day_pattern: str = ""

    @property
    def reading(self) -> dict[str, Any]:
        return {"date": self.pattern} | ({"utc": True} if self.utc else {})

    def local(self, zone: int) -> datetime:
        moment = self.moment
        return moment.astimezone(timezone(timedelta(minutes=zone))).replace(tzinfo=None) if moment.tzinfo else moment

    def of_day(self, day: date, zone: int) -> tuple[str, dict[str, Any]] | None:
        """What to add to an ISO day, and the reading that then writes it in this way. None if this is another day."""
        moment, local = self.moment, self.local(zone)
        if not moment.tzinfo:
            return ("", {"date": self.day_pattern}) if moment.date() == day else None
        if moment == datetime(day.year, day.month, day.day, tzinfo=UTC):
            return "T00:00:00Z", self.reading
        return (f"T{local.time().isoformat('milliseconds')}", self.reading) if local.date() == day else None


def _written(pattern: str, found: re.Match[str]) -> Written:
    parts = found.groupdict()
    year = int(parts.get("year") or f"20{parts['short']}")
    month = int(parts.get("month") or [one[:3] for one in _MONTHS].index(parts["name"][:3]) + 1)
    clock = [int(parts[name] or 0) for name in ("hour", "minute", "second")]
    moment = datetime(year, month, int(parts["day"]), clock[0], clock[1], clock[2])
    if not parts["hour"]:
        return Written(moment, pattern, False, day_pattern=pattern)
    day_pattern = f"{pattern}[{found.string[found.start('mark') :]}]"
    pattern += f"[{parts['mark']}]HH:mm" + (":ss" if parts["second"] else "") + (".SSS" if parts["part"] else "")
    moment += timedelta(seconds=float(parts["part"] or 0))
    if zone := parts["zone"]:
        moment = datetime.fromisoformat(moment.isoformat() + zone)
        pattern += "[Z]" if zone == "Z" else "Z"
    return Written(moment, pattern, True, zone == "Z", day_pattern)


def dates_in(text: str, *, counts: bool = False) -> list[Written]:
    """Each date that the text may be: 03/04/2027 has two. With `counts`, bare numbers may be dates too."""
    if not 6 <= len(text) <= 40 or (text.isdigit() and not counts):
        return []
    if re.fullmatch(r"[12]\d{9}(\d{3})?", text, re.A):
        pattern, seconds = ("X", int(text)) if len(text) == 10 else ("x", int(text) / 1000)
        return [Written(datetime.fromtimestamp(seconds, UTC), pattern, True)]
    found: dict[str, Written] = {}
    for pattern, expression in _PATTERNS.items():
        if match := expression.fullmatch(text):
            with suppress(ValueError):
                # Padding makes no other date, so one pattern stands for each order of day and month.
                found.setdefault(re.sub(r"[^YMD]|(.)\1+", lambda run: run[1] or "", pattern), _written(pattern, match))
    return list(found.values())
