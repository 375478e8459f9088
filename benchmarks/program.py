"""A Python app with the tools `fill` and `measure`, in a process of its own: `RELAY`."""

import asyncio
import sys

from mcp.server.mcpserver import MCPServer

import pagewire

server = MCPServer("bench")


@server.tool(structured_output=False)
async def fill(mark: str, unit: str, times: int) -> str:
    return mark + unit * times


@server.tool(structured_output=False)
async def measure(text: str) -> str:
    return str(len(text))


async def main(relay: str) -> None:
    async with pagewire.connect(server, relay=relay) as session:
        print("MCP:", (await session.share(access="full")).url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
