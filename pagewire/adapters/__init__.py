"""Adapters: an app's tools as data. This package reads, checks and describes them, with no I/O; the page runs them."""

from pagewire.adapters.checking import AdapterError, Mistake, check
from pagewire.adapters.doubts import doubts
from pagewire.adapters.format import MAX_BYTES, VERSION, Adapter, literal, only_reads, step_writes
from pagewire.adapters.loading import dump, load
from pagewire.adapters.words import ToolSummary, describe, describe_access

__all__ = [
    "MAX_BYTES",
    "VERSION",
    "Adapter",
    "AdapterError",
    "Mistake",
    "ToolSummary",
    "check",
    "describe",
    "describe_access",
    "doubts",
    "dump",
    "literal",
    "load",
    "only_reads",
    "step_writes",
]
