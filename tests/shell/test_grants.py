"""Logins, set-ups, addresses and a failing disk, each with what the agent then gets and what the screens are given."""

import asyncio
import base64
import io
from dataclasses import replace

import pytest
from PIL import Image

from mobile_shell.model.config import Config, parse_config, relay_address
from mobile_shell.model.errors import ShellError
from mobile_shell.model.icons import read_icon
from mobile_shell.model.storage import FileStore
from mobile_shell.words import local, speak
from pagewire.link import RelayError
from pagewire.timeouts import Timeouts
from tests.shell.world import COMPANY, HR, LEAVE, PAY, SILENT, TRIPS, running_world, settle


@pytest.fixture
async def world(tmp_path):
    async with running_world(tmp_path) as running:
        yield running


def shown(world, share):
    return {each.app.name: each.identities[0].user for each in world.grants.coverage(share).shared}


def offered(world, share):
    return {each.app.name: list(each.users.values()) for each in world.grants.coverage(share).suspended}


async def test_each_login_in_an_ordinary_tab_suspends_the_app_and_no_user_means_no_access(world):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    for user in ("bob", "ann", "bob"):
        await world.sign_in(TRIPS.origin, user)
        assert (offered(world, share), tab.diagnosis.cause) == ({"Trips": []}, "login_changed")
        world.grants.allow(share, TRIPS)
        await settle()
        assert (await world.acts_as(share, "trips"), offered(world, share)) == ("refused", {"Trips": [user]})
        world.grants.allow(share, TRIPS)
        assert (await world.acts_as(share, "trips"), shown(world, share)) == (user, {"Trips": user})


async def test_a_share_made_on_a_page_of_an_earlier_login_gets_nothing_until_the_page_is_loaded_again(world):
    await world.open(TRIPS)
    await world.sign_in(TRIPS.origin, "bob")
    share = await world.share(TRIPS)
    assert await world.acts_as(share, "trips") == "refused"
    assert await world.call(share, "open_app", app="trips")
    assert (await world.acts_as(share, "trips"), shown(world, share)) == ("bob", {"Trips": "bob"})


@pytest.mark.parametrize("tab_is_open", [True, False])
async def test_open_app_after_a_change_names_the_new_user_and_the_tab_that_it_gets_is_shown(world, tab_is_open):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    await world.sign_in(TRIPS.origin, "bob")
    if not tab_is_open:
        world.shell.tabs.close(tab)
    opening = await world.start(share, "open_app", app="trips")
    assert [(asked.app, asked.user, asked.opens) for asked in world.questions] == [("Trips", "bob", True)]
    assert await world.answer(opening, "once")
    [reached] = world.grants.coverage(share).shared
    assert (reached.whole, shown(world, share), await world.acts_as(share, "trips")) == (False, {"Trips": "bob"}, "bob")


async def test_open_app_asks_nothing_while_nobody_is_signed_in(world):
    await world.open(TRIPS)
    share = await world.share(TRIPS)
    await world.sign_in(TRIPS.origin, None)
    assert "must sign in" in str((await world.start(share, "open_app", app="trips")).result())


@pytest.mark.parametrize("events", [True, False])
async def test_both_tabs_of_an_app_work_once_it_is_shared_again(world, events):
    first, second = await world.open(TRIPS), await world.open(TRIPS, new=True)
    share = await world.share(TRIPS)
    await world.sign_in(TRIPS.origin, "bob", events=events)
    second.reload()
    await settle()
    assert (first.status, second.status) == ("login", "ready")
    world.grants.allow(share, TRIPS)
    await settle()
    assert [await world.acts_as(share, tab.id) for tab in (first, second)] == ["bob", "bob"]


async def test_a_login_page_suspends_an_app_that_never_says_who_is_signed_in(world):
    await world.set_up(SILENT)
    share = await world.share(SILENT)
    tab = await world.open(SILENT)
    single = await world.grants.share_tab(tab)
    assert await world.acts_as(share, "silent") == "ann"
    for user, offer in ((None, []), ("bob", [""])):
        await world.sign_in(SILENT.origin, user)
        tab.reload()
        await settle()
        assert (await world.acts_as(share, "silent"), offered(world, share)) == ("refused", {"Silent": offer})
    assert single not in world.grants.shares
    world.grants.allow(share, SILENT)
    assert await world.acts_as(share, "silent") == "bob"


async def test_two_apps_on_one_origin_are_told_apart(world):
    leave, pay = await world.open(LEAVE), await world.open(PAY)
    share = await world.share(LEAVE, PAY, access="ask")
    saving = await world.start(share, "pay__save_note")
    assert [(asked.app, asked.title, asked.user) for asked in world.questions] == [("Pay", "Save note", "ann")]
    for user in ("bob", "cy"):
        await world.sign_in(PAY.origin, user, tab=pay)
        assert offered(world, share) == {"Leave": [user], "Pay": [user]}
    assert saving.result()["result"]["isError"]
    world.grants.allow(share, LEAVE)
    await settle()
    assert [await world.acts_as(share, tab.id) for tab in (leave, pay)] == ["cy", "refused"]


async def test_a_tab_that_goes_to_the_app_next_door_leaves_a_share_without_that_app(world):
    tab = await world.open(LEAVE)
    share = await world.share(LEAVE)
    for path, app, user in (("/login", LEAVE, "ann"), ("/pay/slips", PAY, "refused"), ("/leave/7", LEAVE, "ann")):
        tab.view.follow_link(LEAVE.origin + path)
        await settle()
        assert (tab.app, await world.acts_as(share, "leave")) == (app, user)


async def test_two_apps_called_hr_keep_their_prefixes_and_their_grants(world):
    mine = await world.open(world.shell.tabs.add_app("mine.test", "HR"))
    share = await world.share(mine.app)
    await world.set_up(HR)
    await world.open("HR")
    await world.restart()
    [share] = world.grants.shares
    assert [(app.id, app.name) for app in world.shell.catalogue.apps] == [("hr-2", "HR"), ("hr", "HR (mine.test)")]
    assert shown(world, share) == {"HR (mine.test)": "ann"}
    assert (await world.call(share, "hr__whoami"))["url"] == "https://mine.test/"
    assert await world.acts_as(share, "hr-2") == "refused"
    world.shell.catalogue.remove(world.shell.catalogue.find("hr"))
    await world.restart()
    assert [app.id for app in world.shell.catalogue.apps] == ["hr-2"]


@pytest.mark.parametrize(("access", "asks"), [("full", False), ("ask", True), ("read", True)])
async def test_another_path_of_a_shared_app_opens_unasked_only_with_full_access(world, access, asks):
    share = await world.share(LEAVE, access=access)
    opening = await world.start(share, "open_app", app=f"{LEAVE.url}2027")
    assert (len(world.questions), len(world.shell.tabs), opening.done()) == (asks, not asks, not asks)
    await world.start(share, "open_app", app=f"{PAY.url}2027")
    assert world.questions[-1].app == "Pay"


@pytest.mark.parametrize("change", ["revoke", "untick", "login", "shorten"])
async def test_what_was_taken_away_while_the_disk_was_full_stays_away_and_other_shares_live(world, change):
    await world.open(TRIPS)
    share, other = await world.share(TRIPS), await world.share(PAY)
    world.disk_full = True
    if change == "untick":
        world.grants.disallow(share, TRIPS)
    elif change == "login":
        await world.sign_in(TRIPS.origin, "bob")
        await world.sign_in(TRIPS.origin, "ann")
    else:
        await (share.revoke() if change == "revoke" else share.extend(60))
    assert "No space left" in world.shell.notices[0]
    assert not list(world.folder.glob(".shares*"))
    await world.restart(crash=True)
    assert "has ended" in world.shell.notices[0]
    world.disk_full = False
    for _ in range(2):
        assert (await world.start(share, "trips__whoami")).result() == "share"
        assert [kept.token for kept in world.grants.shares] == [other.token]
        await world.restart()


async def test_a_change_is_saved_once_the_disk_has_room_again(world):
    share = await world.share(TRIPS, PAY)
    world.disk_full = True
    world.grants.disallow(share, TRIPS)
    world.disk_full = False
    await world.restart()
    assert (world.shell.notices, [shown(world, share) for share in world.grants.shares]) == ([], [{"Pay": None}])


async def test_a_revoked_share_stays_dead_where_not_even_an_empty_file_can_be_made(world, monkeypatch):
    share = await world.share(TRIPS)
    world.disk_full = True
    monkeypatch.setattr(FileStore, "set_flags", lambda *_: world.fsync(0))
    await share.revoke()
    await world.restart(crash=True)
    assert world.grants.shares == []


async def test_an_idle_agent_is_paused_across_a_restart_even_on_a_full_disk(world):
    await world.open(TRIPS)
    share = await world.share(TRIPS)
    world.disk_full = True
    world.shell.pause()
    await world.restart(crash=True)
    assert (world.shell.paused, await world.acts_as(share, "trips")) == (True, "refused")
    entry = world.shell.activity.entries[-1]
    assert (entry.app, entry.title, entry.code) == ("Trips", "Whoami", "paused")
    world.shell.pause(False)
    assert await world.acts_as(share, "trips") == "ann"


async def test_drafts_that_a_killed_shell_left_are_removed(world):
    draft = world.folder / ".shares.json.k2x9_1ab"
    draft.write_text("a token")
    await world.restart()
    assert not draft.exists()


async def test_a_stopped_write_may_have_run_and_one_that_was_still_asking_did_not(world):
    await world.open(TRIPS)
    for access in ("full", "ask"):
        await world.start(await world.share(TRIPS, access=access), "trips__hang")
    world.shell.pause()
    assert [entry.fate for entry in world.shell.activity.entries] == ["unknown", "not_run"]


async def test_activity_holds_chats_calls_and_is_the_same_after_a_change_of_relay(world):
    await world.open(TRIPS)
    log = world.shell.activity
    entry = log.begin_chat("trips__save_note")
    assert world.shell.session.working == 0
    log.end(entry, "ok", "ran")
    await world.shell.set_relay("127.0.0.1:8765")
    assert (world.shell.session.relay, world.shell.session.working) == ("http://127.0.0.1:8765", 0)
    assert world.shell.session.activity[-1] is entry
    await world.restart()
    assert [(e.app, e.title, e.by_chat) for e in world.shell.activity.entries] == [("Trips", "Save note", True)]


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
async def test_an_extension_that_the_relay_never_heard_changes_nothing(world, ending):
    share = await world.share(TRIPS)
    world.relay.online = False
    world.shell.session._link._timeouts = Timeouts(relay=0.01)
    extending = asyncio.create_task(share.extend(3600))
    await settle()
    if ending == "cancelled":
        extending.cancel()
    with pytest.raises((RelayError, asyncio.CancelledError)):
        await extending
    assert share.expires is None


async def test_a_set_up_with_only_apps_keeps_the_relay_the_key_and_the_shares(world):
    share, setup = await world.share(TRIPS, PAY), Config(apps=(PAY, HR))
    change = world.shell.preview(setup)
    assert (change.removed, change.ends_shares, change.config.relay) == ([TRIPS, LEAVE], False, COMPANY.relay)
    assert world.shell.preview(Config("https://other.test", apps=COMPANY.apps)).ends_shares
    await world.shell.configure(setup)
    await world.restart()
    assert world.shell.config == replace(COMPANY, apps=setup.apps)
    assert [(kept.token, shown(world, kept)) for kept in world.grants.shares] == [(share.token, {"Pay": None})]


@pytest.mark.parametrize(
    ("typed", "relay"),
    [
        ("127.0.0.1:8765", "http://127.0.0.1:8765"),
        (" localhost:8765/ ", "http://localhost:8765"),
        ("１２７。０。０。１：８７６５", "http://127.0.0.1:8765"),
        ("[::1]:8765", "http://[::1]:8765"),
        ("Relay.Example.com", "https://relay.example.com"),
        ('"HTTPS://relay.example.com:443/prod/"', "https://relay.example.com/prod"),
        ("wss://relay.example.com", "https://relay.example.com"),
        ("relay.example.com/pair#abc", "https://relay.example.com"),
        (f"https://relay.example.com/{'a' * 44}/mcp", "https://relay.example.com"),
    ],
)
def test_a_relay_is_understood_as_people_type_it(typed, relay):
    assert relay_address(typed) == relay


async def test_another_spelling_of_the_relay_keeps_the_shares(world):
    share = await world.share(TRIPS)
    await world.shell.set_relay("RELAY.test/", "key")
    assert world.grants.shares == [share]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: relay_address(""),
        lambda: relay_address("ftp://relay.test"),
        lambda: relay_address("a relay"),
        lambda: parse_config("relay = "),
        lambda: parse_config('realy = "x"'),
        lambda: parse_config('[[apps]]\nname = "A"\nurl = "a b"'),
    ],
)
def test_a_mistake_is_told_to_the_user_in_their_language_and_to_agents_in_english(mistake):
    with pytest.raises(ShellError) as raised:
        mistake()
    speak("zh")
    try:
        assert not local(raised.value).isascii()
        assert not any("一" <= character <= "鿿" for character in str(raised.value))
    finally:
        speak("en")


async def test_a_mistyped_address_does_not_become_the_apps_home(world):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    for come_back in (world.restart, lambda: world.call(share, "open_app", app="trips"), lambda: world.open(TRIPS)):
        world.shell.tabs.navigate(tab, f"{TRIPS.url}404")
        await settle()
        tab.reload()
        await settle()
        assert (tab.url, tab.diagnosis.cause) == (f"{TRIPS.url}404", "http_error")
        await come_back()
        [tab] = world.shell.tabs
        assert (tab.url, tab.status) == (TRIPS.url, "ready")


async def test_open_app_leaves_the_user_on_a_page_without_tools_and_opens_the_start_page_beside_it(world):
    tab = await world.open(TRIPS)
    share = await world.share(TRIPS)
    tab.view.follow_link(f"{TRIPS.url}help")
    await settle()
    for _ in range(2):
        assert (await world.call(share, "open_app", app="trips"))["app"] == "trips-2"
    assert [each.url for each in world.shell.tabs] == [f"{TRIPS.url}help", TRIPS.url]


async def test_back_leads_from_a_page_with_no_script_to_the_one_before(world):
    tab = await world.open(TRIPS)
    for path in ("deep", "plain"):
        tab.view.follow_link(TRIPS.url + path)
        await settle()
    for url in (f"{TRIPS.url}deep", TRIPS.url):
        assert tab.can_go_back
        tab.back()
        await settle()
        assert (tab.url, tab.status) == (url, "ready")
    assert not tab.can_go_back


@pytest.mark.parametrize(
    ("given", "title", "name"),
    [
        ("", " Team\n\u202eWiki ", "Team Wiki"),
        ("", "w" * 150, f"{'w' * 59}…"),
        ("Notes", "Team Wiki", "Notes"),
        ("", "", "wiki.test"),
        ("", "TRIPS", "wiki.test"),
        ("", "Tr\u0456\u200bps.", "wiki.test"),
        ("", "portal.test", "wiki.test"),
    ],
)
async def test_an_unnamed_app_takes_its_pages_title_unless_that_is_another_apps(world, given, title, name):
    world.browser.titles["https://wiki.test"] = title
    added = world.shell.tabs.add_app("wiki.test", given)
    await world.open(added)
    if name != "wiki.test":
        world.browser.titles["https://wiki.test"] = "Later"
    await world.restart()
    [tab] = world.shell.tabs
    assert (tab.id, tab.app.name, world.shell.catalogue.apps[-1].name) == (added.id, name, name)


async def test_a_renamed_app_keeps_its_prefix_and_its_shares(world):
    world.browser.titles["https://wiki.test"] = "Team Wiki"
    wiki = (await world.open(world.shell.tabs.add_app("wiki.test"))).app
    await world.open(TRIPS)
    share = await world.share(TRIPS, wiki)
    world.shell.catalogue.rename(TRIPS, " 出差 ")
    world.shell.catalogue.rename(wiki, "Notes")
    with pytest.raises(ShellError, match="already called"):
        world.shell.catalogue.rename(wiki, "pay")
    await world.restart()
    assert shown(world, world.grants.shares[0]) == {"出差": "ann", "Notes": "ann"}
    assert [await world.acts_as(share, prefix) for prefix in ("trips", "wiki")] == ["ann", "ann"]
    for app in (TRIPS, wiki):
        world.shell.catalogue.rename(app, "")
    assert [tab.app.name for tab in world.shell.tabs] == ["Team Wiki", "Trips"]


def picture(size=64, kind="PNG", colour="red"):
    Image.new("RGBA", (size, size), colour).save(data := io.BytesIO(), kind)
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"


@pytest.mark.parametrize(
    "sent", [picture(65), picture(kind="GIF"), picture()[:90], picture(colour=0), "https://a.test/icon.png", 7]
)
def test_only_a_small_png_is_an_icon(sent):
    assert read_icon(sent) is None


async def test_an_icon_outlives_a_restart_and_a_copy_of_a_company_apps_is_not_shown(world):
    tabs = [await world.open(TRIPS), await world.open(world.shell.tabs.add_app("wiki.test"))]
    for tab in tabs:
        tab.view.page.post("icon", picture())
    await world.restart()
    assert [world.shell.catalogue.icon(tab.app) for tab in tabs] == [read_icon(picture()), None]
    assert read_icon(picture()).startswith(b"\x89PNG")
