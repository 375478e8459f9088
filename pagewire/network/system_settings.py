"""The system's proxy settings, keyed as `urllib` keys the environment's. `no` is the bypass list.

`urllib.request.getproxies` skips them if any variable ends in `_proxy`, even `no_proxy`, and its `proxy_bypass` blocks
on DNS.
"""

import contextlib
import os
import re
import subprocess
import sys
import time
import urllib.request
from functools import cache, lru_cache
from pathlib import Path

if sys.platform == "win32":
    import winreg

    _SETTINGS = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings"

    def _registry(name: str) -> str:
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _SETTINGS) as key:
            return str(winreg.QueryValueEx(key, name)[0])
        return ""

    def system_proxies() -> dict[str, str]:
        return urllib.request.getproxies_registry() | {"no": _registry("ProxyOverride")}

    def system_has_script() -> bool:
        return bool(_registry("AutoConfigURL"))

elif sys.platform == "darwin":
    from _scproxy import _get_proxies, _get_proxy_settings

    def system_proxies() -> dict[str, str]:
        bypass = _get_proxy_settings()
        rules = [*filter(None, bypass.get("exceptions", ())), "<local>" if bypass["exclude_simple"] else ""]
        return _get_proxies() | {"no": ",".join(rules)}

    @cache
    def system_has_script() -> bool:
        return (
            b"ProxyAutoConfigEnable : 1" in subprocess.run(["/usr/sbin/scutil", "--proxy"], capture_output=True).stdout
        )

else:
    _FRESH = 10

    def system_proxies() -> dict[str, str]:
        desktop = os.environ.get("XDG_CURRENT_DESKTOP", "")
        return _desktop_proxies(desktop, time.monotonic() // _FRESH) if desktop else {}

    def system_has_script() -> bool:
        return "auto" in system_proxies()

    @lru_cache(maxsize=1)
    def _desktop_proxies(desktop: str, period: float) -> dict[str, str]:
        """Every request asks, and GNOME's answer takes a process, so an answer lasts for the period."""
        try:
            return _kde() if "KDE" in desktop else _gnome()
        except (OSError, subprocess.TimeoutExpired):
            return {}

    def _gnome() -> dict[str, str]:
        command = ["gsettings", "list-recursively", "org.gnome.system.proxy"]
        listing = subprocess.run(command, capture_output=True, timeout=2).stdout.decode(errors="replace")
        values = dict(re.findall(r"^org\.gnome\.system\.proxy[. ](\w+ (?:host|port)|\S+) '?(.*?)'?$", listing, re.M))
        if values.get("mode") != "manual":
            return {"auto": values.get("autoconfig-url", "")} if values.get("mode") == "auto" else {}
        return {"no": " ".join(re.findall("'(.*?)'", values["ignore-hosts"]))} | {
            scheme: f"{values[f'{scheme} host'].removesuffix('/')}:{values[f'{scheme} port']}"
            for scheme in ("http", "https", "socks")
            if values[f"{scheme} host"]
        }

    def _kde() -> dict[str, str]:
        file = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "kioslaverc")
        values = dict(re.findall(r"^(\w+)=(.*)$", file.read_text("utf-8", "replace"), re.M))
        # 1 is manual, 2 a PAC file and 3 its discovery. A reversed list names the only hosts that use the proxy.
        if values.get("ProxyType") != "1" or values.get("ReversedException") == "true":
            return {"auto": ""} if values.get("ProxyType") in ("2", "3") else {}
        return {"no": values.get("NoProxyFor", "")} | {
            scheme: re.sub(r" (?=\d+$)", ":", setting)
            for scheme in ("http", "https", "socks")
            if (setting := values.get(f"{scheme}Proxy"))
        }
