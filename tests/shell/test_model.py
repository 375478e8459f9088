"""Grants and the workspace's failures, with pages that the test plays and no browser."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import pytest

from mobile_shell.model import tabs as tabs_module
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.model.document import Wire
from mobile_shell.model.grant import Grant, TabGrant, WorkspaceGrant, grant_from
from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.shell import Shell
from mobile_shell.workspace.backend import Workspace
from mobile_shell.workspace.policy import Policy
from pagewire.wire import jsonrpc
from pagewire.wire.failures import CODE_KEY, FATE_KEY, Failure, marks_of
from tests.support.host import eventually

TRIPS, LEAVE = App("trips", "Trips", "https://trips.test/"), App("leave", "Leave", "https://leave.test/")


@pytest.fixture
async def shell(relay, tmp_path):
    views = Mock(open=lambda watcher, origins: Mock(origins=origins))
    options = {"config": Config(relay, apps=(TRIPS, LEAVE)), "folder": tmp_path, "keychain": None}
    async with Shell(views, tab_timeouts=TabTimeouts(load=60, grace=0, quiet=0), **options) as running:
        yield running


class Page:
    """The page's end of the bridge."""

    def __init__(self, tab, user="employee", tools=("write",)):
        self.tab, self.heard = tab, []
        tab.joined(Wire(tab.app.origin, lambda text: self.heard.append(json.loads(text))))
        self.say("user", user, False)
        self.say("page", tab.url, "Title", True, False)
        self.say("tools", [{"name": name} for name in tools], True)

    def say(self, *message):
        self.tab.heard(json.dumps(message))

    async def hears(self, kind):
        return (await eventually(lambda: [message for message in self.heard if message[0] == kind]))[0][1:]


async def loaded(shell, app, **options):
    page = Page(shell.tabs.open(app), **options)
    await page.tab.settled()
    return page


def start(backend, tool, **arguments):
    """The future response to a call."""
    response = asyncio.get_running_loop().create_future()
    params = {"name": tool, "arguments": arguments, "_meta": {jsonrpc.VERSION_KEY: jsonrpc.MODERN_VERSION}}
    channel = backend.open(Mock(deliver=lambda message, related=None: response.set_result(message)))
    response.add_done_callback(lambda _: channel.close())
    channel.send({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params})
    return response


async def outcome(response):
    marks = marks_of(await response)
    return marks[CODE_KEY], marks[FATE_KEY]


async def refuse(app):
    return False


def test_the_model_the_workspace_and_chat_load_neither_flet_nor_screens():
    check = "import sys, mobile_shell.shell, mobile_shell.chat.host; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout.split()
    assert not [name for name in modules if name.startswith(("flet", "mobile_shell.ui", "mobile_shell.surfaces"))]


async def test_a_policy_that_was_told_nothing_allows_nothing(shell):
    page = await loaded(shell, TRIPS)
    workspace = Workspace(shell.catalogue, shell.tabs, Policy(shell.catalogue))
    assert (await start(workspace, "list_apps"))["result"]["content"][0]["text"] == '{"apps":[]}'
    assert await outcome(start(workspace, "trips__write")) == ("unavailable", "not_run")
    assert await outcome(start(workspace, "close_app", app="trips")) == ("unavailable", "not_run")
    assert await outcome(start(workspace, "open_app", app="leave")) == ("denied", "not_run")
    assert (page.heard, list(shell.tabs)) == ([["engine", {}], ["hello"]], [page.tab])


@pytest.mark.parametrize("grant", [Grant(), grant_from({}), grant_from({"everything": True}), WorkspaceGrant()])
async def test_an_empty_or_unknown_grant_covers_no_page(shell, grant):
    tab = (await loaded(shell, TRIPS)).tab
    assert not grant.names(TRIPS)
    with pytest.raises(Failure):
        grant.check(tab, tab.document)


@pytest.mark.parametrize(
    "grant",
    [
        TabGrant("key", "https://a.test", logins={"https://a.test": "ann"}),
        WorkspaceGrant({"a": "https://a.test"}, {"b": "https://b.test"}, ("key",), epochs={"https://b.test": 2}),
    ],
)
def test_a_grant_reads_back_from_its_json(grant):
    assert grant_from(json.loads(json.dumps(grant.to_json()))) == grant


async def test_grants_follow_the_tabs_and_the_catalogue(shell):
    grants, wiki = shell.grants, shell.tabs.add_app("https://wiki.test/", "Wiki")
    trips, other = await loaded(shell, TRIPS), await loaded(shell, "https://other.test/")
    share, single = await grants.share_workspace(), await grants.share_tab(other.tab)
    grants.allow_tab(share, other.tab)
    assert grants.coverage(share).apps == [TRIPS, LEAVE, wiki, other.tab.app]

    shell.tabs.close(other.tab)
    assert (grants.of(share).tabs, single in grants.shares) == ((), False)
    shell.catalogue.remove(wiki)
    await shell.configure(replace(shell.config, apps=(TRIPS, replace(LEAVE, url="https://elsewhere.test/"))))
    assert grants.of(share).apps == {"trips": TRIPS.origin}
    trips.say("user", "manager", True)
    assert (grants.coverage(share).apps, grants.coverage(share).dropped) == ([], [TRIPS])


async def test_an_own_app_stays_listed_and_shared_beside_a_set_ups_app_of_the_same_name(shell):
    own = shell.tabs.add_app("https://mine.test/", "HR")
    tab = (await loaded(shell, own)).tab
    share = await shell.grants.share_workspace([own])
    await shell.configure(replace(shell.config, apps=(App("hr", "HR", "https://hr.test/"),)))
    assert [(app.id, app.name) for app in shell.catalogue.apps] == [("hr-2", "HR"), ("hr", "HR (mine.test)")]
    assert shell.grants.coverage(share).apps == [tab.app] == shell.catalogue.apps[1:]


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("nothing", {}, "no_tool"),
        ("leave__write", {}, "unavailable"),
        ("call_tool", {"name": 3}, "invalid"),
        ("open_app", {}, "invalid"),
        ("open_app", {"app": "payroll"}, "invalid"),
        ("open_app", {"app": "ftp://trips.test"}, "invalid"),
        ("open_app", {"app": "https://other.test"}, "denied"),
        ("open_app", {"app": "leave"}, "limit"),
    ],
)
async def test_a_refused_call_did_not_run(shell, monkeypatch, tool, arguments, code):
    monkeypatch.setattr(tabs_module, "MAX_TABS", 0)
    assert await outcome(start(shell.workspace(refuse), tool, **arguments)) == (code, "not_run")


async def test_open_app_ran_if_it_opened_a_tab_whose_page_needs_a_login(shell):
    response = start(shell.workspace(refuse), "open_app", app="trips")
    Page((await eventually(lambda: shell.tabs))[0], user=None, tools=())
    assert await outcome(response) == ("unavailable", "ran")


@pytest.mark.parametrize("end", [lambda shell, tab: tab.reload(), lambda shell, tab: shell.tabs.close(tab)])
async def test_a_call_whose_page_goes_away_has_an_unknown_fate(shell, end):
    page = await loaded(shell, TRIPS)
    response = start(shell.workspace(refuse), "trips__write")
    await page.hears("message")
    end(shell, page.tab)
    assert (await outcome(response))[1] == "unknown"


async def test_the_fate_that_a_page_names_passes_through(shell):
    page = await loaded(shell, TRIPS)
    response = start(shell.workspace(refuse), "trips__write")
    channel, request, _ = await page.hears("message")
    answer = Failure("bad_result", "It is circular.", "ran").response(request, modern=True)
    page.say("message", channel, answer, None)
    assert await response == answer | {"id": 7}


async def test_a_pages_sentence_for_a_missing_tool_becomes_a_failure(shell):
    page = await loaded(shell, TRIPS)
    asking = asyncio.create_task(shell.workspace(refuse).target("trips__gone", {}, fresh=True))
    number, _ = await page.hears("ask")
    page.say("answer", number, "The page has no such tool.")
    with pytest.raises(Failure) as raised:
        await asking
    assert raised.value.args == ("no_tool", "The page has no such tool.", "not_run")
