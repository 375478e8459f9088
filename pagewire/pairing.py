"""The host's end of a six-character code."""

import json
from collections.abc import Callable

import httpx2

from pagewire.addresses import relay_url
from pagewire.network import explain, http_client
from pagewire.network.problems import not_a_relay
from pagewire.wording import Text, text_of

_TIMEOUT = 90
# By the relay's `why`. Its own sentence is English.
_CHINESE = {
    "code": "配对码有误、已被使用或已过期，请索取新的配对码。",
    "guesses": "错误次数过多，请几分钟后再试。",
    "denied": "对方没有确认，请索取新的配对码。",
    "away": "应用没有响应，请确认它已打开且在线。",
}


class PairingFailed(Exception):
    """The message says why, in words for the person who typed the code."""


async def redeem(relay: str, code: str, on_check: Callable[[str], object], *, authorities: str = "") -> str:
    """Trade a code for an MCP URL. `on_check` gets the number to show while the app's user confirms."""
    try:
        async with (
            http_client(authorities=authorities, timeout=_TIMEOUT) as client,
            client.stream("POST", f"{relay_url(relay)}/pair", json={"code": code}) as response,
        ):
            async for line in response.aiter_lines():
                news = json.loads(line.strip() or "{}")
                if "check" in news:
                    on_check(str(news["check"]))
                if "url" in news:
                    return str(news["url"])
                if "error" in news:
                    raise PairingFailed(Text(str(news["error"]), _CHINESE.get(str(news.get("why")), "")))
    except httpx2.HTTPError as trouble:
        raise PairingFailed(explain(trouble, relay, name=f"the relay at {relay}")) from None
    except (json.JSONDecodeError, TypeError):
        raise PairingFailed(not_a_relay(response).problem) from None
    except ValueError as mistake:
        raise PairingFailed(text_of(mistake)) from None
    raise PairingFailed(
        Text(
            "The relay hung up before the app's user confirmed. Ask for a new code.",
            "对方确认之前，中继已断开。请索取新的配对码。",
        )
    )
