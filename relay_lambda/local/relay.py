"""Puts a whole relay together in one process, on one port."""

import asyncio
import contextlib
import secrets
import socket
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import uvicorn

from relay_lambda.front.app import Front
from relay_lambda.front.directory import Directory
from relay_lambda.front.switchboard import Switchboard
from relay_lambda.keys import Secret
from relay_lambda.local.door import BoundedHttp, Door, is_loopback
from relay_lambda.local.gateway import LocalGateway
from relay_lambda.local.lines import Lines, to_stderr
from relay_lambda.local.socket import Socket
from relay_lambda.local.table import LocalStore, Table
from relay_lambda.origins import Origins
from relay_lambda.server import configure
from relay_lambda.settings import BadSetting, Clocks, Settings
from relay_lambda.sockets import Sockets

_EXPIRY_SWEEP = 600


@dataclass(frozen=True)
class LocalRelay:
    url: str
    port: int
    table: Table
    operations: Counter[str]
    """What AWS would bill: `dynamodb`, `post` and `invocation` (of the socket Lambda)."""


def is_exposed(host: str, public_url: str | None) -> bool:
    return public_url is not None or not is_loopback(host)


def usual_clocks(port: int) -> Clocks:
    """No app can be waiting to come back to a port that is picked afresh."""
    return Clocks() if port else Clocks(grace=0)


class QuietServer(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that embeds the relay."""
        yield


@contextlib.asynccontextmanager
async def serving(config: uvicorn.Config, listener: socket.socket) -> AsyncIterator[uvicorn.Server]:
    server = QuietServer(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield server
    finally:
        server.should_exit = True
        await task


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
    )
    # Accepted sockets inherit this. Without it a response's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.asynccontextmanager
async def local_relay(
    port: int = 0,
    *,
    host: str = "127.0.0.1",
    public_url: str | None = None,
    origins: Sequence[str] = (),
    keys: Sequence[str] = (),
    signing: str | None = None,
    proxies: Sequence[str] = (),
    clocks: Clocks | None = None,
    log: Callable[[str], object] = to_stderr,
) -> AsyncIterator[LocalRelay]:
    """Run a relay on the current event loop. Raises ValueError for a bad setting, and OSError if the port is taken."""
    exposed = is_exposed(host, public_url)
    if exposed and not (origins and keys):
        raise BadSetting("a relay that others can reach needs a join key and a list of allowed page origins")
    allowed = Origins(origins if exposed else ["loopback", *origins])
    settings = Settings(allowed, clocks or usual_clocks(port), public_url, key_required=bool(keys))
    door, lines, operations = Door(host, settings.public_url, proxies), Lines(log), Counter[str]()
    signer = Secret.fixed([signing or secrets.token_urlsafe(32)])

    async with contextlib.AsyncExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        table = await asyncio.to_thread(Table, operations)
        stack.callback(table.drop)
        store, worker = LocalStore(table), ThreadPoolExecutor(1, "pagewire-table")
        stack.callback(worker.shutdown, cancel_futures=True)
        if settings.clocks.grace:
            store.age()

        gateway = LocalGateway(door, store, worker, operations)
        gateway.handlers = Sockets(settings, store, gateway, signer, Secret.fixed(keys), lines)
        directory = Directory(store, worker, settings.clocks, lines)
        board = Switchboard(directory, gateway, gateway, signer, settings.clocks, lines)
        front = door.guard(Front(settings, board))
        config = configure(front, http=BoundedHttp, ws=partial(Socket, gateway), timeout_graceful_shutdown=2)
        stack.callback(gateway.close)
        server = await stack.enter_async_context(serving(config, listener))
        stack.callback(board.close)

        def drop_stalled() -> None:
            gateway.sweep()
            for connection in list(server.server_state.connections):
                if isinstance(connection, BoundedHttp):
                    connection.drop_if_stalled(settings.clocks.body)

        for seconds, job in (
            (settings.clocks.body, drop_stalled),
            (_EXPIRY_SWEEP, partial(worker.submit, store.expire)),
        ):
            stack.callback(asyncio.create_task(_every(seconds, job)).cancel)

        port = listener.getsockname()[1]
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        yield LocalRelay(settings.public_url or f"http://{name}:{port}", port, table, operations)


async def _every(seconds: float, job: Callable[[], object]) -> None:
    while True:
        await asyncio.sleep(seconds)
        job()
