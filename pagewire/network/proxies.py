"""Which proxy leads to an address, going by the environment or else by the system's settings."""

import contextlib
import ipaddress
import re
import urllib.request
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from pagewire.network.system_settings import system_has_script, system_proxies
from pagewire.wording import Text

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "socks5": 1080}


class BadProxy(ValueError):
    """The setting is not a proxy's address. The message never quotes it, since it may hold a password."""


class ProxyScript(BadProxy):
    """The setting names a PAC file."""


@dataclass(frozen=True)
class Proxy:
    scheme: str
    """`http`, `https` or `socks5`."""
    host: str
    port: int
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def proxy_for(url: str) -> Proxy | None:
    """None means directly. A WebSocket goes the way of the HTTP that it begins as. Raises `BadProxy`."""
    host, port = host_and_port(url)
    if _is_loopback(host):
        return None
    environment = urllib.request.getproxies_environment()
    settings = environment if _names_a_proxy(environment) else system_proxies()
    scheme = "https" if is_secure(url) else "http"
    setting = (
        settings.get(scheme)
        or settings.get("all")
        or re.sub(r"^(\w+://)?(?=.)", "socks5://", settings.get("socks", ""))
    )
    if not setting.strip() or bypasses(f"{settings.get('no', '')},{environment.get('no', '')}", host, port):
        return None
    return parse_proxy(setting)


def set_in_environment() -> bool:
    return _names_a_proxy(urllib.request.getproxies_environment())


def set_in_system() -> bool:
    return _names_a_proxy(system_proxies())


def host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return (parts.hostname or "").removesuffix("."), parts.port or _PORTS.get(parts.scheme, 80)


def is_secure(url: str) -> bool:
    return url.lower().startswith(("https:", "wss:"))


def parse_proxy(setting: str) -> Proxy:
    """People paste passwords unescaped, so the login is whatever stands before the last `@`."""
    typed = re.fullmatch(r"(?:(\w+)://)?(?:(.*)@)?([^@]*)", setting.strip().strip("\"'"), re.DOTALL)
    assert typed
    scheme = re.sub(r"^socks.*", "socks5", (typed[1] or "http").lower())
    if re.search(r"\.(pac|dat)(\?|$)", typed[3], re.IGNORECASE):
        raise ProxyScript("the proxy setting names a PAC file")
    login = None
    if typed[2]:
        user, _, password = typed[2].partition(":")
        login = _unescaped(user), _unescaped(password)
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{typed[3]}")
        if scheme in ("http", "https", "socks5") and re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
            return Proxy(scheme, str(parts.hostname), parts.port or _PORTS[scheme], login)
    forms = "http://[USER:PASSWORD@]HOST:PORT", "socks5://[USER:PASSWORD@]HOST:PORT"
    raise BadProxy(Text("the proxy must read {} or {}".format(*forms), "代理应写成 {} 或 {}".format(*forms)))


def bypasses(rules: str, host: str, port: int) -> bool:
    """Reads the lists of `NO_PROXY`, Windows and macOS: domains, wildcards, networks, ports and `<local>`."""
    return any(_matches(rule, host, port) for rule in re.findall(r"[^\s,;\"']+", rules.lower()))


def script_is_set(url: str) -> bool:
    """Whether the system picks the proxy for `url` with a PAC file, which only a browser can run."""
    if set_in_environment() or _is_loopback(host_and_port(url)[0]):
        return False
    return "auto" in urllib.request.getproxies_environment() or system_has_script()


def _names_a_proxy(settings: dict[str, str]) -> bool:
    return bool({"http", "https", "all", "socks"} & settings.keys())


def _matches(rule: str, host: str, port: int) -> bool:
    if rule == "<local>":
        return not re.search("[.:]", host)
    rule = rule.rpartition("://")[2].removesuffix("/").removesuffix(f":{port}").strip("[]")
    # macOS leaves out a network's zeros, as in 169.254/16.
    if short := re.fullmatch(r"(\d+(?:\.\d+){0,2})(/\d+)", rule):
        rule = short[1] + ".0" * (3 - short[1].count(".")) + short[2]
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False)
    rule = rule.strip(".")
    return fnmatchcase(host, rule) or host.endswith(f".{rule}")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback or address.is_unspecified


def _unescaped(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text
