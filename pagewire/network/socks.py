"""A socket through a SOCKS 5 proxy, with the library that httpx uses. The proxy looks up the server's name."""

import asyncio
import socket

from socksio import ProtocolError, socks5

from pagewire.network.problems import proxy_error
from pagewire.network.proxies import Proxy, host_and_port

_Request = socks5.SOCKS5AuthMethodsRequest | socks5.SOCKS5UsernamePasswordRequest | socks5.SOCKS5CommandRequest


async def socks_socket(proxy: Proxy, url: str) -> socket.socket:
    """Raises `Unreachable` if the proxy refuses, and `OSError` if it is out of reach."""
    sock = await _connect(proxy)
    try:
        await _negotiate(sock, proxy, url)
    except BaseException as error:
        sock.close()
        if isinstance(error, ProtocolError):
            raise proxy_error("proxy_failed", proxy, url) from None
        raise
    return sock


async def _connect(proxy: Proxy) -> socket.socket:
    loop, failure = asyncio.get_running_loop(), OSError()
    for family, kind, protocol, _, address in await loop.getaddrinfo(proxy.host, proxy.port, type=socket.SOCK_STREAM):
        sock = socket.socket(family, kind, protocol)
        try:
            sock.setblocking(False)
            await loop.sock_connect(sock, address)
        except BaseException as error:
            sock.close()
            if not isinstance(error, OSError):
                raise
            failure = error
        else:
            return sock
    raise failure


async def _negotiate(sock: socket.socket, proxy: Proxy, url: str) -> None:
    loop, protocol = asyncio.get_running_loop(), socks5.SOCKS5Connection()

    async def ask(request: _Request) -> object:
        protocol.send(request)
        await loop.sock_sendall(sock, protocol.data_to_send())
        return protocol.receive_data(await loop.sock_recv(sock, 4096))

    method = socks5.SOCKS5AuthMethod.USERNAME_PASSWORD if proxy.login else socks5.SOCKS5AuthMethod.NO_AUTH_REQUIRED
    accepted = await ask(socks5.SOCKS5AuthMethodsRequest([method])) == socks5.SOCKS5AuthReply(method)
    if accepted and proxy.login:
        login = socks5.SOCKS5UsernamePasswordRequest(*(part.encode() for part in proxy.login))
        accepted = await ask(login) == socks5.SOCKS5UsernamePasswordReply(success=True)
    if not accepted:
        raise proxy_error("proxy_password", proxy, url)
    reply = await ask(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, host_and_port(url)))
    assert isinstance(reply, socks5.SOCKS5Reply)
    if reply.reply_code == socks5.SOCKS5ReplyCode.CONNECTION_NOT_ALLOWED_BY_RULESET:
        raise proxy_error("proxy_refused", proxy, url)
    if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise proxy_error("proxy_failed", proxy, url)
