"""The legacy `Mcp-Session-Id`. It holds all that a rebuild of the session needs, so the relay stores nothing.

Its tag is keyed by the share's token, or under OAuth by the person. So it is useless to anyone else, and outlives
restarts and rotations.
"""

import base64
from functools import lru_cache

from pagewire.wire.jsonrpc import INVALID_PARAMS, Message, dumps
from pagewire.wire.tokens import random_id
from relay_lambda.front.errors import RpcError, invalid, not_found
from relay_lambda.front.messages import parse
from relay_lambda.keys import same, tag

MAX_INIT = 3000
"""In base64 this stays within the header limits of common proxies."""


def new_session(key: str, initialize: Message) -> str:
    params = initialize.get("params") or {}
    init = {name: params[name] for name in ("protocolVersion", "capabilities", "clientInfo") if name in params}
    if len(dumps(init)) > MAX_INIT and isinstance(client := init.get("clientInfo"), dict):
        # Icons can be whole images.
        init["clientInfo"] = {name: client[name] for name in ("name", "version") if name in client}
    if len(encoded := dumps(init)) > MAX_INIT:
        text = f"The host's name and capabilities are over the limit of {MAX_INIT} bytes."
        raise invalid(text, INVALID_PARAMS, initialize["id"])
    content = f"{random_id()}.{base64.urlsafe_b64encode(encoded).decode().rstrip('=')}"
    return f"{content}.{tag(key.encode(), content)}"


@lru_cache(maxsize=1024)
def read_session(key: str, session: str) -> tuple[str, Message]:
    """The session's channel and its `initialize` params."""
    content, _, claimed = session.rpartition(".")
    channel, _, encoded = content.partition(".")
    if len(session) > 2 * MAX_INIT or len(channel) != 22 or not same(tag(key.encode(), content), claimed):
        raise not_found()
    # A host knows its key, so the tag does not show that the content is ours.
    try:
        init = parse(base64.urlsafe_b64decode(encoded + "=="))
    except (ValueError, RpcError):
        raise not_found() from None
    if not isinstance(init, dict):
        raise not_found()
    return channel, init
