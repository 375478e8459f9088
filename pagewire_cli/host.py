"""The official MCP client, on Pagewire's route and trust."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pagewire.network import http_client


@asynccontextmanager
async def mcp_host(url: str, *, authorities: str = "", **options: Any) -> AsyncIterator[Client]:
    async with (
        http_client(authorities=authorities, timeout=300) as http,
        Client(streamable_http_client(url, http_client=http), **options) as host,
    ):
        yield host
