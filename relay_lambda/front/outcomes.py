"""What the audit log says of an exchange: its outcome, and a call's fate."""

from pagewire.wire.failures import FATES, Failure, Fate, is_continuation
from pagewire.wire.jsonrpc import Message
from relay_lambda.front.delivery import Reloaded
from relay_lambda.front.transfer import Ending

_ENDINGS = {"share": "revoked", "channel": "no session"} | {
    end: end for end in ("ok", "error", "denied", "cancelled", "reload", "idle")
}
_FAILURES = {"bad_result": "malformed", "invalid": "malformed", "closed": "stopped"}


def of_ending(ending: Ending) -> str:
    return _ENDINGS.get(ending.end, "error")


def of_failure(failure: Failure) -> str:
    """Operators' queries match these texts, which are older than the field `fate`."""
    outcome = "reloaded" if isinstance(failure, Reloaded) else _FAILURES.get(failure.code, failure.code)
    return f"{outcome}, may have run" if failure.fate == "unknown" else outcome


def fate_of_ending(request: Message, ending: Ending) -> Fate:
    """The app's word. Apps of release 0.1.0 give none, and only some endings leave no doubt."""
    is_call = request["method"] != "subscriptions/listen"
    fate: Fate = "unknown"
    if ending.fate in FATES:
        fate = ending.fate
    elif ending.end == "ok" and ending.message:
        fate = "ran"
    elif ending.end == "denied" or (is_call and ending.not_found and not ending.message):
        fate = "not_run"
    return "unknown" if fate == "not_run" and is_continuation(request) else fate
