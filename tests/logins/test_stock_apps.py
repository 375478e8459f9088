"""Signing in to a stock app as someone else, where no script sees it, suspends the share."""

import pytest

from tests.support.host import eventually, text_of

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
_logins = {}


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
