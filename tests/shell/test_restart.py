"""What the shell remembers, and what it does with files that it cannot read."""

import asyncio
import json
import os
import shutil
from dataclasses import replace

import keyring
import pytest
from keyring.backends import fail
from mcp import Client

from mobile_shell.model.apps import App
from mobile_shell.model.config import Config, to_toml
from mobile_shell.model.errors import ShellError
from mobile_shell.model.keychain import SystemKeychain
from pagewire_cli.demo.apps import sample_apps
from tests.shell.conftest import native_shell
from tests.shell.rig import agent, open_app, page, question, reaches, run, value
from tests.support.host import eventually, plain_host
from tests.support.keychain import Keychain
from tests.support.processes import command, printed


async def book(url, city):
    days = {"start": "2031-03-04", "end": "2031-03-06"}
    calls = {
        "trips": ("request_trip", {"destination": city, "purpose": "Audit"}),
        "away": ("set_notice", {"message": city}),
        "calendar": ("add_event", {"title": city}),
    }
    async with Client(url) as host:
        for app, (tool, arguments) in calls.items():
            opened = await host.call_tool("open_app", {"app": app})
            assert f"{app}__{tool}" in opened.content[0].text
            done = await host.call_tool(f"{app}__{tool}", arguments | days)
            assert not done.is_error, done


@pytest.mark.full
@pytest.mark.timeout(300)
async def test_the_trip_is_booked_through_one_url_before_and_after_the_shell_is_killed(relay, context, tmp_path):
    environment = os.environ | {
        "PAGEWIRE_HOME": str(tmp_path),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }
    async with sample_apps(relay=relay) as apps:
        config = Config(relay, apps=tuple(App(app.name, app.title, app.url) for app in apps))
        (tmp_path / "company.toml").write_text(to_toml(config), "utf-8")
        async with native_shell(context, tmp_path / "shell", config=config) as shell:
            url = (await shell.grants.share_workspace(access="full", expires_in=None)).url
        arguments = ("shell", "--browser", "--no-open", "--port", "0", "--config", str(tmp_path / "company.toml"))
        for city, restored in (("Shenzhen", 0), ("Vienna", 3)):
            async with command(*arguments, env=environment) as process, await context.new_page() as window:
                address = await printed(process, "Shell")
                apps.shell = address.rsplit("/", 2)[0]
                await window.goto(address)
                await eventually(lambda: any(frame.url.endswith("stage.html") for frame in window.frames), 90)
                async with plain_host(url) as host:
                    assert sum(len(app["tabs"]) for app in (await value(host, "list_apps"))["apps"]) == restored
                await book(url, city)
                process.kill()
                await process.wait()
        for app in apps:
            assert ["Shenzhen" in json.dumps(record) for record in app.records] == [True, False]
            assert "Vienna" in json.dumps(app.records[1])


async def test_tabs_shares_always_and_activity_are_on_disk_when_a_crash_comes(relay, context, site, tmp_path):
    keychain, first, crashed = Keychain(), tmp_path / "first", tmp_path / "crashed"
    async with native_shell(context, first, keychain=keychain) as shell:
        await shell.configure(Config(relay, "join-key"))
        tab = await open_app(shell, page(site, shell, user="employee"), "Sample")
        shell.tabs.navigate(tab, page(site, shell, "/deep", user="employee"))
        await reaches(tab, "ready")
        own = await shell.grants.share_tab(tab, access="full")
        async with agent(shell, access="ask") as host, agent(shell) as revoked:
            calling = asyncio.create_task(value(host, "sample__write"))
            (await question(shell)).answer("always")
            await calling
            await eventually(lambda: b'"ok"' in b"".join(path.read_bytes() for path in first.glob("activity.json")))
            await revoked.share.revoke()
            shutil.copytree(first, crashed, ignore=shutil.ignore_patterns(".*"))
    stored = b"".join(path.read_bytes() for path in crashed.iterdir())
    assert not [secret for secret in (own.token, "join-key", "/deep") if secret.encode() in stored]
    assert {path.stat().st_mode & 0o777 for path in crashed.iterdir()} == {0o600}

    async with native_shell(context, crashed, keychain=keychain) as shell:
        assert (shell.notices, shell.config.key, shell.tabs.current.url) == ([], "join-key", f"{site.url}/deep")
        assert [(e.name, e.outcome, e.fate) for e in shell.session.activity] == [("sample__write", "ok", "ran")]
        await shell.session.connected()
        async with plain_host(host.url) as again, plain_host(own.url) as direct, plain_host(revoked.url) as gone:
            assert await value(again, "sample__write") == 1
            assert await run(direct, "location.pathname", None) == "/deep"
            assert (await gone.post("tools/list")).status_code == 404

    page(site, shell, "/deep", user="manager")
    async with native_shell(context, crashed, keychain=keychain) as shell:
        await reaches(shell.tabs.current, "ready")
        assert [shell.grants.coverage(share).dropped for share in shell.session.shares] == [shell.catalogue.apps]


async def test_a_call_that_a_crash_cut_short_is_not_logged_as_stopped(relay, context, site, tmp_path):
    first, crashed = tmp_path / "first", tmp_path / "crashed"
    async with native_shell(context, first, relay=relay) as shell:
        await open_app(shell, page(site, shell))
        async with agent(shell) as host:
            calling = asyncio.create_task(host.call("sample__run", code="new Promise(() => {})"))
            await eventually(lambda: [path for path in first.glob("activity.json") if b"running" in path.read_bytes()])
            shutil.copytree(first, crashed, ignore=shutil.ignore_patterns(".*"))
            shell.session.stop()
            await calling
    for folder, outcome in ((first, "cancelled"), (crashed, "unknown")):
        async with native_shell(context, folder, relay=relay) as shell:
            assert [(entry.outcome, entry.fate) for entry in shell.session.activity] == [(outcome, "unknown")]
            await reaches(shell.tabs.current, "ready")


@pytest.mark.parametrize("name", ["config", "tabs", "shares", "activity"])
async def test_a_damaged_file_is_kept_aside_and_reported(relay, context, tmp_path, name):
    misshapen = {"toml": "=", "tabs": [{}], "entries": [{}], relay: {"format": 1, "shares": [1]}}
    damages = [b'{"format": 1, "da', b"\xff\x00", b"[]", json.dumps({"format": 1, "data": misshapen}).encode()]
    for damage in damages:
        (tmp_path / f"{name}.json").write_bytes(damage)
        async with native_shell(context, tmp_path, relay=relay) as shell:
            [notice] = shell.notices
            assert f"{name}.json was damaged" in notice
    assert [path.read_bytes() for path in sorted(tmp_path.glob("*.damaged*"))] == damages


async def test_secrets_wait_for_a_keychain_that_is_away_and_are_kept_aside_if_their_key_is_lost(context, tmp_path):
    config = Config(apps=(App("a", "A", "https://a.test/"),))
    keyring.set_keyring(fail.Keyring())
    async with native_shell(context, tmp_path / "plain", keychain=SystemKeychain()) as shell:
        assert not shell.store.secure
    async with native_shell(context, tmp_path, keychain=Keychain()) as shell:
        await shell.configure(config)
        assert shell.store.secure
    with pytest.raises(ShellError, match="keychain"):
        async with native_shell(context, tmp_path, keychain=SystemKeychain()):
            pass
    async with native_shell(context, tmp_path, keychain=Keychain()) as shell:
        assert "config.json cannot be decrypted" in shell.notices[0]


async def test_a_new_set_up_does_not_hand_shares_or_the_join_key_to_other_sites(relay, context, tmp_path):
    config = Config(relay, "join-key", (App("trips", "Trips", "https://trips.test/"),))
    async with native_shell(context, tmp_path, built_in=config) as shell:
        share = await shell.grants.share_workspace()
        await shell.configure(replace(config, apps=(App("trips", "Trips", "https://elsewhere.test/"),)))
        assert (shell.session.shares, shell.grants.coverage(share).apps) == ([share], [])
    async with native_shell(context, tmp_path, relay="http://127.0.0.1:9") as shell:
        assert (shell.config.key, shell.session.shares) == (None, [])
    async with native_shell(context, tmp_path, built_in=config) as shell:
        assert shell.catalogue.apps[0].origin == "https://elsewhere.test"
        assert [other.url for other in shell.session.shares] == [share.url]
        await shell.configure(Config("http://127.0.0.1:9"))
        await shell.configure(config)
        assert shell.session.shares == []
