"""Proxies' passwords that the user typed, and those that were refused. As in a browser, they last for this run."""

import time
from dataclasses import replace

from pagewire.network.proxies import Proxy
from pagewire.signals import Signal

_PAUSE = 300


class Logins:
    def __init__(self) -> None:
        self.typed: dict[str, tuple[str, str]] = {}
        """By the proxy's host."""
        self.wanted = ""
        """The host of a proxy to ask the user about. One refusal asks once, however often the link tries again."""
        self.asked, self.given = Signal(), Signal()
        self._refused_at: dict[Proxy, float] = {}

    def add_to(self, proxy: Proxy) -> Proxy:
        return replace(proxy, login=self.typed.get(proxy.host, proxy.login))

    def is_held_back(self, proxy: Proxy) -> bool:
        """A refused password rests for five minutes. It is often the company login, which retries would lock."""
        return bool(proxy.login) and proxy in self._refused_at and time.monotonic() < self._refused_at[proxy] + _PAUSE

    def refuse(self, proxy: Proxy) -> None:
        is_news = proxy not in self._refused_at and proxy == self.add_to(proxy)
        self._refused_at[proxy] = time.monotonic()
        if is_news:
            self.ask(proxy.host)

    def ask(self, host: str) -> None:
        self.wanted = host
        self.asked()

    def give(self, host: str, user: str, password: str) -> None:
        self.typed[host], self.wanted = (user.strip(), password), ""
        self._refused_at = {proxy: at for proxy, at in self._refused_at.items() if proxy.host != host}
        self.given()

    def forget(self) -> None:
        self.typed, self.wanted, self._refused_at = {}, "", {}


logins = Logins()
