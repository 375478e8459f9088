"""What the user agreed to holds for one user and one app, and goes with either."""

import resource
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest

from mobile_shell.model.apps import App
from mobile_shell.model.errors import ShellError
from mobile_shell.model.storage import FileStore
from tests.shell import world as played
from tests.shell.world import COMPANY, HR, LEAVE, PAY, SILENT, TRIPS, running_world, settle

FORM = {"name": "save_note", "_meta": {"pagewire/form": "digest"}}


@pytest.fixture
async def world(tmp_path):
    async with running_world(tmp_path) as running:
        yield running


@pytest.mark.parametrize("is_form", [False, True])
@pytest.mark.parametrize("change", ["login", "first login", "app next door", "untick", "removal"])
async def test_always_goes_with_its_user_and_its_app(world, monkeypatch, change, is_form):
    if is_form:
        monkeypatch.setattr(played, "TOOLS", [FORM])
    world.browser.cookies[LEAVE.origin] = None if change == "first login" else "ann"
    tab = await world.open(LEAVE)
    share = await world.share(LEAVE, PAY, access="ask")
    assert await world.answer(await world.start(share, "leave__save_note"), "always")
    await world.restart()
    assert await world.call(share, "leave__save_note")
    [share], [tab] = world.grants.shares, world.shell.tabs
    if change == "app next door":
        tab.view.follow_link(PAY.url)
    elif change == "untick":
        world.grants.disallow(share, LEAVE)
    elif change == "removal":
        await world.set_up(PAY)
        await world.set_up(LEAVE, PAY)
    else:
        await world.sign_in(LEAVE.origin, "bob", tab=tab)
    world.grants.allow(share, LEAVE)
    await settle()
    await world.start(share, "leave__save_note")
    assert [question.tool for question in world.questions] == ["leave__save_note"]
    # The choice holds again when the tab comes back from next door.
    assert len(share.always) == (change == "app next door")


async def test_a_change_of_login_leaves_the_always_choices_of_other_sites(world):
    share = await world.share(TRIPS, PAY, access="ask")
    for app in (TRIPS, PAY):
        await world.open(app)
        assert await world.answer(await world.start(share, f"{app.id}__save_note"), "always")
    await world.sign_in(PAY.origin, "bob")
    await world.restart()
    assert len(world.grants.shares[0].always) == 1
    assert await world.call(share, "trips__save_note")


@pytest.mark.parametrize("era", ["modern", "legacy"])
@pytest.mark.parametrize("in_shell", [True, False])
async def test_a_call_that_waits_for_approval_fails_like_any_other_when_the_login_changes(world, era, in_shell):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS, access="ask")
    waiting = await world.start(share, "trips__save_note", era)
    await world.sign_in(TRIPS.origin, "bob", tab=tab if in_shell else None)
    later = await world.start(share, "trips__save_note", era)
    assert waiting.result()["result"] == later.result()["result"]
    assert [(entry.code, entry.fate) for entry in world.shell.activity.entries] == [("unavailable", "not_run")] * 2


@pytest.mark.parametrize(("user", "tool"), [(None, "leave__save_note"), ("ann", "open_app")])
async def test_no_question_that_a_login_overtakes_counts_as_denied(world, user, tool):
    world.browser.cookies[LEAVE.origin] = user
    tab = await world.open(LEAVE)
    share = await world.share(LEAVE, access="ask")
    waiting = await world.start(share, tool, app="pay")
    await world.sign_in(LEAVE.origin, "bob", tab=tab)
    assert waiting.result()["result"]["_meta"]["pagewire/code"] == "unavailable"
    assert "login changed" in str(waiting.result())


@pytest.mark.parametrize("way", ["button", "open_app"])
async def test_a_page_that_always_shows_a_password_field_is_loaded_again_to_name_the_new_user(world, way):
    world.browser.shows_password = True
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    await world.sign_in(TRIPS.origin, "bob")
    assert tab.diagnosis.cause == "login_changed"
    if way == "button":
        assert await world.grants.identify(share, TRIPS) == {TRIPS.origin: "bob"}
    else:
        await world.start(share, "open_app", app="trips")
        assert [question.user for question in world.questions] == ["bob"]


async def test_a_password_field_is_no_login_page_to_a_user_who_is_signed_in(world):
    world.browser.shows_password = True
    assert (await world.open(f"{TRIPS.url}help")).diagnosis.cause == "no_tools"


async def test_a_tab_that_was_allowed_once_leaves_the_share_at_the_app_next_door(world):
    share = await world.share(TRIPS)
    assert await world.answer(await world.start(share, "open_app", app="leave"), "once")
    world.shell.tabs[0].view.follow_link(PAY.url)
    await settle()
    assert (await world.acts_as(share, "leave"), world.grants.coverage(share).apps) == ("refused", [TRIPS])


@pytest.mark.parametrize("answer", ["once", "always"])
async def test_a_question_that_names_nobody_does_not_undo_a_change_of_login(world, answer):
    share = await world.share(LEAVE)
    response = await world.start(share, "open_app", app="pay")
    await world.open(LEAVE)
    await world.sign_in(LEAVE.origin, "bob")
    assert not await world.answer(response, answer)
    assert world.grants.coverage(share).apps == []


async def test_an_app_that_says_nothing_leaves_when_the_app_next_door_tells_of_another_login(world):
    await world.set_up(quiet := replace(SILENT, url=f"{SILENT.url}a/"), telling := App("b", "B", f"{SILENT.url}b/"))
    await world.open(quiet)
    share, tab = await world.share(quiet), await world.open(telling)
    tab.view.page.set_user("ann")
    assert await world.acts_as(share, "silent") == "ann"
    await world.sign_in(SILENT.origin, "bob", tab=tab)
    assert (await world.acts_as(share, "silent"), world.grants.coverage(share).dropped) == ("refused", [quiet])


@pytest.mark.parametrize("then", ["sleep", "reload"])
async def test_a_session_that_a_shared_tab_refused_gets_its_next_call_through(world, then):
    tab = await world.open(TRIPS)
    share = await world.grants.share_tab(tab, access="full")
    tab.view.follow_link(f"{TRIPS.url}404")
    await settle()
    assert not await world.call(share, "whoami", "legacy")
    getattr(tab, then)()
    assert await world.call(share, "whoami", "legacy")


@pytest.mark.parametrize(("title", "name"), [("\u041dR", "\u041dR (wiki.test)"), ("Trips (trips.test)", "wiki.test")])
async def test_a_title_passes_neither_for_a_later_app_nor_for_another_site(world, title, name):
    world.browser.titles["https://wiki.test"] = title
    tab = await world.open(world.shell.tabs.add_app("wiki.test"))
    await world.set_up(TRIPS, HR)
    assert tab.app.name == name


async def test_a_new_key_on_a_full_disk_keeps_the_shares_as_they_are(world):
    share = await world.share(TRIPS, PAY)
    world.disk_full = True
    world.grants.disallow(share, TRIPS)
    await world.shell.set_relay(COMPANY.relay, "another")
    assert [world.grants.coverage(share).apps for share in world.grants.shares] == [[PAY]]


@contextmanager
def no_room():
    """The system itself refuses every byte."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def test_a_share_stays_revoked_through_restarts_in_which_no_byte_can_be_written(world):
    share, other = await world.share(TRIPS), await world.share(PAY)
    with no_room():
        await share.revoke()
        await world.restart()
        await world.restart()
    await world.restart()
    assert [kept.token for kept in world.grants.shares] == [other.token]


async def test_a_first_start_with_no_room_names_the_cause(tmp_path):
    keychain = AsyncMock(**{"put.return_value": True})
    with no_room(), pytest.raises(ShellError, match=r"Cannot save to .*File too large"):
        await FileStore(tmp_path, print).unlock(keychain)
