"""The files that a browser needs: the extension's folder, and the native host with its manifest."""

import contextlib
import hashlib
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import mobile_shell
from mobile_shell.surfaces.extension.identity import BUILT, HOST_NAME, extension_origin
from pagewire.files import write_private

_ICON = Path(mobile_shell.__file__).with_name("ui") / "logo.png"
# A chunk that runs only in a tab that the extension has marked for it. Reading storage throws where that is blocked.
_KEPT = b"""(()=>{"use strict";try{if(sessionStorage.getItem("pagewire:keep")!=="%b")return}catch{return}%b\n})()"""
_LINUX = ("google-chrome", "google-chrome-beta", "chromium", "microsoft-edge", "microsoft-edge-beta")
_MAC = ("Google/Chrome", "Google/Chrome Beta", "Chromium", "Microsoft Edge", "Microsoft Edge Beta")
_WINDOWS = (r"Google\Chrome", "Chromium", r"Microsoft\Edge")


def install(home: Path, browser: Path | None = None) -> Path:
    """Returns the folder to load. `browser` is one browser's data folder, in place of the usual ones."""
    refresh(home)
    launcher = _write_launcher(home)
    manifest = {
        "name": HOST_NAME,
        "description": "Pagewire",
        "path": str(launcher),
        "type": "stdio",
        "allowed_origins": [f"{extension_origin()}/"],
    }
    for path in _manifests(home, browser):
        write_private(path, json.dumps(manifest, indent=2).encode())
    if sys.platform == "win32":
        import winreg

        for key in _registry_keys():
            winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(_manifests(home, browser)[0]))
    return home / "extension"


def uninstall(home: Path, browser: Path | None = None) -> None:
    if sys.platform == "win32":
        import winreg

        for key in _registry_keys():
            with contextlib.suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)
    for path in _manifests(home, browser):
        path.unlink(missing_ok=True)
    for folder in ("extension", "extension-host"):
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(home / folder)


def refresh(home: Path) -> str:
    """Bring the extension's folder up to this release. Returns the digest that the worker there knows as `BUILD`."""
    sources = {path.name: path for path in (*BUILT.iterdir(), *BUILT.parent.glob("pagewire*.js"))} | {"icon.png": _ICON}
    files = {name: source.read_bytes() for name, source in sorted(sources.items())}
    for name in [name for name in files if name.startswith("pagewire-")]:
        chunk = name.removeprefix("pagewire-").removesuffix(".js")
        files[f"kept-{chunk}.js"] = _KEPT % (chunk.encode(), files[name])
    build = hashlib.sha256(b"".join(files.values())).hexdigest()
    files["worker.js"] += f'globalThis.BUILD="{build}";\n'.encode()
    for name, content in files.items():
        target = home / "extension" / name
        if not target.exists() or target.read_bytes() != content:
            write_private(target, content)
    return build


def _write_launcher(home: Path) -> Path:
    """A browser runs a host with no arguments of ours, and without the terminal's environment."""
    command = [sys.executable, "-P", "-m", "pagewire_cli.extension.host", str(home)]
    if sys.platform == "win32":
        quoted = " ".join(f'"{part}"' for part in command).replace("%", "%%")
        name, text = "host.bat", f"@echo off\r\nchcp 65001 >nul <nul\r\n{quoted}\r\n"
    else:
        name, text = "host", f"#!/bin/sh\nexec {shlex.join(command)}\n"
    write_private(launcher := home / "extension-host" / name, text.encode())
    launcher.chmod(0o700)
    return launcher


def _manifests(home: Path, browser: Path | None) -> list[Path]:
    if sys.platform == "win32":
        return [home / "extension-host" / f"{HOST_NAME}.json"]
    if browser:
        folders = [browser]
    elif sys.platform == "darwin":
        folders = [Path.home() / "Library/Application Support" / name for name in _MAC]
    else:
        folders = [Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / name for name in _LINUX]
    return [folder / "NativeMessagingHosts" / f"{HOST_NAME}.json" for folder in folders]


def _registry_keys() -> list[str]:
    return [rf"Software\{name}\NativeMessagingHosts\{HOST_NAME}" for name in _WINDOWS]
