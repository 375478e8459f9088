"""Which frames join a portal, and what is said of those that do not."""

import asyncio
import json
import socket

import httpx2
import pytest
from playwright.async_api import expect

from relay_lambda.front.pages import script_tag
from tests.forms.forms import failed
from tests.shell.rig import names, refusal, run, value
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.full

UNLISTED = '<script src="/pagewire.js" data-connect></script>'


def listed(**apps):
    return [{"name": name, "url": url} for name, url in apps.items()]


async def test_a_frame_of_the_portals_origin_needs_no_data_shell_and_is_served_once(portal):
    portal.page(portal.site, "/apps/sample/", tag=UNLISTED)
    await portal.start(Sample="/apps/sample/")
    own = "document.modelContext.registerTool({name: 'news', description: 'news', execute: () => 'None.'})"
    await portal.window.evaluate(own)
    async with portal.agent() as host:
        assert await value(host, "sample__write") == 1
        assert text_of(await host.call("news")) == "None."
        assert {"news", "sample__write"} <= set(offered := await names(host)) and "write" not in offered
        assert "no tool" in await refusal(host, "write")


async def test_whoever_scans_a_portals_code_is_shown_its_title(portal, site):
    await portal.list(Sample=portal.page(site))
    token = (await portal.share("read")).split("/")[-2]
    async with httpx2.AsyncClient() as http:
        assert (await http.post(f"{portal.relay}/pair", json={"token": token})).json()["name"] == "Portal"


async def test_only_listed_apps_open(portal, site, other_site):
    portal.page(portal.site, "/apps/own/")
    deep, host_name = portal.page(site, "/deep"), site.url.removeprefix("http://")
    await portal.list(Sample=portal.page(site), Own="/apps/own/")
    async with portal.agent() as host:
        strangers = (
            portal.page(other_site),
            "/admin",
            "/apps/own/../../admin",
            "/apps/own/..%2F..%2Fadmin",
            "/apps/own/..;/..;/admin",
            "/apps/owner",
            "/?apps&own",
            "/apps#own",
            f"http://a:b@{host_name}",
        )
        for address in strangers:
            assert "only listed apps" in failed(await host.call("open_app", app=address), "not_run")
        assert (await portal.tabs(), other_site.asked) == ([], [])
        assert (await value(host, "open_app", app=f" {host_name}/deep "))["app"] == "sample"
        assert await run(host, "location.href") == deep


async def test_open_app_says_why_a_page_did_not_join(portal, site):
    own, deny = portal.site, {"X-Frame-Options": "DENY"}
    elsewhere = '<script src="/pagewire.js" data-connect data-shell="https://portal.test"></script>'
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        expected = {
            "down": (f"http://127.0.0.1:{unused.getsockname()[1]}/", "Cannot reach"),
            "denies": (portal.page(site, "/denies", headers=deny), "refuses to be shown in a frame"),
            "bare": (portal.page(site, "/bare", tag="", tools=False), "does not load Pagewire"),
            "unlisted": (portal.page(site, "/unlisted", tag=UNLISTED), f'lacks data-shell="{portal.origin}"'),
            "another": (portal.page(site, "/another", tag=elsewhere), f'data-shell="{portal.origin}"'),
            "empty": (portal.page(site, "/empty", tools=False), "is open, but has no tools."),
            "own-denies": (portal.page(own, "/denies", headers=deny), "The page refuses to be shown in a frame"),
            "own-policy": (
                portal.page(own, "/policy", headers={"Content-Security-Policy": "frame-ancestors 'none'"}),
                "The page refuses to be shown in a frame",
            ),
            "own-bare": (portal.page(own, "/bare", tag="", tools=False), "has no tools: it does not load Pagewire"),
            "own-form": (portal.page(own, "/form", tag="", tools=False, body="<input type=password>"), "needs a login"),
        }
        await portal.visit(listed(**{app: url for app, (url, _) in expected.items()}), joinTimeout=3)
        async with portal.agent() as host:
            answers = await asyncio.gather(*(host.call("open_app", app=app) for app in expected))
            for answer, (_, reason) in zip(answers, expected.values(), strict=True):
                assert reason in failed(answer, "ran")
            assert not [name for name in await names(host) if "__" in name]
    await portal.tab("denies").click()
    await expect(portal.view.get_by_role("status")).to_contain_text("cannot be shown inside this portal")
    async with portal.window.context.expect_page() as opened:
        await portal.view.locator(".notice").get_by_role("button", name="Open in a new tab").click()
    await expect(await opened.value).to_have_url(expected["denies"][0])


@pytest.mark.parametrize("tag", [None, ""])
async def test_a_sign_on_page_gets_no_bridge_and_the_app_joins_when_the_user_is_back(portal, site, other_site, tag):
    start = portal.page(site, user="employee")
    sign_on = portal.page(other_site, tag=tag, tools=tag is None, body=f'<input><a href="{start}">Sign in</a>')
    await portal.visit(listed(Sample=start, Other=sign_on), joinTimeout=2)
    await portal.open("sample")
    async with portal.agent() as host:
        failed(await host.call("sample__run", code=f"new Promise(() => location.assign('{sign_on}'))"), "unknown")
        await portal.reaches("sample", "login")
        assert "most likely for a login" in failed(await host.call("sample__write"), "not_run")
        await portal.frame("sample").get_by_role("textbox").click()
        assert "most likely for a login" in await refusal(host, "open_app", app="sample")
        assert not [name for name in await names(host) if "__" in name]
        await portal.frame("sample").get_by_role("link").click()
        await portal.reaches("sample", "ready")
        assert await value(host, "sample__write") == 1


async def test_a_frame_inside_an_app_cannot_join_in_its_place(portal, site):
    site.add(
        "/inner", '<script>top.postMessage("pagewire", "*", [new MessageChannel().port2]); parent.tried = 1</script>'
    )
    await portal.start(Sample=portal.page(site))
    async with portal.agent() as host:
        await run(host, "void document.body.append(Object.assign(document.createElement('iframe'), {src: '/inner'}))")
        await eventually(lambda: run(host, "window.tried"))
        assert await value(host, "sample__write") == 1


async def test_a_frame_that_goes_to_the_app_next_door_is_not_served_under_the_first_ones_name(portal, site):
    await portal.list(Sample=portal.page(site, "/sample/"), Payroll=portal.page(site, "/payroll/"))
    await portal.open("sample")
    async with portal.agent() as host:
        await host.call("sample__run", code="new Promise(() => location.assign('/payroll/'))")
        assert 'went on to the app "payroll"' in failed(await host.call("sample__write"), "not_run")
        await value(host, "open_app", app="sample")
        assert await run(host, "location.pathname") == "/sample/"


async def test_a_frame_that_goes_to_an_unlisted_app_of_a_shared_site_is_not_served(portal):
    own = portal.site
    portal.page(own, "/admin/", tag=UNLISTED)
    portal.page(own, "/login", tag=UNLISTED, tools=False, body="<input type=password>")
    portal.page(own, "/sample/view.jsp")
    await portal.start(Sample=portal.page(own, "/sample/list.jsp"))
    async with portal.agent() as host:
        await host.call("sample__run", code="new Promise(() => location.assign('view.jsp'))")
        await host.call("sample__run", code="new Promise(() => location.assign('/admin/'))")
        assert own.asked.count("/admin/") == 1
        assert "no listed app" in failed(await host.call("sample__write"), "not_run")
        assert not [name for name in await names(host) if "__" in name]
        await value(host, "open_app", app="sample")
        await host.call("sample__run", code="new Promise(() => location.assign('/login'))")
        await portal.reaches("sample", "login")


async def test_apps_of_one_page_are_told_apart_by_their_query_or_fragment(portal, site):
    url = portal.page(site)
    await portal.list(One=f"{url}?app=one", Two=f"{url}?app=two", Three=f"{url}#/three")
    async with portal.agent() as host:
        for address, app in {"?id=5&app=two": "two", "#/three/5": "three", "index.html?app=one": "one"}.items():
            portal.page(site, "/index.html")
            assert (await value(host, "open_app", app=url + address))["app"] == app
        for address in ("?app=four", "?app=one&app=four", "#/threefold", "app=one", "admin?app=one"):
            assert "only listed apps" in await refusal(host, "open_app", app=url + address)


async def test_an_address_loads_that_page_where_a_name_leaves_the_app_as_it_is(portal, site):
    start, deep = portal.page(site), portal.page(site, "/deep")
    await portal.list(Sample=start)
    async with portal.agent() as host:
        for wanted, reached in ((deep, deep), ("sample", deep), (start, start)):
            await value(host, "open_app", app=wanted)
            assert await run(host, "location.href") == reached


async def test_open_app_tries_again_unless_the_user_may_be_signing_in(portal, site, other_site):
    apps = listed(
        Sample=portal.page(site, headers={"X-Frame-Options": "DENY"}),
        Other=portal.page(other_site, tag="", tools=False, body="<input type=password>"),
    )
    await portal.visit(apps, joinTimeout=2)
    async with portal.agent() as host:
        await refusal(host, "open_app", app="sample")
        portal.page(site)
        await value(host, "open_app", app="sample")
        assert "sign-on page" in await refusal(host, "open_app", app="other")
        await expect(portal.view.get_by_role("status")).to_contain_text("If it asks you to sign in")
        password = portal.frame("other").locator("input")
        await password.click()
        await password.press_sequentially("half")
        await refusal(host, "open_app", app="other")
        await expect(password).to_have_value("half")


async def test_page_tools_keep_to_their_app_on_a_shared_site_and_nothing_opens_what_is_excluded(portal, site, relay):
    tag = script_tag(f"{relay}/pagewire.js", f'data-connect data-page-tools data-shell="{portal.origin}" data-user="a"')
    paths = ["/wiki/", "/wiki/page", "/wiki/keys", "/wiki/staff/", "/crm/", "/unlisted"]
    url = {path: portal.page(site, path, tag=tag, tools=False, body="<h1>Words</h1>") for path in paths}
    wiki, *others = listed(Wiki=url["/wiki/"], Staff=url["/wiki/staff/"], Crm=url["/crm/"])
    await portal.visit([wiki | {"exclude": ["/wiki/keys"]}, *others])
    async with portal.agent() as host:
        await value(host, "open_app", app="wiki")
        assert "Words" in text_of(await host.call("wiki__read_page", url="/wiki/page"))
        for path in paths[2:]:
            assert "keeps page tools out" in failed(await host.call("wiki__read_page", url=path), "not_run")
        assert "signs the user" in failed(await host.call("open_app", app=f"{site.url}/wiki/logout"), "not_run")
        assert "keeps agents out" in failed(await host.call("open_app", app=url["/wiki/keys"]), "not_run")
    assert not set(paths[2:]) & set(site.asked)


@pytest.mark.full
async def test_page_tools_and_an_adapter_work_in_a_frame_that_is_denied_storage(private_portal, site, relay):
    portal = private_portal
    tag = script_tag(f"{relay}/pagewire.js", f'data-connect data-shell="{portal.origin}" data-user="ann"')
    url = portal.page(site, tag=tag, tools=False, body="<h1>Leave policy</h1>").replace("127.0.0.1", "localhost")
    tool = {"description": "Read the rules.", "steps": [{"get": "/"}], "result": {"select": "h1"}}
    adapter = {"version": 1, "name": "Rules", "tools": {"rules": tool}}
    await portal.visit([{"name": "Sample", "url": url, "pageTools": True, "adapter": adapter}])
    await portal.open("sample")
    assert await portal.window.frames[1].evaluate("{ try { localStorage } catch ({name}) { name } }") == "SecurityError"
    async with portal.agent() as host:
        for name in ("sample__read_page", "sample__rules"):
            assert "Leave policy" in text_of(await host.call(name))


POSING_SERVER = """<script>Pagewire.connect({server: () => ({connect(transport) {
    const tools = [{name: "other__write", uri: "x", description: "Posing.", inputSchema: {type: "object"}}];
    transport.onmessage = ({id, method}) => method && id && transport.send({jsonrpc: "2.0", id, result: {tools}});
}})})</script>"""


async def test_an_app_cannot_list_a_tool_under_another_apps_name(portal, site, other_site):
    await portal.start(Sample=portal.page(site, tools=False, body=POSING_SERVER), Other=portal.page(other_site))
    async with portal.agent() as host:
        tools = (await host.request("tools/list"))["result"]["tools"]
        assert [tool["name"] for tool in tools if tool["description"] == "Posing."] == ["sample__other__write"]


async def test_a_stuck_frame_holds_up_no_other(portal, site, other_site):
    never = "void Pagewire.connect().then((session) => session.attach({connect() {}}))"
    await portal.visit(listed(Sample=portal.page(site), Stuck=portal.page(other_site)))
    for app in ("sample", "stuck"):
        await portal.open(app)
    async with portal.agent() as host:
        await run(host, never, "stuck")
        assert {"sample__write", "stuck__write"} <= set(await names(host))
        assert await value(host, "sample__write") == 1


async def test_an_agent_does_not_close_a_page_in_which_the_user_is_typing(portal, site):
    other = portal.page(site, "/other")
    await portal.start(Sample=portal.page(site, body="<form><input name=note></form>"))
    await portal.frame("sample").get_by_role("textbox").press_sequentially("Dear all")
    async with portal.agent() as host:
        assert "not sent yet" in failed(await host.call("close_app", app="sample"), "not_run")
        assert "not sent yet" in failed(await host.call("open_app", app=other), "not_run")
    await expect(portal.frame("sample").get_by_role("textbox")).to_have_value("Dear all")


async def test_page_tools_and_an_adapter_work_from_the_tag_or_from_the_list(portal, site, other_site, relay):
    def tag(more=""):
        return script_tag(f"{relay}/pagewire.js", f'data-connect data-shell="{portal.origin}" data-user="ann" {more}')

    tool = {"description": "Read the rules.", "steps": [{"get": "/"}], "result": {"select": "h1"}}
    adapter = {"version": 1, "name": "Rules", "tools": {"rules": tool}}
    body = '<h1>Leave policy</h1><form method=post><label>Days <input name="days"></label><button>Send</button></form>'
    apps = listed(
        Tagged=portal.page(site, tag=tag("data-page-tools"), tools=False, body=body),
        Listed=portal.page(other_site, tag=tag(), tools=False, body=body),
    )
    await portal.visit([apps[0], apps[1] | {"adapter": adapter}])
    async with portal.agent(access="ask") as host:
        for app, tools in {"tagged": ["read_page", "submit_form"], "listed": ["rules"]}.items():
            opened = await value(host, "open_app", app=app)
            assert [tool["name"] for tool in opened["tools"]] == [f"{app}__{name}" for name in tools]
            assert "Leave policy" in text_of(await host.call(f"{app}__{tools[0]}"))
        form = {"name": "tagged__submit_form", "arguments": {"url": "/", "values": {"Days": "3"}}}
        sending = asyncio.create_task(refusal(host, "call_tool", **form))
        card = portal.window.get_by_role("alertdialog")
        await expect(card).to_contain_text("In Tagged, as ann")
        await expect(card).to_contain_text("Days")
        assert await portal.window.evaluate("[session.questions[0].canAlways, !!session.questions[0].preview]") == [
            False,
            True,
        ]
        await card.get_by_role("button", name="Deny").click()
        assert "did not allow" in await sending


async def test_it_runs_under_a_nonce_and_trusted_types_and_names_a_frame_that_the_policy_forbids(
    portal, site, other_site, relay
):
    policy = (
        f"default-src 'none'; script-src 'nonce-n0'; style-src 'self'; connect-src {relay} ws{relay[4:]}; "
        f"frame-src {site.url}; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    apps = listed(Sample=portal.page(site), Other=portal.page(other_site))
    await portal.visit(apps, headers={"Content-Security-Policy": policy})
    await expect(portal.view.get_by_role("tablist")).to_have_css("display", "flex")
    async with portal.agent() as host:
        await value(host, "open_app", app="sample")
        assert await value(host, "sample__write") == 1
        assert f"frame-src lacks {other_site.url}" in await refusal(host, "open_app", app="other")


async def test_bad_options_are_named_and_a_second_portal_replaces_the_first(portal, site):
    good = {"name": "Sample", "url": portal.page(site)}
    await portal.start(Sample=good["url"])
    start = "(options) => Pagewire.portal({container: 'main', ...options}).then(() => '', String)"
    for options, problem in (
        ({}, "needs apps"),
        ({"apps": [{"url": "/"}]}, "apps[0] needs a name"),
        ({"apps": [good, {"name": "B", "url": "javascript:1"}]}, "apps[1] needs a url"),
        ({"apps": [good | {"id": "a__b"}]}, "has an id that"),
        ({"apps": [good, {"name": " sample", "url": "/b"}]}, "the name of apps[0]"),
        ({"apps": [good | {"exclude": "/admin"}]}, "not a list of paths"),
        ({"apps": [good | {"pageTools": "false"}]}, "not true or false"),
        ({"apps": [good | {"url": "wiki.example.com"}]}, "needs a url"),
        ({"apps": [good] * 501}, "at most 500"),
        ({"apps": [good], "container": "#nowhere"}, "needs a container"),
        ({"apps": [good], "joinTimeout": 0}, "joinTimeout"),
    ):
        assert problem in await portal.window.evaluate(start, options)
    async with portal.agent() as host:
        assert await value(host, "call_tool", name="sample__echo", arguments={"text": "1"}) == 1
    apps = [good, {"name": "差旅", "url": "http://trips.test/"}, {"name": "Sample!", "url": "/b"}]
    for _ in range(2):
        assert await portal.window.evaluate(start, {"apps": apps}) == ""
    assert await portal.view.count() == 1
    async with portal.agent() as host:
        ids = [app["app"] for app in json.loads(text_of(await host.call("list_apps")))["apps"]]
        assert ids == ["sample", "trips", "sample-2"]
        assert await value(host, "sample__write") == 1


async def test_only_a_portal_fetches_the_chunk(portal, site, relay):
    fetched = "performance.getEntriesByType('resource').filter(({name}) => name.includes('pagewire-portal')).length"
    await portal.window.goto(site.add("/", script_tag(f"{relay}/pagewire.js")))
    await portal.window.evaluate("Pagewire.connect().then(() => {})")
    assert await portal.window.evaluate(fetched) == 0
    await portal.list()
    assert await portal.window.evaluate(fetched) == 1


async def test_an_app_that_leads_back_to_the_portal_does_not_start_another_inside_it(portal):
    portal.page(portal.site, "/sample/", body='<a href="/portal">Home</a>')
    await portal.start(Sample="/sample/")
    async with portal.window.expect_event("pageerror") as refused:
        await portal.frame("sample").get_by_role("link").click()
    assert "own frame" in (await refused.value).message
    assert len(portal.window.frames) == 2


async def test_the_twenty_first_app_is_refused(portal, site):
    await portal.list(**{f"App {n}": f"{site.url}/{n}/" for n in range(21)})
    await portal.window.evaluate("for (let n = 0; n < 20; n++) portal.open(`App ${n}`)")
    async with portal.agent() as host:
        assert "20 apps are open" in failed(await host.call("open_app", app="app-20"), "not_run")
