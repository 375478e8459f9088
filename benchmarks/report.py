"""Figures as the rows of a Markdown table."""

import statistics
from collections.abc import Sequence


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(value: float, unit: str) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}".strip()


def compared(title: str) -> None:
    heading(title, "measure", "Pagewire", "against", "ratio", "target", "holds")


def compare(measure: str, ours: float, theirs: float, unit: str, *, at_most: float = 0, at_least: float = 0) -> None:
    ratio = ours / theirs
    target, holds = (f"≤ {at_most:.3g}", ratio <= at_most) if at_most else (f"≥ {at_least:g}", ratio >= at_least)
    row(measure, figure(ours, unit), figure(theirs, unit), f"{ratio:.3g}", target, "yes" if holds else "no")


def p50(seconds: Sequence[float]) -> float:
    """In milliseconds."""
    return statistics.median(seconds) * 1000


def p99(seconds: Sequence[float]) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[-1] * 1000
