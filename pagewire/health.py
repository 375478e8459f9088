"""What both transports ask of a relay first, and how they word a failure."""

import httpx2

from pagewire.network import explain
from pagewire.network.problems import not_a_relay


async def read_health(client: httpx2.AsyncClient, relay: str, address: str) -> str:
    """One of the addresses that `/health` gives."""
    response = await client.get(f"{relay}/health")
    try:
        return str(response.json()[address])
    except (ValueError, LookupError, TypeError):
        raise not_a_relay(response) from None


def unreachable(error: Exception, relay: str) -> str:
    return explain(error, relay, name=f"the relay at {relay}")
