"""Why an address cannot be reached, as data and as a sentence."""

import contextlib
import socket
import ssl
from collections.abc import Iterator
from typing import Literal, Self

import httpx2

from pagewire.network.proxies import BadProxy, Proxy, ProxyScript, host_and_port, proxy_for, script_is_set

Cause = Literal[
    "untrusted",
    "wrong_name",
    "expired",
    "proxy_password",
    "proxy_refused",
    "proxy_failed",
    "proxy_unreachable",
    "pac",
    "bad_setting",
    "not_found",
    "refused",
    "timeout",
    "not_a_relay",
    "other",
]

_REASONS: dict[Cause, str] = {
    "untrusted": "its certificate comes from an authority that this device does not trust",
    "wrong_name": "its certificate is for another name",
    "expired": "its certificate has expired, or this device's clock is wrong",
    "proxy_password": "{proxy} wants a user name and password, and has not been given the right ones",
    "proxy_refused": "{proxy} does not allow it",
    "proxy_failed": "{proxy} could not connect to it",
    "proxy_unreachable": "{proxy} does not answer",
    "pac": "this device picks its proxy with a PAC file, which Pagewire cannot read",
    "bad_setting": "a setting is wrong",
    "not_found": "its name was not found",
    "refused": "it refused the connection",
    "timeout": "it does not answer",
    "not_a_relay": "it does not answer as a Pagewire relay does",
    "other": "the connection failed",
}
# The codes of OpenSSL, then of Windows and macOS, whose own verifiers `truststore` calls.
_CERTIFICATE_CODES: dict[int, Cause] = {
    **dict.fromkeys((9, 10, 0x800B0101, -67818, -67819), "expired"),
    **dict.fromkeys((62, 64, 0x800B010F, -67602), "wrong_name"),
}


class Problem(str):
    """An English sentence that keeps its facts, so that a screen can word it anew. It never holds a password."""

    cause: Cause
    host: str
    proxy: str
    """The host and port of the proxy on the way, if there is one."""
    detail: str
    """What a library or the proxy said, in English."""

    def __new__(cls, cause: Cause, host: str, proxy: str = "", detail: str = "", *, name: str = "") -> Self:
        reason = _REASONS[cause].format(proxy=f"the proxy {proxy}".strip())
        way = f" through the proxy {proxy}" if proxy and not cause.startswith("proxy") else ""
        self = super().__new__(cls, f"Cannot reach {name or host}{way}: {reason}{f' ({detail})' if detail else ''}.")
        self.cause, self.host, self.proxy, self.detail = cause, host, proxy, detail
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Unreachable(httpx2.ConnectError):
    """No connection was made, so the server got nothing."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def explain(error: BaseException, url: str, *, name: str = "") -> Problem:
    """The problem behind a failed request to `url`, however libraries wrapped it. `name` is for the sentence."""
    for link in _chain(error):
        if link.args and isinstance(known := link.args[0], Problem):
            return Problem(known.cause, known.host, known.proxy, known.detail, name=name)
    host, proxy = url, None
    with contextlib.suppress(ValueError):
        host = host_and_port(url)[0]
        proxy = proxy_for(url)
    cause, detail = _classify(error)
    if cause in ("not_found", "refused") and proxy:
        # Only the proxy's name is looked up here, and only its port is dialled.
        cause, detail = "proxy_unreachable", _REASONS[cause]
    elif cause in ("not_found", "refused", "timeout") and not proxy and script_is_set(url):
        cause, detail = "pac", f"without a proxy, {_REASONS[cause]}"
    return Problem(cause, host, proxy.address if proxy else "", detail, name=name)


def proxy_error(cause: Cause, proxy: Proxy, url: str, detail: str = "") -> Unreachable:
    return Unreachable(Problem(cause, host_and_port(url)[0], proxy.address, detail))


def proxy_status_error(status: int, proxy: Proxy, url: str) -> Unreachable:
    """For an HTTP proxy's answer."""
    cause: Cause = "proxy_password" if status == 407 else "proxy_failed" if status >= 500 else "proxy_refused"
    return proxy_error(cause, proxy, url, f"status {status}")


def _classify(error: BaseException) -> tuple[Cause, str]:
    for link in _chain(error):
        match link:
            case ssl.SSLCertVerificationError():
                cause = _CERTIFICATE_CODES.get(link.verify_code, "untrusted")
                return cause, link.verify_message.removesuffix(".") if cause == "untrusted" else ""
            case ProxyScript():
                return "pac", ""
            case BadProxy():
                return "bad_setting", str(link)
            case socket.gaierror():
                return "not_found", ""
            case ConnectionRefusedError():
                return "refused", ""
            case TimeoutError() | httpx2.TimeoutException():
                return "timeout", ""
    said = next((str(link) for link in _chain(error) if str(link) and not isinstance(link, BaseExceptionGroup)), "")
    return "other", "".join(filter(str.isprintable, said))[:200].removesuffix(".")


def _chain(error: BaseException) -> Iterator[BaseException]:
    waiting, seen = [error], set[int]()
    while waiting:
        if id(link := waiting.pop(0)) in seen:
            continue
        seen.add(id(link))
        yield link
        # httpcore raises `from None`, and leaves the cause as the argument and the context.
        inner = [link.__cause__ or link.__context__, *link.args, *getattr(link, "exceptions", ())]
        waiting += [other for other in inner if isinstance(other, BaseException)]
