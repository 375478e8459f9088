"""Why an address cannot be reached, as data and as a sentence."""

import contextlib
import socket
import ssl
from collections.abc import Iterator
from typing import Literal, Self

import httpx2

from pagewire.network.proxies import BadProxy, Proxy, ProxyScript, host_and_port, proxy_for, script_is_set
from pagewire.wording import Text, text_of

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
    "relay_down",
    "other",
]

_REASONS: dict[Cause, Text] = {
    "untrusted": Text(
        "its certificate comes from an authority that this device does not trust", "它的证书来自本机不信任的颁发机构"
    ),
    "wrong_name": Text("its certificate is for another name", "它的证书属于另一个域名"),
    "expired": Text("its certificate has expired, or this device's clock is wrong", "它的证书已过期，或本机时间不准"),
    "proxy_password": Text("{proxy} wants the right user name and password", "{proxy}需要正确的用户名和密码"),
    "proxy_refused": Text("{proxy} does not allow it", "{proxy}不允许访问"),
    "proxy_failed": Text("{proxy} could not connect to it", "{proxy}无法连接到它"),
    "proxy_unreachable": Text("{proxy} does not answer", "{proxy}没有响应"),
    "pac": Text(
        "this device picks its proxy with a PAC file, which Pagewire cannot read",
        "本机通过 PAC 文件选择代理，而 Pagewire 无法读取该文件",
    ),
    "bad_setting": Text("a network setting is wrong", "网络设置有误"),
    "not_found": Text("its name was not found", "找不到该域名"),
    "refused": Text("it refused the connection", "对方拒绝了连接"),
    "timeout": Text("it does not answer", "对方没有响应"),
    "not_a_relay": Text("it does not answer as a Pagewire relay does", "它不是 Pagewire 中继"),
    "relay_down": Text("it is down or restarting", "它已停止运行或正在重启"),
    "other": Text("the connection failed", "连接失败"),
}
_ADVICE: dict[Cause, Text] = {
    "untrusted": Text(" Ask IT for your company's certificate authority.", "请向 IT 索取公司的证书颁发机构证书。"),
    "proxy_refused": Text(" Ask IT to allow it.", "请联系 IT 放行。"),
    "proxy_unreachable": Text(" Check that you are on the company's network or VPN.", "请确认已连接公司网络或 VPN。"),
    "pac": Text(" Ask IT to set HTTPS_PROXY.", "请联系 IT 设置 HTTPS_PROXY。"),
    "not_a_relay": Text(
        " Check the address. A network that blocks it or wants a login also causes this.",
        "请检查地址。网络拦截了该地址或要求登录时也会如此。",
    ),
    "not_found": Text(" Check the address, and the network or VPN.", "请检查地址，以及网络或 VPN。"),
}
# The codes of OpenSSL, then of Windows and macOS, whose own verifiers `truststore` calls.
_CERTIFICATE_CODES: dict[int, Cause] = {
    **dict.fromkeys((9, 10, 0x800B0101, -67818, -67819), "expired"),
    **dict.fromkeys((62, 64, 0x800B010F, -67602), "wrong_name"),
}


class Problem(Text):
    """A sentence that keeps its facts, so that nobody has to match its words. It never holds a password."""

    cause: Cause
    host: str
    proxy: str
    """The host and port of the proxy on the way, if there is one."""
    detail: str
    """What a library or the proxy said."""

    def __new__(cls, cause: Cause, host: str, proxy: str = "", detail: str = "", *, name: str = "") -> Self:
        reason, advice = _REASONS[cause], _ADVICE.get(cause, Text(""))
        via = Text(f"the proxy {proxy}", f"代理服务器 {proxy} ") if proxy else Text("the proxy", "代理服务器")
        way = Text(f" through {via}", f"通过{via.chinese}") if proxy and "{proxy}" not in reason else Text("")
        aside = Text(f" ({detail})", f"（{text_of(detail).chinese}）") if detail else Text("")
        why = Text(reason.format(proxy=via), reason.chinese.format(proxy=via.chinese))
        self = super().__new__(
            cls,
            f"Cannot reach {name or host}{way}: {why}{aside}.{advice}",
            f"无法{way.chinese}连接 {host}：{why.chinese}{aside.chinese}。{advice.chinese}",
        )
        self.cause, self.host, self.proxy, self.detail = cause, host, proxy, detail
        return self

    def __reduce__(self) -> tuple[type[Text], tuple[str, str]]:
        return Text, (str(self), self.chinese)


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
        direct = _REASONS[cause]
        cause, detail = "pac", Text(f"without a proxy, {direct}", f"不经代理时，{direct.chinese}")
    return Problem(cause, host, proxy.address if proxy else "", detail, name=name)


def proxy_error(cause: Cause, proxy: Proxy, url: str, detail: str = "") -> Unreachable:
    return Unreachable(Problem(cause, host_and_port(url)[0], proxy.address, detail))


def proxy_status_error(status: int, proxy: Proxy, url: str) -> Unreachable:
    """For an HTTP proxy's answer."""
    cause: Cause = "proxy_password" if status == 407 else "proxy_failed" if status >= 500 else "proxy_refused"
    return proxy_error(cause, proxy, url, Text(f"status {status}", f"状态码 {status}"))


def not_a_relay(response: httpx2.Response) -> Unreachable:
    """For an answer that no relay gives. A proxy that signs anew shows its own web page in the server's place."""
    url, status = str(response.url), response.status_code
    proxy, is_page = proxy_for(url), "html" in response.headers.get("content-type", "")
    if proxy and is_page and status in (403, 451, 502, 503, 504):
        return proxy_status_error(status, proxy, url)
    detail = Text(f"{response.url.path} gave status {status}", f"{response.url.path} 返回了 {status}")
    cause: Cause = "relay_down" if status in (502, 503, 504) else "not_a_relay"
    return Unreachable(Problem(cause, response.url.host, proxy.address if proxy else "", detail))


def _classify(error: BaseException) -> tuple[Cause, str]:
    for link in _chain(error):
        match link:
            case ssl.SSLCertVerificationError():
                cause = _CERTIFICATE_CODES.get(link.verify_code, "untrusted")
                return cause, link.verify_message.removesuffix(".") if cause == "untrusted" else ""
            case ProxyScript():
                return "pac", ""
            case BadProxy():
                return "bad_setting", text_of(link)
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
