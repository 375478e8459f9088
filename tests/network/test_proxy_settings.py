"""Which proxy an address gets, from settings as people write them."""

import pytest

from pagewire.network import proxies
from pagewire.network.proxies import BadProxy, Proxy, bypasses, parse_proxy, proxy_for


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("proxy.test:3128", Proxy("http", "proxy.test", 3128)),
        (' "HTTP://Proxy.test:3128/" ', Proxy("http", "proxy.test", 3128)),
        ("https://[::1]", Proxy("https", "::1", 443)),
        ("socks5h://proxy.test", Proxy("socks5", "proxy.test", 1080)),
        ("http://CORP%5Cann:a%40b@proxy.test:1", Proxy("http", "proxy.test", 1, ("CORP\\ann", "a@b"))),
        ("ann@corp.test:a@b:/#?密%ab@proxy.test:1", Proxy("http", "proxy.test", 1, ("ann@corp.test", "a@b:/#?密%ab"))),
    ],
)
def test_a_proxy_is_read_as_it_was_meant(setting, expected):
    assert parse_proxy(setting) == expected


@pytest.mark.parametrize("setting", ["ftp://a:secret@proxy.test", "http://ann:secret", "a:secret@", "a:secret@b:99999"])
def test_a_bad_setting_is_refused_without_being_quoted(setting):
    with pytest.raises(BadProxy, match="must read") as refusal:
        parse_proxy(setting)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("rules", "inside", "outside"),
    [
        ("a.test, CORP.test", "hr.corp.test", "notcorp.test"),
        (".corp.test", "corp.test", "corp.test.evil.test"),
        ("*.corp.test;<local>", "hr.corp.test", "hr.test"),
        ("*.corp.test;<local>", "intranet", "2001:db8::1"),
        ("192.0.2.0/24", "192.0.2.7", "198.51.100.7"),
        ("192.0/16", "192.0.2.7", "198.51.100.7"),
        ("192.0.2.*", "192.0.2.7", "198.51.100.7"),
        ("[2001:db8::1]", "2001:db8::1", "2001:db8::2"),
        ("a.test:443 b.test:80", "a.test", "b.test"),
    ],
)
def test_bypass_lists_of_each_system_are_understood(rules, inside, outside):
    assert bypasses(rules, inside, 443)
    assert not bypasses(rules, outside, 443)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.1", "[::1]", "LocalHost.", "a.localhost", "[::ffff:127.0.0.1]"])
def test_loopback_is_direct_even_with_a_broken_setting(host, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "ftp://")
    assert proxy_for(f"https://{host}:1/") is None


def test_a_socket_goes_the_way_of_http_and_the_environment_comes_before_the_system(monkeypatch):
    def ways():
        found = [proxy_for(f"{scheme}://relay.test/") for scheme in ("http", "ws", "https", "wss")]
        return [proxy and proxy.host for proxy in found]

    monkeypatch.setattr(proxies, "system_proxies", lambda: {"https": "http://system:1", "no": "*.corp.test"})
    monkeypatch.setenv("NO_PROXY", "own.test")
    assert ways() == [None, None, "system", "system"]
    assert [proxy_for(f"https://{host}") for host in ("hr.corp.test", "own.test")] == [None, None]
    monkeypatch.setenv("ALL_PROXY", "socks5://all")
    monkeypatch.setenv("http_proxy", "plain:1")
    assert ways() == ["plain", "plain", "all", "all"]
    monkeypatch.setenv("NO_PROXY", "*")
    assert ways() == [None] * 4
