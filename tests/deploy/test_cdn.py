"""The front behind a custom domain. The headers are those that CloudFront's manual says it sends."""

import httpx2
import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from relay_lambda.cdn import behind_cdn
from relay_lambda.keys import Secret

DOMAIN, FUNCTION, EDGE = "https://relay.example.com", "id.lambda-url.example", "198.51.100.1"


async def echo(scope, receive, send):
    request = Request(scope)
    await JSONResponse({"source": request.client.host, **request.headers})(scope, receive, send)


@pytest.fixture
async def http():
    transport = httpx2.ASGITransport(behind_cdn(echo, DOMAIN, Secret.fixed(["proof"])), client=(EDGE, 0))
    async with httpx2.AsyncClient(transport=transport, base_url=f"https://{FUNCTION}") as client:
        yield client


@pytest.mark.parametrize("address", ["203.0.113.9", "2001:db8:85a3:0:0:8a2e:370:7334"])
async def test_through_the_cdn_the_front_sees_the_viewer_and_the_domain(http, address):
    headers = {"x-pagewire-cdn": "proof", "cloudfront-viewer-address": f"{address}:46532"}
    seen = (await http.get("/pair", headers=headers)).json()
    assert (seen["source"], seen["host"]) == (address, "relay.example.com")
    assert "x-pagewire-cdn" not in seen


@pytest.mark.parametrize("proof", [{}, {"x-pagewire-cdn": ""}, {"x-pagewire-cdn": "guess"}])
async def test_a_caller_of_the_functions_own_url_is_served_and_cannot_claim_an_address(http, proof):
    seen = (await http.post("/pair", headers=proof | {"cloudfront-viewer-address": "203.0.113.9:1"})).json()
    assert (seen["source"], seen["host"]) == (EDGE, FUNCTION)


@pytest.mark.parametrize("page", ["/pair", "/admin", "/signin?challenge=a&redirect=http%3A%2F%2F127.0.0.1%2F"])
async def test_a_page_at_the_old_address_leads_to_the_domain(http, page):
    assert (await http.get(page)).headers["location"] == DOMAIN + page
