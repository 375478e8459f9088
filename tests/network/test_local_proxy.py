"""The loopback proxy that Qt's pages go through."""

import asyncio
import contextlib

import httpx2
import pytest

from pagewire.network.local_proxy import LocalProxy


@pytest.fixture
async def proxy():
    async with (local := LocalProxy()).serving():
        yield local


def client(proxy, login):
    return httpx2.AsyncClient(proxy=httpx2.Proxy(f"http://127.0.0.1:{proxy.port}", auth=login), verify=False)


@pytest.mark.parametrize("login", [None, ("pagewire", "wrong")])
async def test_another_program_cannot_use_it(proxy, site, login):
    async with client(proxy, login) as http:
        assert (await http.get(site.add("/", "page"))).status_code == 407
    assert not site.asked


async def test_requests_on_one_connection_arrive_whole_and_without_its_password(proxy):
    connections = []

    async def serve(reader, writer):
        connections.append(heads := [])
        with contextlib.closing(writer), contextlib.suppress(EOFError):
            while True:
                heads.append((await reader.readuntil(b"\r\n\r\n")).lower())
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body))
                writer.write(await reader.readexactly(len(body)))

    body = b"0123\r\n\r\n" * 20_000
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server, client(proxy, proxy.login) as http:
        for _ in range(2):
            url = f"http://direct.test:{server.sockets[0].getsockname()[1]}/a?b"
            assert (await http.post(url, content=body)).content == body
    (heads,) = connections
    assert [head.startswith(b"post /a?b ") and b"proxy" not in head for head in heads] == [True, True]
