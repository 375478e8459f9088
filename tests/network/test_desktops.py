"""The proxy settings of Linux desktops."""

import subprocess

import pytest

from mobile_shell.surfaces.qt_network import needs_local_proxy
from pagewire.network import system_settings
from pagewire.network.proxies import Proxy, proxy_for, script_is_set
from scripts.environment import debian_packages


@pytest.fixture(params=["ubuntu:GNOME", "KDE"])
def choose(request, tmp_path, monkeypatch):
    """Saves a mode, with the same proxies and bypass list each time, as the desktop's settings do."""
    variables = {"XDG_CURRENT_DESKTOP": request.param, "XDG_CONFIG_HOME": tmp_path, "GSETTINGS_BACKEND": "keyfile"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))

    def gnome(mode):
        debian_packages("libglib2.0-bin", "gsettings-desktop-schemas")
        for schema, key, value in [
            ("", "mode", mode),
            ("", "ignore-hosts", "['*.corp.test', '192.0.2.0/24']"),
            (".https", "host", "proxy.test"),
            (".https", "port", "3128"),
            (".socks", "host", "socks.test"),
            (".socks", "port", "1081"),
        ]:
            subprocess.run(["gsettings", "set", f"org.gnome.system.proxy{schema}", key, value], check=True)

    def kde(mode):
        (tmp_path / "kioslaverc").write_text(
            "[Proxy Settings]\nNoProxyFor=.corp.test,192.0.2.0/24\nProxy Config Script=\n"
            f"ProxyType={['none', 'manual', 'auto'].index(mode)}\nReversedException=false\n"
            "httpProxy=\nhttpsProxy=http://proxy.test 3128\nsocksProxy=socks://socks.test 1081\n"
        )

    def save(mode):
        (kde if request.param == "KDE" else gnome)(mode)
        system_settings._desktop_proxies.cache_clear()

    yield save
    system_settings._desktop_proxies.cache_clear()


@pytest.mark.full
def test_the_desktops_setting_is_followed_and_pages_take_it_too(choose):
    assert proxy_for("https://relay.test") is None
    choose("manual")
    assert proxy_for("wss://relay.test") == Proxy("http", "proxy.test", 3128)
    assert proxy_for("http://relay.test") == Proxy("socks5", "socks.test", 1081)
    assert [proxy_for(f"https://{host}") for host in ("hr.corp.test", "192.0.2.7")] == [None, None]
    assert needs_local_proxy()
    for mode in ("auto", "none"):
        choose(mode)
        assert (proxy_for("https://relay.test"), needs_local_proxy()) == (None, False)
        assert script_is_set("https://relay.test") == (mode == "auto")
