"""A tool call that made its page load another, and that the next page answers.

The page answers as the load begins, with a ticket in the result. That result stands unless a page redeems the ticket.
"""

import contextlib
from collections.abc import Awaitable, Callable

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message
from pagewire.wire.tickets import SUFFIX
from relay_lambda.front.transfer import Ending

_MAX_PAGES = 4


async def follow(request: Message, ending: Ending, send: Callable[[bytes], Awaitable[Ending]]) -> Ending:
    """The next page's answer for the ticket in `ending`, else `ending`. `send` takes a request's body to the app."""
    params, ticket = jsonrpc.member(request, "params"), ending.ticket
    call = {"name": f"{params.get('name')}{SUFFIX}", "arguments": {"ticket": ticket}, "_meta": params.get("_meta", {})}
    with contextlib.suppress(Failure):
        for _ in range(_MAX_PAGES):
            answer = await send(jsonrpc.dumps(request | {"params": call}))
            # The next page may be unable to tell, and then says what it shows.
            if ending.fate == answer.fate == "unknown" and answer.message and not answer.ticket:
                ending = answer
            # The page that is leaving may be the first to hear, and the next may lead on to another.
            if answer.fate == "unknown" or answer.end == "cancelled" or answer.ticket:
                continue
            # `not_run` would deny that the first call ran.
            return answer if answer.message and answer.fate == "ran" else ending
    return ending
