"""Servers that come and go with the routes of a single-page app."""

import json

import pytest

from tests.mcp.talker import WIRES, talker
from tests.support.host import ERAS, eventually, text_of

PART = """
    window.part = (name, Kind) => {
        const server = serverWith({[name]: () => name}, Kind);
        const prompt = () => ({messages: [{role: "user", content: {type: "text", text: name}}]});
        const read = (uri) => ({contents: [{uri: uri.href, text: name}]});
        server.registerPrompt(name, {}, prompt);
        server.registerResource(name, `app://${name}`, {}, read);
        if (!Kind) server.registerResource("rows", new ResourceTemplate(`app://${name}/{id}`, {}), {}, read);
        return server;
    };
"""


@pytest.mark.parametrize("wire", WIRES)
async def test_attached_servers_are_one_server_whose_changes_hosts_hear(page_with, wire):
    page = await page_with(PART + "await add('own', () => 'own'); session.attach(part('a', McpServer2));", sdk=True)
    async with talker(page.url_for_hosts, wire) as host:
        await host.listen()
        await page.evaluate("() => { window.detach = session.attach(() => part('b')); }")
        for kind in ("tools", "prompts", "resources"):
            await host.hears(f"notifications/{kind}/list_changed")
        assert [await host.text(name) for name in await host.tools()] == ["own", "a", "b"]
        assert [prompt["name"] for prompt in (await host.result("prompts/list"))["prompts"]] == ["a", "b"]
        assert (await host.result("prompts/get", name="b"))["messages"][0]["content"]["text"] == "b"
        for uri in ("app://a", "app://b", "app://b/7"):
            assert (await host.result("resources/read", uri=uri))["contents"] == [{"uri": uri, "text": uri[6]}]

        await page.evaluate("detach()")
        await host.hears("notifications/tools/list_changed", 2)
        assert "with these tools: own, a." in await host.text("b")
        assert "error" in await host.request("prompts/get", name="b")
    assert not page.errors


@pytest.mark.parametrize("wire", ERAS)
async def test_a_tool_registered_later_on_an_attached_server_is_announced_and_runs(page_with, wire):
    page = await page_with(PART + "session.attach(window.server = part('a'))", sdk=True)
    async with talker(page.url_for_hosts, wire) as host:
        await host.listen()
        await page.evaluate("() => { server.registerTool('late', {}, () => text('late')); }")
        await host.hears("notifications/tools/list_changed")
        assert await host.text("late") == "late"


async def test_a_name_clash_is_an_error_in_the_page_and_the_first_keeps_the_name(page_with):
    script = "session.attach(part('a')); session.attach(serverWith({a: () => 'second', b: () => 'b'}));"
    page = await page_with(PART + script, sdk=True)
    [error] = await eventually(lambda: page.errors)
    assert 'tools are named "a"' in error
    async with talker(page.url_for_hosts) as host:
        assert [tool["name"] for tool in (await host.result("tools/list"))["tools"]] == ["a", "b"]
        assert await host.text("a") == "a"


async def test_attaching_detaching_and_attaching_one_object_at_once_is_harmless(page_with):
    page = await page_with(PART + "const s = part('a'); session.attach(s)(); session.attach(s);", sdk=True)
    async with talker(page.url_for_hosts, "legacy") as host:
        assert await host.text("a") == "a"
    assert not page.errors


@pytest.mark.parametrize("wire", ERAS)
async def test_a_call_that_detaches_its_own_server_still_returns(page_with, wire):
    handler = "async leave() { detach(); await new Promise((resolve) => setTimeout(resolve, 20)); return 'left'; }"
    page = await page_with(f"const detach = session.attach(() => serverWith({{{handler}}}));", sdk=True)
    async with talker(page.url_for_hosts, wire) as host:
        assert await host.text("leave") == "left"
        assert not await host.tools()


async def test_a_factory_that_throws_is_an_error_in_the_page_and_hides_no_other_server(page_with):
    script = "session.attach(() => { throw Error('No store yet.'); }); session.attach(part('a'));"
    page = await page_with(PART + script, sdk=True)
    async with talker(page.url_for_hosts, "legacy") as host:
        assert list(await host.tools()) == ["a"]
    assert "No store yet." in page.errors


async def test_a_host_is_told_why_the_only_server_did_not_start(page_with):
    page = await page_with("session.attach(() => { throw Error('No store yet.'); })")
    async with talker(page.url_for_hosts) as host:
        assert "did not start: No store yet." in (await host.request("tools/list"))["error"]["message"]


@pytest.mark.parametrize("wire", WIRES)
async def test_pages_of_several_servers_follow_each_other(page_with, wire):
    page = await page_with(
        """
        await add("own", () => 1);
        for (const prefix of "ab") {
            const server = new Server({name: prefix, version: "1"}, {capabilities: {tools: {}}});
            server.setRequestHandler(types.ListToolsRequestSchema, ({params: {cursor = "0"} = {}}) => ({
                tools: [{name: prefix + cursor, inputSchema: {type: "object"}}],
                nextCursor: cursor < 2 ? String(+cursor + 1) : undefined,
            }));
            server.setRequestHandler(types.CallToolRequestSchema, ({params}) => text(prefix + params.name));
            session.attach(server);
        }""",
        sdk=True,
    )
    async with talker(page.url_for_hosts, wire) as host:
        pages = [await host.result("tools/list")]
        while "nextCursor" in pages[-1]:
            pages.append(await host.result("tools/list", cursor=pages[-1]["nextCursor"]))
        names = [[tool["name"] for tool in each["tools"]] for each in pages]
        assert names == [["own", "a0"], ["a1"], ["a2", "b0"], ["b1"], ["b2"]]
        assert await host.text("b2") == "bb2"
        assert (await host.request("tools/list", cursor="made up"))["error"]["code"] == -32602


async def test_a_read_share_is_judged_by_what_a_factory_makes_now(page_with):
    page = await page_with(
        """
        window.readOnlyHint = true;
        session.attach(() => {
            const server = new McpServer({name: "changing", version: "1"});
            server.registerTool("save", {annotations: {readOnlyHint}}, () => text("ran"));
            return server;
        });""",
        sdk=True,
    )
    async with talker(await page.evaluate("async () => (await session.share({access: 'read'})).url")) as host:
        assert await host.text("save") == "ran"
        await page.evaluate("readOnlyHint = false")
        assert "read-only" in await host.text("save")


async def test_a_notification_from_the_page_reaches_only_hosts_that_subscribed(page_with):
    page = await page_with()
    async with talker(page.url_for_hosts, "legacy") as first, talker(page.url_for_hosts) as second:
        await first.listen("app://a")
        await second.listen("app://b")
        await page.evaluate("""() => {
            session.notify({method: "notifications/example/unasked"});
            for (const uri of ["app://ab", "app://a", "app://b/7"])
                session.notify({method: "notifications/resources/updated", params: {uri}});
        }""")
        for host, uri in [(first, "app://a"), (second, "app://b/7")]:
            assert [update["uri"] for update in await host.hears("notifications/resources/updated")] == [uri]
    assert not second.told("notifications/example/unasked")


ROUTER = """
    let detach = session.attach(serverWith({home: () => "home"}));
    await document.modelContext.registerTool(Pagewire.navigationTool({
        routes: [{path: "/approvals", tools: ["approve"]}, "/trips/:id", {path: "/broken", tools: ["never"]}, "/help"],
        timeout: 1.5,
        navigate(path) {
            history.pushState(null, "", path);
            detach();
            const name = {"/approvals": "approve", "/trips/7": "cancel_trip"}[path];
            // A route's code often loads after the router has returned.
            if (name) setTimeout(() => (detach = session.attach(serverWith({[name]: () => name}))), 200);
        },
    }));
"""


async def test_navigation_answers_with_the_new_routes_tools_once_they_are_there(page_with):
    page = await page_with(ROUTER, sdk=True)
    async with talker(page.url_for_hosts) as host:
        for path, names in [("/approvals", ["approve"]), ("/trips/7", ["cancel_trip"]), ("/help", [])]:
            answer = json.loads(await host.text("navigate", path=path))
            assert (answer["path"], [tool["name"] for tool in answer["tools"]]) == (path, names)
            assert [await host.text(name) for name in names] == names


@pytest.mark.full
async def test_navigation_refuses_other_paths_and_says_when_tools_do_not_come(page_with):
    page = await page_with(ROUTER, sdk=True)
    async with talker(page.url_for_hosts) as host:
        for path in ("/admin", "//elsewhere.test/help", "/trips/..", "/trips/%2e%2E", "/trips/7/../../admin"):
            assert "path must match" in await host.text("navigate", path=path)
        result = await host.call("navigate", path="/broken")
    assert result["isError"] and "at /broken, and never did not appear" in text_of(result)


async def test_a_server_that_cannot_list_its_tools_is_reported_and_hides_no_others(page_with):
    broken = """
        const server = new Server({name: "broken", version: "1"}, {capabilities: {tools: {}}});
        server.setRequestHandler(types.ListToolsRequestSchema, () => { throw Error("a schema is not zod 4"); });
        await add("own", () => "own");
        session.attach(server);
    """
    page = await page_with(broken, sdk=True)
    await eventually(lambda: any("a schema is not zod 4" in warning for warning in page.warnings))
    async with talker(page.url_for_hosts) as host:
        assert list(await host.tools()) == ["own"]
