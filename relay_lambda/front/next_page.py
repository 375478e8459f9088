"""A tool call that made its page load another, and that the next page answers.

The page answers as the load begins, with a ticket in the result. That result stands unless a page redeems the ticket.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message
from relay_lambda.front.transfer import Ending

SUFFIX = " (next page)"
_KEY = "pagewire/next"
_MAX_PAGES = 4


def _ticket(ending: Ending) -> str | None:
    # Few results name the key, so few are parsed. A tool's own data may name it too.
    if _KEY.encode() not in ending.message:
        return None
    try:
        ticket = json.loads(ending.message)["result"]["_meta"][_KEY]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return ticket if isinstance(ticket, str) else None


async def follow(request: Message, ending: Ending, send: Callable[[bytes], Awaitable[Ending]]) -> Ending:
    """The next page's answer if `ending` has a ticket, else `ending`. `send` takes a request's body to the app."""
    if request.get("method") != "tools/call" or not (ticket := _ticket(ending)):
        return ending
    params = jsonrpc.member(request, "params")
    call = {"name": f"{params.get('name')}{SUFFIX}", "arguments": {"ticket": ticket}, "_meta": params.get("_meta", {})}
    with contextlib.suppress(Failure):
        for _ in range(_MAX_PAGES):
            answer = await send(jsonrpc.dumps(request | {"params": call}))
            # The next page may be unable to tell, and then says what it shows.
            if ending.fate == answer.fate == "unknown" and answer.message and not _ticket(answer):
                ending = answer
            # The page that is leaving may be the first to hear, and the next may lead on to another.
            if answer.fate == "unknown" or answer.end == "cancelled" or _ticket(answer):
                continue
            # `not_run` would deny that the first call ran.
            return answer if answer.message and answer.fate == "ran" else ending
    return ending
