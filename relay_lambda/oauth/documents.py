"""Fetches clients' metadata documents. A stranger chooses the URL, so only a public address is ever dialled."""

import asyncio
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from authlib.oauth2 import OAuth2Error

from pagewire.network.http import http_client
from pagewire.network.problems import Unreachable
from relay_lambda.oauth.clients import MAX_METADATA, Client, describe, parse_metadata

TIMEOUT = 8
MAX_UNDER_WAY = 8
_MAX_CACHED = 256
_USUAL_AGE, _LONGEST_AGE = 300, 3600
_MAX_ADDRESSES = 4
_URL = re.compile(
    r"https://(?P<host>(?:[A-Za-z0-9-]{1,63}\.)+[A-Za-z][A-Za-z0-9-]{0,62})(?::[1-9][0-9]{0,4})?"
    r"(?P<path>/[A-Za-z0-9\-._~:/@!$&'()*+,;=%]+)(?:\?[A-Za-z0-9\-._~:/?@!$&'()*+,;=%]*)?"
)
_LONGEST_URL = 500
_OFFLINE = "A relay with no way to the internet needs PAGEWIRE_CLIENT_DOCUMENTS=false."
_NAT64, _UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Some releases of Python call these global. The last is the address of Azure's agent on each of its machines.
_SPECIAL = [ip_network(name) for name in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]
# A lookup cannot be cancelled. In the loop's own few threads, a stranger's silent name server would stop every refresh.
_RESOLVERS = ThreadPoolExecutor(MAX_UNDER_WAY, "resolver")


class DocumentError(Exception):
    """The message says why the document cannot be used, for whoever makes the host."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
    if address.version == 6 and address not in _UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)


async def resolve(host: str) -> list[str]:
    lookup = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    found = await asyncio.get_running_loop().run_in_executor(_RESOLVERS, lookup)
    return [str(entry[4][0]) for entry in found]


class ClientDocuments:
    """Keeps each document for as long as its headers allow, up to an hour."""

    def __init__(self) -> None:
        self._cached: dict[str, tuple[float, Client]] = {}
        self._under_way = 0

    async def client(self, url: str) -> Client:
        """Raises `DocumentError`."""
        if (cached := self._cached.get(url)) and time.monotonic() < cached[0]:
            return cached[1]
        if self._under_way >= MAX_UNDER_WAY:
            raise DocumentError(f"The relay is at its limit of {MAX_UNDER_WAY} documents at once. Try again shortly.")
        target = _target(url)
        self._under_way += 1
        try:
            async with asyncio.timeout(TIMEOUT):
                body, age = await _fetch(target)
        except TimeoutError:
            raise DocumentError(f"The document did not arrive within {TIMEOUT} seconds.") from None
        finally:
            self._under_way -= 1
        client = _read(url, target.raw_host.decode(), body)
        if len(self._cached) >= _MAX_CACHED:
            del self._cached[next(iter(self._cached))]
        self._cached[url] = (time.monotonic() + age, client)
        return client


def _target(url: str) -> httpx2.URL:
    parts = _URL.fullmatch(url) if len(url) <= _LONGEST_URL else None
    if parts and not {".", ".."} & set(parts["path"].lower().replace("%2e", ".").split("/")):
        try:
            if (target := httpx2.URL(url)).host and (target.port or 443) < 2**16:
                return target
        except (httpx2.InvalidURL, UnicodeError):
            pass
    raise DocumentError("client_id must be an https URL with a site's name and a path, and no user or fragment.")


async def _fetch(target: httpx2.URL) -> tuple[bytes, float]:
    """The name is resolved once and the checked address is dialled, so a second answer cannot lead elsewhere."""
    host = target.raw_host.decode()
    try:
        addresses = list(dict.fromkeys(await resolve(host)))
    except (OSError, UnicodeError):
        addresses = []
    # One message for both, so that a stranger learns nothing of the intranet's names.
    if not addresses or not all(is_public(ip_address(address)) for address in addresses):
        raise DocumentError(f"{host} has no public address. {_OFFLINE}")
    for address in addresses[:_MAX_ADDRESSES]:
        try:
            return await _get(target, address)
        except (Unreachable, httpx2.HTTPError):
            continue
    raise DocumentError(f"The relay cannot reach {host}, or does not trust its certificate. {_OFFLINE}")


async def _get(target: httpx2.URL, address: str) -> tuple[bytes, float]:
    headers = {"host": target.netloc.decode(), "accept": "application/json", "accept-encoding": "identity"}
    named = {"sni_hostname": target.raw_host.decode()}
    async with (
        http_client(follow_redirects=False, timeout=httpx2.Timeout(TIMEOUT, connect=TIMEOUT / 3)) as http,
        http.stream("GET", target.copy_with(host=address), headers=headers, extensions=named) as response,
    ):
        if response.status_code != 200:
            raise DocumentError(f"The document's site answered {response.status_code}. Redirects are not followed.")
        body = b""
        async for piece in response.aiter_raw():
            if len(body := body + piece) > MAX_METADATA:
                raise DocumentError(f"The document is over the limit of {MAX_METADATA} bytes.")
    return body, _age(response.headers.get("cache-control", "").lower())


def _age(cache_control: str) -> float:
    if "no-store" in cache_control or "no-cache" in cache_control:
        return 0
    stated = re.search(r"max-age=([0-9]{1,10})", cache_control)
    return min(int(stated[1]), _LONGEST_AGE) if stated else _USUAL_AGE


def _read(url: str, publisher: str, body: bytes) -> Client:
    try:
        metadata = parse_metadata(body)
        name, uris = describe(metadata)
    except OAuth2Error as error:
        raise DocumentError(error.description) from None
    if metadata.get("client_id") != url:
        raise DocumentError("The document's client_id is not its own URL.")
    if not name:
        raise DocumentError("The document has no client_name.")
    others = metadata.get("token_endpoint_auth_methods_supported")
    if metadata.get("token_endpoint_auth_method", "none") != "none" and not (type(others) is list and "none" in others):
        raise DocumentError("The document must allow the token_endpoint_auth_method none.")
    return Client(url, name, uris, publisher=publisher)
