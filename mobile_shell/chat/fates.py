"""Whether a failed call ran: the fate that its answer names, or else the safest that the protocol allows."""

from dataclasses import dataclass
from typing import get_args

import mcp_types as types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

from mobile_shell.chat.transports import BARE_NOT_FOUND
from pagewire.wire.failures import CODE_KEY, FATE_KEY, FATES, Code, Fate
from pagewire.wire.jsonrpc import INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR

# The official client also makes these codes itself, for a reply that it cannot read.
_INCONCLUSIVE = (INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR)


@dataclass(frozen=True)
class CallFate:
    """What is known of a call that failed."""

    fate: Fate
    by_app: bool = False
    """The app itself said that it failed. Its card says so, although some of the work may have been done."""
    named: bool = False
    """Pagewire named the fate, and so its sentence says it too."""
    code: Code | None = None


_APP_ERROR = CallFate("ran", by_app=True)


def of_result(result: types.CallToolResult, *, from_share: bool) -> CallFate:
    """For a tool error. A share of release 0.1.0 names no fate, and sends a lost call as it sends the app's errors."""
    return _named(result.meta) or (CallFate("unknown") if from_share else _APP_ERROR)


def of_exception(trouble: BaseException) -> CallFate:
    if not isinstance(trouble, MCPError) or isinstance(trouble, ConnectionClosedError | RequestTimeoutError):
        return CallFate("unknown")
    if trouble.message == BARE_NOT_FOUND:
        # The source has ended, so trying again does no harm. An earlier round of the call may have reached it.
        return CallFate("unknown", by_app=True)
    if not (named := _named(trouble.data)):
        return CallFate("unknown") if trouble.code in _INCONCLUSIVE else _APP_ERROR
    # A server that broke down inside a call cannot say how far it got.
    return CallFate("unknown") if named.by_app and trouble.code == INTERNAL_ERROR else named


def _named(marks: object) -> CallFate | None:
    if not isinstance(marks, dict) or FATE_KEY not in marks:
        return None
    fate: Fate = marks[FATE_KEY] if marks[FATE_KEY] in FATES else "unknown"
    code: Code | None = marks[CODE_KEY] if marks.get(CODE_KEY) in get_args(Code) else None
    if fate == "ran" and code != "bad_result":
        # It ran and failed, as opposed to having a result that was lost.
        return CallFate("ran", by_app=True, named=code != "app_error", code=code)
    return CallFate(fate, named=True, code=code)
