"""Fetching a client's metadata document. The resolver and the network are stand-ins, so nothing leaves loopback."""

import asyncio
import json
import socket
import threading
from functools import partial
from unittest.mock import AsyncMock

import httpx2
import pytest

from pagewire.network.http import http_client
from relay_lambda.oauth import documents
from relay_lambda.oauth.documents import ClientDocuments, DocumentError
from tests.company.oauth_web import DOCUMENT, DOCUMENT_URL, PUBLIC, StandInWeb
from tests.network.authorities import Authority, tls_front


@pytest.fixture
def web(monkeypatch):
    return StandInWeb(monkeypatch)


async def refusal(url=DOCUMENT_URL):
    with pytest.raises(DocumentError) as raised:
        await ClientDocuments().client(url)
    return str(raised.value)


async def test_the_checked_address_is_dialled_under_the_sites_name(web):
    client = await ClientDocuments().client(DOCUMENT_URL)
    assert (client.name, client.publisher) == (DOCUMENT["client_name"], "host.example")
    [request] = web.requests
    assert (request.url.host, request.url.scheme) == (PUBLIC, "https")
    assert request.headers["host"] == request.extensions["sni_hostname"] == "host.example"


async def test_over_real_tls_the_certificate_must_be_for_the_sites_name(site, monkeypatch):
    authority = Authority("Test")
    monkeypatch.setattr(documents, "resolve", AsyncMock(return_value=["127.0.0.1"]))
    monkeypatch.setattr(documents, "is_public", lambda address: address.is_loopback)
    monkeypatch.setattr(documents, "http_client", partial(http_client, authorities=authority.pem))
    async with tls_front(authority.server("host.example"), site.server_port) as port:
        url = f"https://host.example:{port}/client.json"
        site.add("/client.json", json.dumps(DOCUMENT | {"client_id": url}))
        assert (await ClientDocuments().client(url)).publisher == "host.example"
        assert "certificate" in await refusal(url.replace("host.example", "other.example"))
    assert site.asked == ["/client.json"]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "192.0.0.200"),
        *("198.18.0.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1%1", "fd00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::1", "2001:0:a00:1::1"),
    ],
)
async def test_a_name_with_any_private_address_is_not_dialled(web, address):
    for answer in ([address], [PUBLIC, address]):
        web.answers = [answer]
        assert (await refusal()).startswith("host.example has no public address.")
    assert not web.requests


async def test_a_name_that_does_not_exist_reads_like_a_private_one(web):
    web.answers = [socket.gaierror()]
    assert (await refusal()).startswith("host.example has no public address.")


async def test_a_name_that_is_rebound_leads_nowhere_new(web):
    web.answers, web.headers = [[PUBLIC], ["10.0.0.1"]], {"cache-control": "no-store"}
    fetcher = ClientDocuments()
    await fetcher.client(DOCUMENT_URL)
    with pytest.raises(DocumentError, match="no public address"):
        await fetcher.client(DOCUMENT_URL)
    assert [request.url.host for request in web.requests] == [PUBLIC]


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirect_is_not_followed(web, status):
    web.status, web.headers = status, {"location": "https://10.0.0.1/inside"}
    assert "Redirects are not followed" in await refusal()
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    "rest",
    [
        *("10.0.0.1/c", "[::1]/c", "167772161/c", "0xa.0.0.1/c", "localhost/c", "host.example", "host.example/"),
        *("me@host.example/c", "host.example\\@x.example/c", "host.example/c#f", "host.example/a/../c"),
        *("host.example/%2E%2e/c", "host.example:99999/c", "host.example/c\n", "host.example/" + "c" * 500),
    ],
)
async def test_a_url_of_another_shape_is_not_even_resolved(web, rest):
    assert "must be an https URL" in await refusal(f"https://{rest}")
    assert not web.resolved


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"client_id": "https://other.example/client.json"}, "not its own URL"),
        ({"client_name": ""}, "no client_name"),
        ({"redirect_uris": ["javascript://x/%0aalert(1)"]}, "A redirect URI must be"),
        ({"token_endpoint_auth_method": "client_secret_basic"}, "must allow"),
        ({"padding": "x" * 20_000}, "over the limit of 16384 bytes"),
    ],
)
async def test_a_bad_document_is_refused_with_the_reason(web, change, words):
    web.body = json.dumps(DOCUMENT | change).encode()
    assert words in await refusal()


@pytest.mark.parametrize("body", [b"<html>", b"[]", b"[" * 10_000, b"\xff"], ids=len)
async def test_what_is_no_json_object_is_refused(web, body):
    web.body = body
    assert "JSON object" in await refusal()


async def test_a_host_that_prefers_a_key_and_can_do_without_is_accepted(web):
    methods = {"token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none"]}
    web.body = json.dumps(DOCUMENT | methods).encode()
    assert (await ClientDocuments().client(DOCUMENT_URL)).secret_digest is None


@pytest.mark.parametrize(("cache_control", "fetches"), [("", 1), ("max-age=60", 1), ("max-age=0", 2), ("no-cache", 2)])
async def test_a_document_is_kept_as_its_headers_say(web, cache_control, fetches):
    web.headers, fetcher = {"cache-control": cache_control}, ClientDocuments()
    assert await fetcher.client(DOCUMENT_URL) == await fetcher.client(DOCUMENT_URL)
    assert len(web.requests) == fetches


async def test_the_next_address_is_tried_when_one_is_out_of_reach(web):
    web.answers, web.failures = [["2a00::1", PUBLIC]], [httpx2.ConnectError("no route")]
    await ClientDocuments().client(DOCUMENT_URL)
    assert [request.url.host for request in web.requests] == ["2a00::1", PUBLIC]


async def test_slow_sites_are_given_up_and_only_a_few_are_waited_for(web, monkeypatch):
    monkeypatch.setattr(documents, "TIMEOUT", 0.05)
    web.stalls, fetcher = True, ClientDocuments()
    errors = await asyncio.gather(*(fetcher.client(DOCUMENT_URL) for _ in range(9)), return_exceptions=True)
    assert ["did not arrive" in str(error) for error in errors] == [True] * 8 + [False]
    assert "limit of 8" in str(errors[8])


async def test_a_silent_name_server_holds_up_no_other_work(monkeypatch):
    answer = threading.Event()

    def silent(*_, **__):
        answer.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", silent)
    monkeypatch.setattr(documents, "TIMEOUT", 0.05)
    try:
        # More than the loop has threads on any machine.
        assert all("did not arrive" in why for why in await asyncio.gather(*(refusal() for _ in range(33))))
        assert await asyncio.wait_for(asyncio.to_thread(bool, 1), 10)
    finally:
        answer.set()
