"""What becomes of an attempt to reach an address."""

import traceback

from pagewire.network import Unreachable, http_client
from pagewire.network.logins import logins
from pagewire.network.sockets import open_socket


async def outcome(url):
    """`reached`, or the cause of the failure. HTTP and a WebSocket must agree on it."""

    async def over_http():
        async with http_client(timeout=30) as http:
            (await http.get(f"{url}/health")).raise_for_status()

    async def over_a_socket():
        await (await open_socket(f"ws{url.removeprefix('http')}/socket", open_timeout=30)).close()

    outcomes = []
    for attempt in (over_http, over_a_socket):
        # So that each asks the proxy itself.
        logins.forget()
        try:
            await attempt()
            outcomes.append("reached")
        except Unreachable as failure:
            assert "secret" not in "".join(traceback.format_exception(failure))
            outcomes.append(failure.problem.cause)
    assert outcomes[0] == outcomes[1]
    return outcomes[0]
