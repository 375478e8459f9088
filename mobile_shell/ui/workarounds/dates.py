"""Flet's date picker reports the local midnight in UTC, which east of Greenwich is still the day before."""

from datetime import date, datetime


def local_day(picked: datetime | date) -> date:
    return picked.astimezone().date() if isinstance(picked, datetime) else picked
