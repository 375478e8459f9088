"""A tool call that made its page load another, and that the next page answers.

The page answers as the load begins, with a ticket in the result. That result stands unless a page redeems the ticket.
"""

import contextlib
import re
from collections.abc import Awaitable, Callable

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message
from relay_lambda.front.transfer import Ending

SUFFIX = " (next page)"
_TICKET = re.compile(rb'"pagewire/next":"([\w-]{22})"')
_TAIL = 1024
"""`_meta` comes last, so a large result is not searched."""
_MAX_PAGES = 4


def _ticket(ending: Ending) -> str | None:
    found = _TICKET.search(ending.message[-_TAIL:])
    return found[1].decode() if found else None


async def follow(request: Message, ending: Ending, send: Callable[[bytes], Awaitable[Ending]]) -> Ending:
    """The next page's answer if `ending` has a ticket, else `ending`. `send` takes a request's body to the app."""
    if request.get("method") != "tools/call" or not (ticket := _ticket(ending)):
        return ending
    params = jsonrpc.member(request, "params")
    call = {"name": f"{params.get('name')}{SUFFIX}", "arguments": {"ticket": ticket}, "_meta": params.get("_meta", {})}
    with contextlib.suppress(Failure):
        for _ in range(_MAX_PAGES):
            answer = await send(jsonrpc.dumps(request | {"params": call}))
            # The page that is leaving may be the first to hear, and the next may lead on to another.
            if answer.fate == "unknown" or answer.end == "cancelled" or _ticket(answer):
                continue
            # `not_run` would deny that the first call ran.
            return answer if answer.message and answer.fate == "ran" else ending
    return ending
