"""`navigationTool` on sites of many pages, hash routers and read-only shares; and what hosts are told of addresses."""

import json

import pytest

from tests.mcp.talker import talker
from tests.support.host import ERAS, text_of

READ_SHARE = "Pagewire.connect().then((session) => session.share({access: 'read'})).then((share) => share.url)"


def screen(navigate, *tools):
    """Tools whose names begin with `list` only read."""
    return f"""<script>
        const add = (name) => document.modelContext.registerTool(
            {{name, description: name, annotations: {{readOnlyHint: name.startsWith("list")}}, execute: () => name}});
        document.modelContext.registerTool(Pagewire.navigationTool({{
            routes: ["/", "/trips", "/plain", "/old", "/edit?id=:id", {{path: "/never", tools: ["secret_write"]}}],
            navigate: (path) => {{ {navigate} }},
            timeout: 0.5,
        }}));
        {json.dumps(tools)}.forEach(add);
    </script>"""


async def go(host, path):
    answer = json.loads(await host.text("navigate", path=path))
    return answer["path"], sorted(tool["name"] for tool in answer["tools"])


@pytest.mark.parametrize("era", ERAS)
async def test_loading_a_page_is_a_success_with_that_pages_tools(visit, site, tags, era):
    site.add("/trips", tags["printed"] + screen("location.assign(path)", "add_trip", "list_trips"))
    page = await visit(tags["printed"] + screen("location.assign(path)", "home"))
    async with talker(page.url_for_hosts, era) as host, talker(await page.evaluate(READ_SHARE), era) as reader:
        for _ in range(2):
            assert await go(host, "/trips") == ("/trips", ["add_trip", "list_trips"])
            assert await host.text("add_trip") == "add_trip"
            assert await go(host, "/") == ("/", ["home"])
        assert await go(reader, "/trips") == ("/trips", ["list_trips"])
        assert await go(host, "/trips") == ("/trips", ["add_trip", "list_trips"])
    activity = await page.evaluate("Pagewire.connect().then((session) => session.activity)")
    names = ["navigate", "add_trip", "navigate"] * 2 + ["navigate"] * 2
    assert [(entry["name"], entry["outcome"]) for entry in activity] == [(name, "ok") for name in names]


async def test_a_read_only_share_hears_of_no_tool_that_writes(visit, tags):
    router = "history.pushState(null, '', path); if (path === '/trips') ['add_trip', 'list_trips'].forEach(add)"
    page = await visit(tags["blocking"] + screen(router))
    async with talker(await page.evaluate(READ_SHARE)) as reader:
        assert await go(reader, "/trips") == ("/trips", ["list_trips"])
        complaint = await reader.text("navigate", path="/never")
    assert "did not appear" in complaint and "add_trip" not in complaint and "secret_write" not in complaint


async def test_the_users_draft_keeps_the_page_where_it_is(visit, tags):
    page = await visit(tags["blocking"] + "<textarea></textarea>" + screen("history.pushState(null, '', path)"))
    await page.fill("textarea", "Half a thought")
    async with talker(await page.evaluate(READ_SHARE)) as reader:
        refusal = await reader.call("navigate", path="/trips")
        assert refusal["_meta"]["pagewire/fate"] == "not_run" and "has typed" in text_of(refusal)
        assert await page.evaluate("location.pathname") == "/"
        await page.fill("textarea", "")
        assert await go(reader, "/trips") == ("/trips", [])


async def test_a_parameter_in_a_query_adds_no_other(visit, tags):
    page = await visit(tags["blocking"] + screen("history.pushState(null, '', path)"))
    async with talker(page.url_for_hosts) as host:
        assert await go(host, "/edit?id=7") == ("/edit?id=7", [])
        assert (await host.call("navigate", path="/edit?id=8&delete=1"))["isError"]
    assert await page.evaluate("location.search") == "?id=7"


@pytest.mark.full
async def test_a_hash_router_takes_back_the_path_that_it_returned(visit, tags):
    page = await visit(tags["blocking"] + screen("location.hash = path === '/old' ? '/trips' : path", "home"))
    async with talker(page.url_for_hosts) as host:
        path, _ = await go(host, "/old")
        assert await go(host, path) == ("/trips", ["home"])


@pytest.mark.parametrize(
    ("address", "told"),
    [
        ("/next;jsessionid=SECRET?code=SECRET#SECRET", "/next"),
        ("/(S(SECRET))/reset/SECRET0123456789abc/step", "/…/reset/…/step"),
        ("/orders/42#/lines;sid=SECRET?key=SECRET", "/orders/42#/lines"),
    ],
)
async def test_no_secret_in_an_address_reaches_a_host(visit, site, tags, address, told):
    page = await visit(tags["blocking"])
    await page.evaluate(
        """(address) => {
            history.pushState(null, "", address);
            const execute = () => new Promise(() => location.assign(`//user:SECRET@${location.host}/b${address}`));
            return document.modelContext.registerTool({name: "leave", description: "Leave.", execute});
        }""",
        address,
    )
    async with talker(page.url_for_hosts) as host:
        assert f"It is now at {told}," in await host.text("nothing")
        left = await host.call("leave")
    assert f"navigated to {site.url}/b{told}." in text_of(left) and "SECRET" not in json.dumps(left)


@pytest.mark.full
async def test_a_router_that_intercepts_the_load_answers_by_itself(visit, tags):
    intercept = "navigation.onnavigate = (event) => event.intercept({handler: async () => add('add_trip')})"
    page = await visit(tags["blocking"] + f"<script>{intercept}</script>" + screen("location.assign(path)"))
    async with talker(page.url_for_hosts) as host:
        assert await go(host, "/trips") == ("/trips", ["add_trip"])
