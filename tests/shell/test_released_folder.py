"""A folder that release 0.1.0 wrote opens whole, and one from a later release is left alone."""

import asyncio
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.fernet import Fernet

from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.host import Host
from mobile_shell.model.apps import App
from mobile_shell.model.config import Config
from mobile_shell.model.errors import ShellError
from mobile_shell.model.saved import FILES
from mobile_shell.model.storage import FORMAT
from mobile_shell.ui.preferences import Preferences
from pagewire.files import NewerFormat
from pagewire.session import Session
from tests.chat.desk import Desk
from tests.chat.scripted_model import calls, says, scripted_model
from tests.shell.conftest import native_shell
from tests.shell.rig import SCRIPT, question, reaches, refusal
from tests.support.host import plain_host, text_of
from tests.support.keychain import Keychain

RELEASED = Path(__file__).with_name("released")
KEYS = json.loads((RELEASED / "keychain.json").read_text())
PAGE = (RELEASED / "app.html").read_text()
TRIPS = App("trips", "Trips", "https://trips.test/", "Business trips", ("https://files.trips.test",))
LEAVE = App("leave", "请假", "https://leave.test/")


def replace_in(path, old, new):
    """Replace text in a stored file, inside its encryption if it has any."""
    stored = path.read_text("utf-8")
    if sealed := json.loads(stored).get("sealed"):
        cipher = Fernet(*KEYS.values())
        old, new = sealed, cipher.encrypt(cipher.decrypt(sealed).replace(old.encode(), new.encode())).decode()
    path.write_text(stored.replace(old, new), "utf-8")


@pytest.fixture(params=[pytest.param("plain", marks=pytest.mark.full), "encrypted"])
async def home(request, relay, context, tmp_path):
    """A copy of the folder, in which only the relay's address is changed, and the sites that its tabs show."""
    folder = shutil.copytree(RELEASED / request.param, tmp_path / "shell")
    urls = json.loads((RELEASED / "shares.json").read_text())[request.param]
    for name in ("config", "shares", "chat"):
        replace_in(folder / f"{name}.json", urls["relay"], relay)
    home = SimpleNamespace(
        folder=folder,
        user="employee",
        open=lambda **options: native_shell(context, folder, **{"keychain": keychain} | options),
        **{name: url.replace(urls["relay"], relay) for name, url in urls.items()},
    )
    keychain = Keychain(KEYS) if request.param == "encrypted" else None

    async def serve(route):
        if route.request.url.endswith(".js"):
            await route.fulfill(body=SCRIPT, content_type="text/javascript")
        else:
            await route.fulfill(body=PAGE.replace("USER", home.user), content_type="text/html")

    await context.route("**/*", serve)
    return home


async def loaded(shell):
    await shell.session.connected()
    for tab in shell.tabs:
        await reaches(tab, "ready")


async def test_the_set_up_tabs_shares_activity_and_preferences_come_back(home):
    # The second time, they come from what this release saved.
    for _ in range(2):
        async with home.open() as shell:
            assert shell.notices == []
            assert shell.config == Config(home.relay, "join-key", (TRIPS, LEAVE), "Example Ltd")
            assert shell.catalogue.own == [App("wiki", "Wiki", "https://wiki.test/", own=True)]
            assert [(tab.id, tab.url) for tab in shell.tabs] == [
                ("trips", "https://trips.test/"),
                ("leave", "https://leave.test/"),
                ("wiki", "https://wiki.test/deep?page=2"),
                ("once", "https://once.test/"),
            ]
            assert shell.tabs.current.id == "leave"
            assert [(entry.name, entry.outcome, entry.fate) for entry in shell.session.activity][:4] == [
                ("trips__write", "ok", None),
                ("trips__erase", "denied", None),
                ("open_app", "ok", None),
                ("wait", "unknown", "unknown"),
            ]
            preferences = Preferences(shell.store, "en")
            assert (preferences.language, preferences.get("theme"), preferences.welcomed) == ("zh", "dark", True)

            workspace, single = shell.session.shares
            assert (workspace.url, workspace.name, workspace.access) == (home.workspace, "Assistant", "ask")
            coverage = shell.grants.coverage(workspace)
            assert ([app.id for app in coverage.apps], coverage.dropped) == (["trips", "once"], [LEAVE])
            assert shell.grants.of(workspace).epochs == {"https://leave.test": 1}
            assert shell.grants.coverage(single).tab.id == "wiki"
            await loaded(shell)
            async with plain_host(home.workspace) as host, plain_host(home.tab) as direct:
                assert text_of(await host.call("trips__write")) == "write at https://trips.test/"
                assert text_of(await direct.call("erase")) == "erase at https://wiki.test/deep?page=2"
                assert "login" in await refusal(host, "leave__write")
                assert "not open" in await refusal(host, "wiki__write")
                asking = asyncio.create_task(host.call("once__write"))
                (await question(shell)).answer("once")
                assert text_of(await asking) == "write at https://once.test/"
            await shell.configure(shell.config)
            shell.grants.allow_tab(workspace, shell.tabs[2])
            shell.grants.disallow(workspace, shell.tabs[2].app)


async def test_the_shares_still_depend_on_their_logins(home):
    home.user = "manager"
    async with home.open() as shell:
        await loaded(shell)
        [workspace] = shell.session.shares
        coverage = shell.grants.coverage(workspace)
        assert (workspace.url, coverage.apps, coverage.dropped) == (home.workspace, [], [TRIPS, LEAVE])


async def test_chats_settings_and_history_come_back(home):
    async with home.open() as shell, scripted_model() as model:
        await loaded(shell)
        desk = Desk(host := Host(shell.store, shell.workspace))
        try:
            assert host.endpoint == Endpoint("https://model.test/v1", "a-model", "a-made-up-key")
            assert ([chat.title for chat in host.history.chats()], host.history.problem) == (["Book it", "First"], "")
            _, _, call, answer = host.conversation.entries
            assert (call.state, call.arguments, answer.text) == ("done", {"city": "深圳"}, "Booked.")
            host.configure(model.endpoint)
            model.will(calls(("trips__write", {})), says("Done."))
            await desk.say()
            assert model.results()[-1] == "write at https://trips.test/"
            assert "sample__erase" in model.tools()
            assert "trips__erase" not in model.tools()
        finally:
            await host.close()


async def refuses_and_changes_nothing(home, name, **options):
    def contents():
        return {path.name: path.read_bytes() for path in home.folder.iterdir() if path.name != "lock"}

    before = contents()
    with pytest.raises(ShellError, match=f"{name}.json is from a newer Pagewire.* Update Pagewire"):
        async with home.open(**options):
            pass
    await asyncio.sleep(0.15)  # Past the delay of a redraw, which saves.
    assert contents() == before


async def test_any_file_from_a_newer_release_stops_the_start(home):
    assert {path.stem for path in (RELEASED / "encrypted").glob("*.json")} == set(FILES) - {
        "company",
        "icons",
        "tools",
        "updates",
        "extension",
    }
    for name in FILES:
        path = home.folder / f"{name}.json"
        stored = path.read_bytes() if path.exists() else None
        path.write_text(json.dumps({"format": FORMAT + 1, "anything": []}))
        # With a set-up for this run, the stored one is not needed until the user confirms another.
        await refuses_and_changes_nothing(home, name, config=Config(home.relay))
        path.write_bytes(stored) if stored else path.unlink()


async def test_a_newer_session_in_the_shares_file_stops_the_start_whichever_relay_is_set(home):
    replace_in(home.folder / "shares.json", '"format":1,"resume"', '"format":2,"renamed"')
    for config in (None, Config(f"{home.relay}/other"), Config(apps=(TRIPS,))):
        await refuses_and_changes_nothing(home, "shares", config=config)
    await refuses_and_changes_nothing(home, "shares", keychain=Keychain(KEYS))


def test_a_program_is_told_that_its_saved_session_is_newer():
    with pytest.raises(NewerFormat, match="update Pagewire"):
        Session(lambda share: None, relay="https://relay.test", saved={"format": 2})
