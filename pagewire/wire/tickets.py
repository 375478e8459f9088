"""A ticket in a tool result says that the page is loading another, which will answer the call."""

import re

from pagewire.wire.jsonrpc import Message, member

TICKET_KEY = "pagewire/next"
SUFFIX = " (next page)"
"""With a tool's name, the name of the unlisted tool that redeems its tickets."""
_TICKET = re.compile(r"[\w-]{22}", re.ASCII)


def ticket_of(response: Message) -> str | None:
    """Only a result's own `_meta` holds one. A tool's data may name the key too."""
    ticket = member(member(response, "result"), "_meta").get(TICKET_KEY)
    return ticket if isinstance(ticket, str) and _TICKET.fullmatch(ticket) else None
