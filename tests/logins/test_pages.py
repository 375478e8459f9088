"""What is read as the account in other apps' layouts, and what is no change of login."""

import asyncio

import pytest

from mobile_shell.model.adapter import Adapter
from tests.forms.server import Reply, redirect, serve_app
from tests.shell.rig import agent, open_app, page, question, reaches, refusal, run, value
from tests.support.bundle import bundle
from tests.support.host import eventually, text_of

pytestmark = pytest.mark.full
everywhere = pytest.mark.parametrize("place", ["tag", "phone"], indirect=True)

OUT = '<a href="/logout?token=TOKEN">Sign out</a>'
# NAME is the person, ID their number, and COUNT and TOKEN change with each page.
MENUS = {
    "greeting": f"<div>Good morning, NAME! | COUNT new messages | {OUT}</div>",
    "german": '<div>Angemeldet als <b>NAME</b> <a href="/x/TOKEN">Abmelden</a></div>',
    "french": f"<div>Connecté en tant que <strong>NAME</strong> {OUT}</div>",
    "chinese": '<div>欢迎您，NAME <a href="/msg">消息(COUNT)</a> <a href="/exit">退出</a></div>',
    "apart": f'<div><ul><li>My account<li>{OUT}</ul><div>Logged in as <a href="/users/ID">NAME</a></div>',
    "toggle": f'<ul><li><a class="dropdown-toggle">NAME <span class="badge">COUNT</span></a><ul><li>{OUT}</ul></ul>',
    "avatar": f'<div><img class="avatar" alt="NAME\'s avatar"><p>You have <b>COUNT</b> tasks</p>{OUT}</div>',
    "class": f'<nav><span class="user-name">NAME</span><time>COUNT</time>{OUT}</nav>',
    "own page": f'<ul><li><a href="/user/NAME">NAME</a><li><a href="/user/settings">Settings</a><li>{OUT}</ul>',
    "id": f'<ul><li><strong>NAME</strong><li><a href="/user/show/ID">My profile</a><li>{OUT}</ul>',
    "in the control": '<a href="ucp.php?mode=logout&sid=TOKEN">Logout [ NAME ]</a>',
    "bare": f"<div>NAME | {OUT}</div>",
    "meta": '<meta name="user-login" content="NAME">',
    "posed": f"<main><p>Hello, eve {OUT}</p></main><footer>Signed in as NAME {OUT}</footer>",
}
READ = """(pages) => pages.map((html) => shown.shownOn(new DOMParser().parseFromString(html, "text/html")))"""


def filled(html, name="ann", count=1):
    parts = {"NAME": name, "ID": str(len(name) + ord(name[0])), "COUNT": str(count), "TOKEN": f"t{count}x"}
    for mark, text in parts.items():
        html = html.replace(mark, text)
    return html


def show(site, name, path="/", menu=MENUS["greeting"], count=1, headers=None):
    return site.add(path, filled(f"<!doctype html><body>{menu}<main>The pay of NAME</main>", name, count), headers)


async def test_the_person_is_read_from_many_layouts(context):
    tab = await context.new_page()
    await tab.add_script_tag(content=bundle("page_script/src/adapters/login/shown.ts", "--global-name=shown"))
    found = {}
    for layout, html in MENUS.items():
        ann, later, bob = await tab.evaluate(READ, [filled(html), filled(html, count=22), filled(html, "bob")])
        found[layout] = (ann["name"], bob["name"], ann["marks"] == later["marks"], ann["marks"] == bob["marks"])
    assert found == dict.fromkeys(MENUS, ("ann", "bob", True, False))
    nameless = [f'<ul><li><a class="dropdown-toggle">My account</a><li><b>Settings</b><li>{OUT}</ul>', "<p>Hello, ann"]
    assert [each and each["name"] for each in await tab.evaluate(READ, nameless)] == ["", None]


@everywhere
async def test_tokens_counters_and_other_layouts_are_no_change(place, site):
    other = f'<nav><span class="user-name">Lee, A.</span>{OUT}</nav>'
    async with place.shared(show(site, "ann")):
        for count in range(2, 5):
            rotated = {"Set-Cookie": f"session_token=t{count}; Path=/"}
            show(site, "ann", count=count, headers=rotated)
            await place.read(show(site, "ann", "/list", count=count, headers=rotated))
        for url in (show(site, "ann", "/other", other), show(site, "ann", "/print", ""), site.add("/a.json", "{}")):
            await place.read(url)
        await place.go(site.url + "/other")
        assert "The pay of ann" in await place.read()
        assert (await place.acts_as(), await place.offer()) == ("ann", [])


@everywhere
@pytest.mark.parametrize("path", ["/print", "/pay.json", None])
async def test_an_answer_that_names_nobody_is_withheld_until_the_app_is_asked(place, site, path):
    async with place.shared(show(site, "ann")):
        show(site, "bob")
        url = {"url": show(site, "bob", path, "")} if path else {}
        assert "bob" not in await place.refused("read_page", **url)
        assert await eventually(place.offer) == ["bob"]


@everywhere
async def test_a_rule_that_stops_matching_is_doubt(place, site):
    rule = {"step": {"get": "/"}, "read": {"select": "#who"}}
    adapter, named = (
        {"version": 1, "name": "Sample", "user": rule, "tools": {}},
        f'<p>Hi, <b id="who">NAME</b>{OUT}</p>',
    )
    async with place.shared(show(site, "ann", menu=named), adapter):
        await place.read("/")
        show(site, "ann", menu="")
        assert "no longer tell who" in await place.refused("read_page", url="/")
        show(site, "ann")
        assert "login" in await place.refused("read_page", url="/")
        assert await eventually(place.offer) == ["ann"]


@pytest.mark.parametrize("place", ["qt", "extension"], indirect=True)
async def test_an_app_that_names_nobody_is_held_by_the_cookies_that_no_script_sees(place, site):
    class Rotating:
        def __str__(self):
            return f"balancer={len(site.asked)}; HttpOnly"

    def session(value):
        return [{"name": f"id{site.server_port}", "value": value, "httpOnly": True}]

    site.add("/pay", "The pay", {"Set-Cookie": Rotating()})
    await place.set_cookies(session("first"))
    async with place.shared(show(site, "ann", menu="")):
        for _ in range(3):
            await place.read("/pay")
        await place.set_cookies(session("second"))
        assert "suspended" in await place.refused("read_page", url="/pay")
        assert await eventually(place.offer) == [""]
        await place.go_on()
        await place.read("/pay")


async def test_a_rule_for_the_screen_is_read_from_a_fresh_page(phone, site):
    adapter = {"version": 1, "name": "Sample", "user": {"read": {"select": "#who"}}, "tools": {}}
    async with phone.shared(show(site, "ann", menu='<i id="who">NAME</i>'), adapter):
        show(site, "bob", menu='<i id="who">NAME</i>')
        await phone.refused("read_page", url=site.add("/a.json", "{}"))
        assert await eventually(phone.offer) == ["bob"]


async def test_the_badge_says_as_whom_the_share_goes_on(tag, site):
    async with tag.shared(show(site, "ann")):
        show(site, "bob")
        await tag.go(site.url)
        await tag.refused("read_page", url="/")
        await tag.page.get_by_role("button", name="Keep sharing?").click()
        await tag.page.get_by_role("button", name="Continue as bob").click()
        assert "bob" in await tag.read("/")


async def test_a_tabs_share_is_suspended_and_keeps_its_address(phone, site):
    async with phone.shared(show(site, "ann"), alone=True):
        show(site, "bob")
        await phone.refused("read_page", url="/")
        [shown] = await eventually(lambda: phone.shell.grants.coverage(phone.share).suspended)
        assert "suspended" in await phone.refused("read_page", url="/")

        # The user agrees to bob, whom they were shown, and by then it is cat.
        show(site, "cat")
        await phone.go(site.url)
        phone.shell.grants.allow(phone.share, shown.app, shown.users)
        assert await phone.offer() == ["cat"]
        await phone.go_on()
        assert "cat" in await phone.read("/")


async def test_another_tab_of_the_app_tells_at_once_and_ends_a_waiting_approval(phone, site):
    site.add("/form", filled(MENUS["greeting"]) + '<main><form method="post"><input name="a"><button>Save</button>')
    async with phone.shared(show(site, "ann"), access="ask"):
        waiting = asyncio.create_task(phone.refused("submit_form", url="/form", values={"a": "1"}))
        assert (await question(phone.shell)).user == "ann"
        show(site, "bob")
        await reaches(phone.shell.tabs.open(phone.app, new=True), "ready")
        assert "login" in await waiting
        await phone.go_on()
        assert "bob" in await phone.read("/")


async def test_the_pages_own_tools_are_held_to_the_account_too(phone, site):
    def signed_in(name):
        return page(site, phone.shell, body=filled(MENUS["greeting"], name))

    async with phone.shared(signed_in("ann")):
        assert not (await phone.call("write")).get("isError")
        signed_in("bob")
        assert "suspended" in await phone.refused("write")


async def test_a_sign_in_elsewhere_suspends_an_app_that_never_says_who(phone, site, context, relay):
    shell = phone.shell
    await open_app(shell, page(site, shell))
    tag = f'<script src="/pagewire.js" data-connect data-relay="{relay}"></script>'
    async with agent(shell) as host, await context.new_page() as ordinary:
        await ordinary.goto(site.add("/switch", f"{tag}<button>Sign in as bob</button>"))
        await run(host, "(document.cookie = 'csrftoken=2')")
        assert await value(host, "sample__write") == 1
        for sign in (ordinary.click("button"), ordinary.evaluate("document.cookie = 'session=bob'")):
            await sign
            await eventually(lambda: shell.grants.coverage(host.share).dropped)
            await refusal(host, "sample__write")
            shell.grants.allow(host.share, shell.tabs[0].app)
        assert await value(host, "sample__write") == 2


@everywhere
@pytest.mark.parametrize(("start", "asked"), [("/", "/list"), ("/", "/other"), ("/list", "/a.json")])
async def test_a_switch_is_seen_where_only_inner_pages_name_the_person(place, site, start, asked):
    site.add("/", "<h1>Welcome</h1>"), site.add("/a.json", "{}"), show(site, "ann", "/list")
    async with place.shared(site.url + start):
        if start == "/":
            await place.read("/list")
        await place.read(show(site, "Lee, A.", "/print", f'<nav><i class="user-name">NAME</i>{OUT}</nav>'))
        show(site, "bob", "/list"), show(site, "bob", "/other")
        assert "suspended" in await place.refused("read_page", url=asked)
        await eventually(place.offer)
        await place.go_on()
        assert "bob" in await place.read("/other")


@everywhere
async def test_an_app_that_is_away_for_a_moment_suspends_nothing(place, site):
    async with place.shared(show(site, "ann")):
        site.files.clear()
        assert "404" in await place.refused("read_page", url="/")
        show(site, "ann")
        await place.read("/")
        assert not await place.offer()


async def test_changing_an_apps_tools_suspends_nothing_and_hides_no_switch(phone, site):
    shell, rule = phone.shell, {"step": {"get": "/"}, "read": {"select": "b"}}
    tools, menu = shell.catalogue.tools, MENUS["german"]

    async def off_and_on(name):
        tools.set_page_tools(phone.app, False)
        await reaches(phone.tab, "no_tools")
        show(site, name, menu=menu)
        tools.set_page_tools(phone.app, True)
        await reaches(phone.tab, "ready")

    async with phone.shared(show(site, "ann", menu=menu)):
        await off_and_on("ann")
        await phone.read("/")
        tools.put(phone.app, "rule", Adapter.of({"version": 1, "name": "Sample", "user": rule, "tools": {}}))
        await eventually(lambda: phone.tab.document.account.source == "rule" and phone.tab.serves)
        await phone.read("/")
        tools.remove(phone.app, "rule")
        await off_and_on("bob")
        assert await phone.offer() == ["bob"]


async def test_the_user_and_the_agent_are_told_of_a_lapsed_login(phone, site):
    def lapsed():
        return phone.shell.grants.coverage(phone.share).shared[0].identities[0].lapsed

    async with phone.shared(show(site, "ann")):
        site.add("/", '<form method="post"><input name="u"><input type="password"><button>Sign in</button></form>')
        assert "sign in" in await phone.refused("read_page", url="/")
        await eventually(lapsed)
        assert "Nobody" in text_of(await phone.host.call("list_apps"))
        assert "Nobody" in text_of(await phone.host.call("open_app", app=phone.app.id))
        show(site, "ann")
        assert "Nobody" not in text_of(await phone.host.call("open_app", app=phone.app.id))
        assert not lapsed()


async def test_a_hidden_cookie_that_the_calls_own_write_replaces_is_no_sign_in(qt, relay):
    with serve_app(relay) as app:
        app.tag, name = "", f"id{app.url.rpartition(':')[2]}"
        app.routes["GET /"] = '<form method="post"><input name="a"><button>Save</button></form>'
        await qt.set_cookies([{"name": name, "value": "first", "httpOnly": True}])
        async with qt.shared(app.url):
            for text in "12":
                cookie = {"Set-Cookie": f"{name}={text}; Path=/; HttpOnly"}
                app.routes["POST /"] = Reply("<p role=status>Saved.", headers=cookie)
                assert not (result := await qt.call("submit_form", url="/", values={"a": text})).get("isError"), result
                await qt.read("/")


async def test_a_page_that_asks_for_a_password_names_nobody(phone, relay):
    with serve_app(relay) as app:
        app.tag, app.routes["GET /"] = "", filled(MENUS["toggle"], "flat")
        async with phone.shared(app.url):
            password = '<main><form method="post"><input name="u"><input type="password"><button>Go</button></form>'
            app.routes["GET /"] = redirect("/authenticate")
            app.routes["GET /authenticate"] = filled(MENUS["toggle"], "projects") + password
            assert "sign in" in await phone.refused("read_page", url="/")
            assert not await phone.offer()
