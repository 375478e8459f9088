"""What 10,000 idle sessions cost one relay, each a page with one tool and one share."""

import asyncio
import json
import resource
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin, Subprotocol

from benchmarks.calls import latencies
from benchmarks.contenders import Contender, peer, plain_tab
from benchmarks.processes import resident
from benchmarks.report import compare, compared, p50
from pagewire.wire import tokens
from pagewire.wire.frames import pack, unpack
from pagewire.wire.jsonrpc import dumps

SESSIONS = 10_000
TIMEOUT = 120
ORIGIN = Origin("http://127.0.0.1")

Join = Callable[[str, int], Awaitable[ClientConnection]]


async def join_pagewire(relay: str, number: int) -> ClientConnection:
    socket = await connect(f"{relay.replace('http', 'ws')}/socket", origin=ORIGIN, ping_interval=None, open_timeout=60)
    shares = {tokens.digest(str(number)): 0}
    row = {"resume": tokens.random_id(), "load": tokens.random_id(), "kind": "page", "shares": shares}
    await socket.send(pack({"t": "hello", "v": 1, "rev": 1}, dumps(row)), text=True)
    if (answer := unpack(await socket.recv(decode=False))[0])["t"] != "welcome":
        raise AssertionError(f"the relay answered {answer}")
    return socket


async def join_peer(relay: str, number: int, *, with_tool: bool) -> ClientConnection:
    protocols = [Subprotocol("webmcp.v1")]
    socket = await connect(relay, origin=ORIGIN, subprotocols=protocols, ping_interval=None, open_timeout=60)
    await socket.recv()
    await socket.send(json.dumps({"type": "hello", "tabId": str(number), "origin": ORIGIN, "url": ORIGIN}))
    # The peer's relay holds each page's tools, where ours holds each page's shares.
    tool = {"name": f"tool_{number}", "description": "A tool.", "inputSchema": {"type": "object", "properties": {}}}
    if with_tool:
        await socket.send(json.dumps({"type": "tools/list", "tools": [tool]}))
    await (await socket.ping())
    return socket


async def answer_pings(socket: ClientConnection) -> None:
    async for message in socket:
        if '"ping"' in str(message):
            await socket.send('{"type":"pong"}')


@asynccontextmanager
async def crowd(contender: Contender, join: Join) -> AsyncIterator[int]:
    """Yields how many sessions joined, which is fewer than `SESSIONS` if the relay was too slow."""
    held: dict[ClientConnection, asyncio.Task[None]] = {}
    give_up = time.monotonic() + TIMEOUT
    try:
        while len(held) < SESSIONS and time.monotonic() < give_up:
            joined = await asyncio.gather(*(join(contender.relay, len(held) + n) for n in range(50)))
            held |= {socket: asyncio.create_task(answer_pings(socket)) for socket in joined}
        await asyncio.sleep(5)
        yield len(held)
        if any(task.done() for task in held.values()):
            raise AssertionError("the relay dropped idle sessions")
    finally:
        for socket, task in held.items():
            task.cancel()
            socket.transport.abort()


async def weigh(contender: Contender, join: Join) -> tuple[float, float, float, int]:
    """Kilobytes for each session, p50 with none and with all, and how many there were."""
    await latencies(contender, 100, 3000)
    empty, before = p50(await latencies(contender, 100, 3000)), resident(contender.pid)
    async with crowd(contender, join) as sessions:
        each = (resident(contender.pid) - before) / sessions / 1000
        return each, empty, p50(await latencies(contender, 100, 3000)), sessions


async def run() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    async with plain_tab() as contender:
        ours, empty, crowded, count = await weigh(contender, join_pagewire)
    compared(f"{count:,} idle sessions")
    for with_tool, pages in ((True, "one tool"), (False, "no tool")):
        async with peer() as contender:
            theirs, _, _, joined = await weigh(contender, partial(join_peer, with_tool=with_tool))
        compare(f"memory for each, against the peer with {joined:,} pages of {pages}", ours, theirs, "kB", at_most=0.5)
    compare("p50 of a call, against an empty relay", crowded, empty, "ms", at_most=1.2)
