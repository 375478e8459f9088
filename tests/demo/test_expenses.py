"""The demo's fourth app, as a browser with no script meets it."""

import re

import pytest

from pagewire.network import http_client
from pagewire_cli.demo.apps import sample_apps

CLAIM = {"purpose": "<b>Lunch</b> 午餐", "category": "meals", "day": "2020-02-03", "amount": "12.50"}


@pytest.fixture
async def visit():
    async with (
        sample_apps(relay="http://127.0.0.1:9", examples=True) as apps,
        http_client(base_url=apps.expenses.url, follow_redirects=True) as http,
    ):
        yield apps.expenses, http


async def send(http, path, **values):
    token = re.search(r'name="csrf" value="(.*?)"', (await http.get("/")).text)[1]
    return await http.post(path, data={"csrf": token} | values)


async def test_a_claim_needs_its_token_and_valid_details(visit):
    app, http = visit
    assert (await send(http, "/claims/new", **CLAIM, csrf="é")).status_code == 403
    refused = await send(http, "/claims/new", **CLAIM | {"amount": "NaN", "day": "2999-01-01"})
    assert "Enter an amount" in refused.text and "in the future" in refused.text
    assert (await send(http, "/claims/101", **CLAIM)).status_code == 409
    assert len(app.claims) == 3 and app.claims[0].details.purpose == "Hotel in Vienna"

    listing = (await send(http, "/claims/new", **CLAIM)).text
    assert "Claim 104 was sent" in listing and "&lt;b&gt;Lunch&lt;/b&gt; 午餐" in listing
    assert "script" not in listing and "pagewire" not in listing.lower()


async def test_each_person_signs_in_to_their_own_claims(visit):
    _, http = visit
    await send(http, "/logout")
    assert (await http.get("/claims/103")).url.path == "/login"
    assert "do not match" in (await send(http, "/login", username="manager", password="wrong")).text
    assert "No claims found" in (await send(http, "/login", username="manager", password="demo")).text
    assert (await http.get("/claims/103")).status_code == 404
