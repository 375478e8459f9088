"""Serve an MCP server through a Pagewire relay."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagewire.link import RelayError
    from pagewire.program import connect
    from pagewire.questions import Approval, Pairing
    from pagewire.session import Session
    from pagewire.shares import Share

__all__ = ["Approval", "Pairing", "RelayError", "Session", "Share", "connect"]

_HOMES = {
    "Approval": "questions",
    "Pairing": "questions",
    "RelayError": "link",
    "Session": "session",
    "Share": "shares",
    "connect": "program",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, because the relay imports `pagewire.wire` and must not pay for `mcp`.
    if name not in _HOMES:
        raise AttributeError(f"module 'pagewire' has no attribute {name!r}")
    return getattr(import_module(f"pagewire.{_HOMES[name]}"), name)
