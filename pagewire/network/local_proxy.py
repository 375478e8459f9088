"""An HTTP proxy on loopback that sends a browser engine's requests the way of Pagewire's own.

Chromium cannot give a SOCKS proxy a password, ignores one in `HTTPS_PROXY`, and reads that variable only on Linux.
"""

import asyncio
import base64
import contextlib
import secrets
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from pagewire.network.problems import Problem, Unreachable, explain, proxy_status_error
from pagewire.network.proxies import Proxy, host_and_port
from pagewire.network.route import Route, route_to
from pagewire.network.socks import socks_socket

_END = b"\r\n\r\n"
_LONGEST_HEAD = 2**18
_CHUNK = 2**16
_CONNECT_TIME = 30
_MAX_PROBLEMS = 100
_CHALLENGE = b'HTTP/1.1 407 Login\r\nProxy-Authenticate: Basic realm="Pagewire"\r\nConnection: close\r\n\r\n'
_BROKEN = (OSError, ValueError, EOFError, asyncio.LimitOverrunError)


class _Request(NamedTuple):
    method: str
    target: str
    origin: str
    fields: list[str]
    """Without those that are meant for this proxy."""
    authorization: str
    length: int

    def head(self, proxy: Proxy | None) -> bytes:
        """As an HTTP proxy takes it, or with None as the server does."""
        login = [f"Proxy-Authorization: {_basic(*proxy.login)}"] if proxy and proxy.login else []
        target = self.target if proxy else self.target.removeprefix(self.origin)
        return "\r\n".join([f"{self.method} {target} HTTP/1.1", *self.fields, *login]).encode("latin-1") + _END


class LocalProxy:
    """It has a password of its own, so that the machine's other users cannot borrow this one's login."""

    def __init__(self) -> None:
        self.port, self.login = 0, ("pagewire", secrets.token_urlsafe())
        self.problems: dict[str, Problem] = {}
        """By host, until it is reached again. The engine learns only that the proxy failed."""
        self._tasks: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_LONGEST_HEAD)
        self.port = server.sockets[0].getsockname()[1]
        try:
            yield
        finally:
            server.close()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(*_BROKEN):
            request = await asyncio.wait_for(_read_request(reader), _CONNECT_TIME)
            if not secrets.compare_digest(request.authorization.encode(), _basic(*self.login).encode()):
                writer.write(_CHALLENGE)
                return
            host = host_and_port(request.origin)[0]
            try:
                async with route_to(request.origin) as route:
                    await _carry(request, route, reader, writer, lambda: self.problems.pop(host, None))
            except Unreachable as error:
                if len(self.problems) >= _MAX_PROBLEMS:
                    del self.problems[next(iter(self.problems))]
                self.problems[host] = error.problem


async def _read_request(reader: StreamReader) -> _Request:
    start, *lines = (await reader.readuntil(_END)).removesuffix(_END).decode("latin-1").split("\r\n")
    method, target, _ = start.split(" ")
    values = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if method == "CONNECT":
        origin = f"{'http' if target.endswith(':80') else 'https'}://{target}"
    else:
        origin = "/".join(target.split("/")[:3])
    fields = [line for line in lines if not line.lower().startswith("proxy-")]
    # Over HTTP/1.1, Chromium states the length of every body.
    length = int(values.get("content-length", 0))
    return _Request(method, target, origin, fields, values.get("proxy-authorization", ""), length)


async def _carry(
    request: _Request, route: Route, reader: StreamReader, writer: StreamWriter, reached: Callable[[], object]
) -> None:
    http_proxy = route.proxy if route.proxy and route.proxy.scheme != "socks5" else None
    tunnel = request.method == "CONNECT"
    answers, onward = await _connect(route, request.origin)

    async def send() -> None:
        with contextlib.closing(onward), contextlib.suppress(*_BROKEN):
            await (_copy(reader, onward) if tunnel else _pass_requests(request, http_proxy, reader, onward))

    if tunnel and http_proxy:
        onward.write(request.head(http_proxy))
    elif tunnel:
        writer.write(b"HTTP/1.1 200 Connected" + _END)
    sending = asyncio.create_task(send())
    try:
        if http_proxy:
            head = await answers.readuntil(_END)
            status = int(head[9:12])
            # A server could answer 407 too, but the proxy strips its challenge.
            if status != 200 and (tunnel or (status == 407 and b"\nproxy-authenticate:" in head.lower())):
                raise proxy_status_error(status, http_proxy, request.origin)
            writer.write(head)
        reached()
        await _copy(answers, writer)
    finally:
        sending.cancel()
        onward.close()


async def _connect(route: Route, origin: str) -> tuple[StreamReader, StreamWriter]:
    """To the server, unless an HTTP proxy is on the way."""
    try:
        async with asyncio.timeout(_CONNECT_TIME):
            if route.proxy and route.proxy.scheme == "socks5":
                return await asyncio.open_connection(sock=await socks_socket(route.proxy, origin))
            host, port = (route.proxy.host, route.proxy.port) if route.proxy else host_and_port(origin)
            return await asyncio.open_connection(host, port, ssl=route.proxy_tls, limit=_LONGEST_HEAD)
    except OSError as error:
        raise Unreachable(explain(error, origin)) from None


async def _pass_requests(first: _Request, proxy: Proxy | None, reader: StreamReader, writer: StreamWriter) -> None:
    """Each request on a plain connection bears this proxy's password, which must go no further."""
    request = first
    while request.origin == first.origin:
        writer.write(request.head(proxy))
        for sent in range(0, request.length, _CHUNK):
            writer.write(await reader.readexactly(min(_CHUNK, request.length - sent)))
            await writer.drain()
        request = await _read_request(reader)


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    while data := await reader.read(_CHUNK):
        writer.write(data)
        await writer.drain()


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
