"""A tool call that made its page load another, and that the next page answers.

The page answers as it unloads, with a ticket in the result. That result stands unless the next page redeems the ticket.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable

from pagewire.wire import jsonrpc
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message
from relay_lambda.front.transfer import Ending

TICKET_KEY = "pagewire/next"
SUFFIX = "__next_page"
_MARK = f'"{TICKET_KEY}"'.encode()
_MAX_SIZE = 16_384
"""A result with a ticket is short, so a large one is never searched."""


async def follow(request: Message, ending: Ending, send: Callable[[bytes], Awaitable[Ending]]) -> Ending:
    """The next page's answer if `ending` has a ticket, else `ending`. `send` takes a request's body to the app."""
    if len(ending.message) > _MAX_SIZE or _MARK not in ending.message or request.get("method") != "tools/call":
        return ending
    with contextlib.suppress(Failure, ValueError, LookupError, TypeError, RecursionError):
        ticket = json.loads(ending.message)["result"]["_meta"][TICKET_KEY]
        params = jsonrpc.member(request, "params")
        call = {"name": params["name"] + SUFFIX, "arguments": {"ticket": ticket}, "_meta": params.get("_meta", {})}
        answer = await send(jsonrpc.dumps(request | {"params": call}))
        # Any other fate would deny that the first call ran.
        if answer.message and answer.fate == "ran":
            return answer
    return ending
