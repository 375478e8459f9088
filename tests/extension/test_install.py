"""`pagewire extension`, and whom the shell lets in."""

import argparse
import json
import shlex
import stat
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httpx2
import msgpack
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from mobile_shell.surfaces.extension.identity import HOST_NAME, addresses_folder, extension_origin, newest_address
from pagewire_cli import extension
from pagewire_cli.extension.install import install, refresh, uninstall
from tests.extension.rig import shell_for
from tests.support.host import eventually


def command(*arguments):
    extension.configure(parser := argparse.ArgumentParser())
    return extension.run(parser.parse_args(arguments))


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("PAGEWIRE_HOME", str(home := tmp_path / "李's 100% data"))
    return home


@pytest.mark.parametrize(
    ("system", "browsers"),
    [
        ("linux", [".config/google-chrome", ".config/microsoft-edge"]),
        ("darwin", ["Library/Application Support/Google/Chrome", "Library/Application Support/Microsoft Edge"]),
    ],
)
def test_the_command_sets_up_each_browser_and_undoes_that(home, monkeypatch, capsys, system, browsers):
    monkeypatch.setattr(sys, "platform", system)
    assert command() == command() == 0
    assert f"Extension: {home / 'extension'}" in capsys.readouterr().out
    for browser in browsers:
        host = json.loads((home.parent / browser / "NativeMessagingHosts" / f"{HOST_NAME}.json").read_bytes())
        assert host["allowed_origins"] == [f"{extension_origin()}/"]
        assert shlex.split(Path(host["path"]).read_text().splitlines()[1])[-1] == str(home)
    (shares := home / "shares.json").touch()
    assert command("--remove") == command("--remove") == 0
    assert files_in(home.parent) == {shares}


def test_on_windows_the_registry_names_the_host(home, monkeypatch):
    keys = {}
    registry = SimpleNamespace(
        HKEY_CURRENT_USER="user",
        REG_SZ=1,
        SetValue=lambda root, key, kind, value: keys.update({key: value}),
        DeleteKey=lambda root, key: keys.pop(key),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(sys, "platform", "win32")
    install(home)
    for maker in (r"Google\Chrome", r"Microsoft\Edge"):
        host = json.loads(Path(keys[rf"Software\{maker}\NativeMessagingHosts\{HOST_NAME}"]).read_bytes())
        assert "100%% data" in Path(host["path"]).read_text()
    uninstall(home)
    assert not keys
    assert not files_in(home)


def test_a_folder_that_cannot_be_made_is_named(home, capsys):
    home.touch()
    assert command() == 1
    assert "100% data" in capsys.readouterr().err


def test_an_older_copy_of_the_extension_is_brought_up_to_date(home):
    script = install(home) / "pagewire.js"
    current = script.read_bytes()
    script.write_text("older")
    assert refresh(home) in script.with_name("worker.js").read_text("utf-8")
    assert script.read_bytes() == current


def test_the_manifest_asks_for_no_site_and_offers_pages_nothing(home):
    manifest = json.loads((install(home) / "manifest.json").read_bytes())
    assert not {"host_permissions", "content_scripts", "externally_connectable", "web_accessible_resources"} & {
        *manifest
    }
    assert not {"tabs", "webNavigation", "debugger"} & {*manifest["permissions"]}


async def test_only_the_extension_with_the_secret_address_gets_in(tmp_path):
    async with shell_for(tmp_path) as shell, httpx2.AsyncClient() as http:
        [file] = addresses_folder(tmp_path / "home").glob("*.json")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        address = json.loads(file.read_bytes())
        socket_url = address["socket"]
        policy = (await http.get(address["url"])).headers["content-security-policy"]
        assert policy.startswith(f"frame-ancestors {extension_origin()};")
        strangers = [None, "https://site.test", f"chrome-extension://{'a' * 32}", shell.surface.origin]
        # Whoever can read the screens knows their address.
        screens = address["url"].replace("http", "ws")
        wrong = [(f"{screens}{path}", extension_origin()) for path in ("stage", "stage/", "stage/guess")]
        for url, origin in [*((socket_url, each) for each in strangers), *wrong]:
            with pytest.raises(InvalidStatus, match="403"):
                await connect(url, origin=origin, proxy=None)
        async with connect(socket_url, origin=extension_origin(), proxy=None) as socket:
            assert await socket.recv() == address["proof"]


async def test_the_screens_answer_only_after_their_key(tmp_path):
    windows = []
    register = b"\0" + msgpack.packb([1, {"session_id": "", "page_name": "", "page": {"route": "/"}}])
    async with shell_for(tmp_path, lambda page, shell: windows.append(page)) as shell:
        address = newest_address(tmp_path / "home")
        dial = partial(connect, address["url"].replace("http", "ws") + "ws", origin=shell.surface.origin, proxy=None)
        for first in (register, "", "密钥", address["proof"]):
            async with dial() as socket:
                await socket.send(first)
                with pytest.raises(ConnectionClosedError, match="1008"):
                    await socket.recv()
        assert not windows
        async with dial() as socket:
            await socket.send(address["key"])
            await socket.send(register)
            await eventually(lambda: windows)
