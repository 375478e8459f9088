"""A canary for each undocumented name of uvicorn that `pagewire.web_server` uses."""

import asyncio
import contextlib
import inspect
import signal

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import Response
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pagewire.web_server import BoundedHttp, EmbeddedServer, listen, serving
from relay_lambda.front.response import BODY_ARRIVED, SEND_WHOLE
from relay_lambda.server import configure
from tests.support.host import eventually


async def echo(scope, receive, send):
    body = await Request(scope, receive).body()
    headers = [(b"content-length", b"%d" % len(body)), (b"x-whole", b"1")]
    if not (scope["path"] == "/whole" and scope[SEND_WHOLE](scope, headers, body)):
        await Response(body)(scope, receive, send)


class RawSocket(asyncio.Protocol):
    """Sends back whatever uvicorn gives it."""

    def __init__(self, **_):
        pass

    def connection_made(self, transport):
        self.data_received = transport.write


@pytest.fixture
async def connected():
    with listen("127.0.0.1", 0) as listener:
        async with serving(configure(echo, http=BoundedHttp, ws=RawSocket), listener) as server:
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            with contextlib.closing(writer):
                await eventually(lambda: server.server_state.connections)
                yield server, reader, writer


@pytest.mark.parametrize(("ours", "theirs"), [(BoundedHttp, HttpToolsProtocol), (EmbeddedServer, uvicorn.Server)])
def test_every_overridden_method_is_still_uvicorns(ours, theirs):
    overridden = [name for name in vars(ours) if not name.startswith(("_", "drop_"))]
    assert overridden
    for name in overridden:
        assert [*inspect.signature(vars(ours)[name]).parameters] == [*inspect.signature(vars(theirs)[name]).parameters]


async def test_the_server_takes_no_signal(connected):
    assert getattr(signal.getsignal(signal.SIGTERM), "__self__", None) is not connected[0]


async def test_the_front_is_told_of_a_body_only_once_it_has_arrived(connected):
    server, reader, writer = connected
    [connection] = server.server_state.connections
    writer.write(b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\na")
    assert BODY_ARRIVED not in (await eventually(lambda: connection.cycle)).scope
    writer.write(b"b")
    await reader.readuntil(b"ab")
    assert BODY_ARRIVED in connection.cycle.scope


async def test_whole_answers_keep_their_order_and_leave_closing_to_uvicorn(connected):
    _, reader, writer = connected
    post = b"POST /whole HTTP/1.1\r\ncontent-length: 2\r\n%b\r\n<%d"
    writer.write(post % (b"", 1))
    assert b"x-whole" in await reader.readuntil(b"\r\n\r\n<1")
    writer.write(post % (b"", 2) + post % (b"", 3) + post % (b"connection: close\r\n", 4))
    answers = (await reader.read()).split(b"HTTP/1.1 200 OK")[1:]
    assert [answer[-2:] for answer in answers] == [b"<2", b"<3", b"<4"] and b"connection: close" in answers[-1]


async def test_a_stalled_head_is_found_and_dropped(connected):
    server, reader, _ = connected
    server.drop_stalled(0)
    assert await reader.read() == b""


async def test_a_post_is_answered_whole_although_it_offers_http_2(connected):
    _, reader, writer = connected
    writer.write(b"POST / HTTP/1.1\r\nhost: a\r\nconnection: upgrade\r\nupgrade: h2c\r\ncontent-length: 2\r\n\r\nhi")
    assert (await reader.readuntil(b"\r\n\r\nhi")).startswith(b"HTTP/1.1 200")


async def test_a_websocket_class_is_given_the_transport_and_the_whole_handshake(connected):
    _, reader, writer = connected
    writer.write(handshake := b"GET /socket HTTP/1.1\r\nhost: a\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
    assert await reader.readexactly(len(handshake)) == handshake
    writer.write(b"later")
    assert await reader.readexactly(5) == b"later"
