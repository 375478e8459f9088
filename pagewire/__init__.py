"""Serve an MCP server through a Pagewire relay."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagewire.account import SignInRefused
    from pagewire.link import RelayError
    from pagewire.program import connect, sign_in, sign_out
    from pagewire.questions import Approval, Pairing
    from pagewire.session import Session
    from pagewire.shares import PolicyError, Share
    from pagewire.signin import SignInFailed

__all__ = [
    "Approval",
    "Pairing",
    "PolicyError",
    "RelayError",
    "Session",
    "Share",
    "SignInFailed",
    "SignInRefused",
    "connect",
    "sign_in",
    "sign_out",
]

_HOMES = {
    "Approval": "questions",
    "Pairing": "questions",
    "PolicyError": "shares",
    "RelayError": "link",
    "Session": "session",
    "Share": "shares",
    "SignInFailed": "signin",
    "SignInRefused": "account",
    "connect": "program",
    "sign_in": "program",
    "sign_out": "program",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, because the relay imports `pagewire.wire` and must not pay for `mcp`.
    if name not in _HOMES:
        raise AttributeError(f"module 'pagewire' has no attribute {name!r}")
    return getattr(import_module(f"pagewire.{_HOMES[name]}"), name)
