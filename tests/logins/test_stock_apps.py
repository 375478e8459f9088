"""Signing in to a stock app as someone else, where no script sees it, suspends the share."""

import json
from pathlib import Path

import pytest

import pagewire.adapters
from tests.logins.places import ShellTab
from tests.shell.conftest import native_shell
from tests.shell.rig import reaches
from tests.support.host import eventually, plain_host, text_of

pytestmark = [pytest.mark.full, pytest.mark.timeout(300)]

# A page to read, a form that changes one text, and who the database says has written that text.
TASKS = {
    "django": (
        "/admin/auth/group/",
        lambda text: {"url": "/admin/auth/group/add/", "values": {"name": text}, "button": "Save"},
        "select username from django_admin_log join auth_user on auth_user.id = user_id where object_repr = ?",
    ),
    "gitea": (
        "/ann/handbook/issues",
        lambda text: {"url": "/ann/handbook/issues/new", "values": {"title": text}},
        "select user.name from issue join user on user.id = poster_id where issue.name = ?",
    ),
    "roundup": (
        "/issue",
        lambda text: {"url": "/keyword?@template=item", "values": {"name": text}},
        "select _user._username from _keyword join _user on _user.id = _keyword._creator where _name = ?",
    ),
}
ADAPTERS = {
    "django": (
        "django-admin",
        "create_record",
        lambda text: {"app": "auth", "model": "group", "values": {"name": text}},
    ),
    "gitea": ("gitea", "create_issue", lambda text: {"owner": "ann", "repo": "handbook", "title": text}),
    "roundup": ("roundup", "create_issue", lambda text: {"title": text, "priority": "bug"}),
}
ISSUE_AUTHORS = "select _user._username from _issue join _user on _user.id = _issue._creator where _title = ?"
_logins = {}


def shipped(name):
    return json.loads((Path(pagewire.adapters.__file__).with_name("shipped") / f"{name}.json").read_bytes())


async def login(browser, app, person, anew=False):
    """The cookies of a sign-in."""
    if anew or (app.origin, person) not in _logins:
        async with await browser.new_context() as context:
            await app.sign_in(await context.new_page(), person)
            _logins[app.origin, person] = await context.cookies()
    return _logins[app.origin, person]


@pytest.mark.parametrize("place", ["tag", "phone", "qt", "extension"], indirect=True)
async def test_a_switch_stops_a_write_and_a_read(place, stock_app, browser, request):
    app, (listing, form, authors) = stock_app, TASKS[stock_app.name]
    first, second, third = (f"{request.node.callspec.id} {number}" for number in range(3))
    await place.set_cookies(await login(browser, app, "ann"))
    async with place.shared(app.home):
        assert await place.acts_as() == "ann"
        asked = len(app.requests)
        await place.read(listing)
        assert [target for _, target in app.requests[asked:] if target in (listing, app.home_path)] == [listing]
        assert not (result := await place.call("submit_form", **form(first))).get("isError"), result
        assert app.rows(authors, first) == [("ann",)]

        await place.set_cookies(await login(browser, app, "bob"))
        before = app.snapshot()
        assert "suspended" in await place.refused("submit_form", **form(second))
        assert await eventually(place.offer) == ["bob"]
        await place.refused("read_page", url=listing)
        assert app.changes(before) == {}

        await place.go_on()
        assert await place.acts_as() == "bob"
        assert "loaded while someone else" in await place.refused("read_page")
        assert not (result := await place.call("submit_form", **form(third))).get("isError"), result
        assert app.rows(authors, third) == [("bob",)]

        await place.set_cookies(await login(browser, app, "ann"))
        assert "suspended" in await place.refused("read_page", url=listing)
        assert await eventually(place.offer) == ["ann"]


@pytest.mark.parametrize("place", ["tag", "phone"], indirect=True)
async def test_the_same_person_signs_in_again_and_the_share_goes_on(place, stock_app, browser):
    app, listing = stock_app, TASKS[stock_app.name][0]
    await place.set_cookies(await login(browser, app, "ann"))
    async with place.shared(app.home):
        for reloads in (False, True):
            with app.lapsed():
                if reloads:
                    await place.go(app.home)
                result = await place.call("read_page", url=listing)
                assert result.get("isError") and "sign in" in text_of(result), result
            await place.set_cookies(await login(browser, app, "ann", anew=not reloads))
            await place.read(listing)
            assert not await place.offer()


@pytest.mark.parametrize("place", ["tag", "phone", "qt", "extension"], indirect=True)
async def test_an_adapters_rule_sees_a_switch(place, stock_app, browser, request):
    app, (name, tool, arguments) = stock_app, ADAPTERS[stock_app.name]
    authors = ISSUE_AUTHORS if app.name == "roundup" else TASKS[app.name][2]
    first, second = (f"rule {request.node.callspec.id} {number}" for number in range(2))
    await place.set_cookies(await login(browser, app, "ann"))
    async with place.shared(app.home, shipped(name)):
        assert await place.acts_as() == "ann"
        asked = len(app.requests)
        assert not (result := await place.call(tool, **arguments(first))).get("isError"), result
        assert ("GET", app.home_path) not in app.requests[asked:]

        await place.set_cookies(await login(browser, app, "bob"))
        before = app.snapshot()
        assert "suspended" in await place.refused(tool, **arguments(second))
        assert await eventually(place.offer) == ["bob"]
        assert app.changes(before) == {}
        await place.go_on()
        assert not (result := await place.call(tool, **arguments(second))).get("isError"), result
        assert app.rows(authors, first) + app.rows(authors, second) == [("ann",), ("bob",)]


@pytest.mark.parametrize(("place", "rule"), [("tag", True), ("phone", True), ("extension", False)], indirect=["place"])
async def test_a_single_page_app_is_held_by_its_rule_or_by_the_browsers_cookies(place, rule, spa_app, browser):
    adapter = {key: value for key, value in shipped("piccolo-admin").items() if rule or key != "user"}
    edit = {"table": "company", "id": "1", "values": {"name": "Taken over"}}
    await place.set_cookies(await login(browser, spa_app, "ann"))
    async with place.shared(spa_app.home, adapter):
        for tool, arguments, person in (("edit_row", edit, "bob"), ("list_tables", {}, "ann")):
            assert not (result := await place.call("list_tables")).get("isError"), result
            await place.set_cookies(await login(browser, spa_app, person))
            before = spa_app.snapshot()
            assert "suspended" in await place.refused(tool, **arguments)
            assert await eventually(place.offer) == [person if rule else ""]
            assert spa_app.changes(before) == {}
            await place.go_on()


async def test_a_switch_while_the_shell_was_not_running(django_app, browser, context, relay, tmp_path):
    app, listing = django_app, TASKS["django"][0]
    await context.add_cookies(await login(browser, app, "ann"))
    async with native_shell(context, tmp_path, relay=relay) as shell, ShellTab(shell).shared(app.home) as place:
        url = place.share.url
    for person, offered in (("ann", []), ("bob", ["bob"])):
        await context.add_cookies(await login(browser, app, person))
        async with native_shell(context, tmp_path, relay=relay) as shell, plain_host(url) as place.host:
            place.shell, [place.share] = shell, shell.grants.shares
            await eventually(lambda: shell.session.state == "connected")
            result = await place.call("read_page", url=listing)
            assert (bool(result.get("isError")), await place.offer()) == (bool(offered), offered), result


@pytest.mark.parametrize("adapter", [None, "django-admin"])
async def test_a_call_that_changes_the_users_own_name_is_no_switch(phone, django_app, browser, adapter):
    app, listing = django_app, TASKS["django"][0]
    await phone.set_cookies(await login(browser, app, "ann"))
    async with phone.shared(app.home, adapter and shipped(adapter)):
        for name in ("Anne", "Annie", ""):
            edit = {"url": "/admin/auth/user/1/change/", "values": {"first_name": name}, "button": "Save"}
            assert not (result := await phone.call("submit_form", **edit)).get("isError"), result
            await phone.read()
            await phone.go(app.home)
            await phone.read(listing)
        await phone.set_cookies(await login(browser, app, "bob"))
        assert "suspended" in await phone.refused("read_page", url=listing)


async def test_a_namesake_is_told_by_the_token_that_a_sign_in_replaces(phone, django_app, browser):
    app, listing = django_app, TASKS["django"][0]
    app.rows("update auth_user set first_name = 'Sam' where id < 3")
    try:
        await phone.set_cookies(await login(browser, app, "ann"))
        async with phone.shared(app.home):
            await phone.read(listing)
            await phone.set_cookies(await login(browser, app, "bob"))
            assert "suspended" in await phone.refused("read_page", url=listing)
            assert await eventually(phone.offer) == ["Sam"]
    finally:
        app.rows("update auth_user set first_name = '' where id < 3")


@pytest.mark.parametrize("name", ["sam", "Sam"])
async def test_the_login_name_typed_in_another_tab_tells_a_return_from_a_namesake(phone, django_app, context, name):
    app, listing, shell = django_app, TASKS["django"][0], phone.shell

    async def sign_in(person):
        await context.clear_cookies()
        before = set(context.pages)
        tab = await reaches(shell.tabs.open(phone.app, new=True), "ready")
        [page] = set(context.pages) - before
        await app.sign_in(page, person)
        await eventually(lambda: tab.user == name)
        shell.tabs.close(tab)

    app.rows("update auth_user set first_name = ? where id < 3", name)
    try:
        async with phone.shared(app.home):
            for _ in range(2):
                await sign_in("ann")
                await phone.read(listing)
            await sign_in("bob")
            assert await eventually(phone.offer) == [name]
    finally:
        app.rows("update auth_user set first_name = '' where id < 3")
