"""The sample apps in plain browser tabs."""

import json
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from pagewire_cli.demo.apps import sample_apps
from tests.support.host import eventually, plain_host, text_of

DAYS = {"start": "2027-03-02", "end": "2027-03-04"}
TRIP = {"destination": "Shenzhen", "purpose": "Audit", **DAYS}
WRITES = {
    "trips": ("request_trip", TRIP),
    "away": ("set_notice", {"message": "<b>Away</b>", **DAYS}),
    "calendar": ("add_event", {"title": "<b>Audit</b>", **DAYS}),
}
MANAGER_ONLY = {"trips": ("cabin", "business"), "away": ("person", "manager"), "calendar": ("calendar", "company")}


@pytest.fixture
async def apps(relay):
    async with sample_apps(relay=relay) as running:
        yield running


@asynccontextmanager
async def shared(context, app, user="employee"):
    await context.request.post(f"{app.url}/login", data={"user": user})
    page = await context.new_page()
    await page.goto(app.url)
    url = await page.evaluate("async () => (await (await Pagewire.connect()).share({ access: 'full' })).url")
    async with plain_host(url) as host:
        yield page, host


async def fill(page, fields):
    for name, value in fields.items():
        await page.fill(f"form [name={name}]", value)


@pytest.mark.parametrize("name", WRITES)
async def test_a_tool_makes_the_same_request_as_the_form_and_the_page_shows_it(context, apps, name):
    app, (tool, fields) = getattr(apps, name), WRITES[name]
    async with shared(context, app) as (page, host):
        posts = []
        page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
        await fill(page, fields)
        await page.click("form button")
        await expect(page.locator("#records li")).to_have_count(1)
        result = await host.call(tool, **fields)
        assert await page.locator("#records li").count() == 2
        assert await page.locator("#records li b b, #records li p b").count() == 0
    by_form, by_tool = app.records
    assert json.loads(text_of(result))["id"] == by_tool["id"]
    assert by_form | {"id": by_tool["id"]} == by_tool
    assert by_tool.items() >= (fields | {"user": "employee"}).items()
    assert posts == [f"{app.url}/api/records"] * 2


@pytest.mark.parametrize("name", WRITES)
async def test_the_agent_is_refused_exactly_where_its_user_is(context, apps, name):
    app, (tool, fields), (field, value) = getattr(apps, name), WRITES[name], MANAGER_ONLY[name]
    async with shared(context, app) as (page, host):
        refusal = await host.call(tool, **fields, **{field: value})
        await fill(page, fields)
        await page.select_option(f"form [name={field}]", value)
        await page.click("form button")
        shown = await page.locator("form .refused").text_content()
        await page.close()
    assert refusal["isError"]
    assert shown.startswith("Only a manager")
    assert shown in text_of(refusal)
    assert app.records == []
    async with shared(context, app, "manager") as (_, host):
        await host.call(tool, **fields, **{field: "employee" if name == "away" else value})
    assert [record["user"] for record in app.records] == ["manager"]


@pytest.mark.parametrize(("user", "status"), [("employee", "pending"), ("manager", "approved")])
async def test_the_second_route_brings_a_tool_that_only_the_manager_may_use(context, apps, user, status):
    async with shared(context, apps.trips, user) as (page, host):
        await host.call("request_trip", **TRIP)
        arrived = json.loads(text_of(await host.call("navigate", path="/approvals")))
        assert {tool["name"] for tool in arrived["tools"]} == {"list_trips", "approve_trip"}
        await host.call("approve_trip", id="T-1")
        await expect(page.locator("#records .tag")).to_have_text(status)
    assert apps.trips.records[0]["status"] == status


async def test_a_far_city_has_a_choice_of_connecting_flights(context, apps):
    async with shared(context, apps.trips) as (page, host):
        offer = json.loads(text_of(await host.call("find_flights", destination="Shenzhen", date=DAYS["start"])))
        assert offer["direct"] is False
        await page.fill("[name=destination]", "Shenzhen")
        await expect(page.locator("[name=flight] option")).to_have_count(len(offer["flights"]) + 1)
        assert "PW110 does not go to Shenzhen" in text_of(await host.call("request_trip", **TRIP, flight="PW110"))


async def test_signing_out_ends_the_share_of_that_app_alone(context, apps):
    async with shared(context, apps.trips) as (page, trips), shared(context, apps.away) as (_, away):
        await page.click("text=Sign out")
        await page.click("text=Sign in as Manager")
        await expect(page.locator(".user")).to_have_text("manager")

        async def gone():
            return (await trips.post("tools/list")).status_code == 404

        await eventually(gone)
        assert text_of(await away.call("list_notices")) == "[]"


async def test_a_back_end_needs_its_own_login_and_a_sound_entry(context, apps):
    async def post(app, **options):
        response = await context.request.post(f"{app.url}/api/records", **options)
        return response.status, (await response.json())["error"]

    await context.request.post(f"{apps.trips.url}/login", data={"user": "employee"})
    assert await post(apps.away, data={}) == (401, "Sign in to Out of office first.")
    assert await post(apps.trips, form=TRIP) == (415, "Send application/json.")
    assert await post(apps.trips, data=TRIP | {"end": "2027-03-01"}) == (422, "The last day is before the first.")
    assert (await post(apps.trips, data=TRIP | {"purpose": " "}))[1].startswith("purpose: ")
    assert apps.trips.records == []
