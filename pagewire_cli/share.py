"""A small MCP host for one command. The official client takes a second to import, and rounds long numbers."""

import argparse
import asyncio
import itertools
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2

from pagewire.network import Unreachable, explain, http_client
from pagewire.wire import jsonrpc
from pagewire.wire.exact import parse
from pagewire.wire.failures import FATE_KEY, Fate, marks_of
from pagewire.wire.jsonrpc import Message, member
from pagewire_cli.terminal import show

EXIT_CODES: dict[Fate, int] = {"ran": 1, "not_run": 3, "unknown": 4}

_VERSION = "2025-11-25"
_HELLO = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "pagewire command", "version": "1"}}
# The relay sends something far more often than this while a call waits.
_SILENCE = 300


class RequestFailed(Exception):
    def __init__(self, text: str, fate: Fate = "not_run") -> None:
        super().__init__(text)
        self.fate = fate


def fate_in(response: Message) -> Fate:
    """Of a failed call. One that names none may have run."""
    named = marks_of(response).get(FATE_KEY)
    return next((fate for fate in EXIT_CODES if fate == named), "unknown")


def share_url(text: str) -> str:
    with suppress(httpx2.InvalidURL, ValueError):
        if (url := httpx2.URL(text.strip())).scheme in ("http", "https") and url.host:
            return str(url)
    raise argparse.ArgumentTypeError("it must be a share's address, such as https://RELAY/TOKEN/mcp")


class Share:
    """One session of the legacy era, which needs no header that depends on a tool's schema."""

    def __init__(self, http: httpx2.AsyncClient, url: str) -> None:
        self._http, self._url = http, url
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"}
        self._ids = itertools.count(1)

    async def open(self) -> None:
        await self.request("initialize", _HELLO)
        self._headers["MCP-Protocol-Version"] = _VERSION
        await self._post(jsonrpc.notification("notifications/initialized"), "not_run")

    async def close(self) -> None:
        """Also cancels a call that still runs."""
        if "Mcp-Session-Id" in self._headers:
            with suppress(httpx2.HTTPError, Unreachable):
                await self._http.delete(self._url, headers=self._headers, timeout=5)

    async def request(self, method: str, params: Message) -> Message:
        """The result. Raises `RequestFailed`."""
        doubt: Fate = "unknown" if method == "tools/call" else "not_run"
        answer = await self._post({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}, doubt)
        if session := answer.headers.get("mcp-session-id"):
            self._headers["Mcp-Session-Id"] = session
        response: Message = {}
        with suppress(ValueError, RecursionError):
            response = member({"": parse(answer.text)}, "")
        if isinstance(response.get("result"), dict):
            return member(response, "result")
        if answer.status_code == 404:
            raise RequestFailed("No share has this address. It may have ended: ask for a new one.", doubt)
        text = member(response, "error").get("message") or f"The answer (HTTP {answer.status_code}) is not MCP."
        raise RequestFailed(str(text), fate_in(response) if doubt == "unknown" else doubt)

    async def _post(self, message: Message, doubt: Fate) -> httpx2.Response:
        try:
            return await self._http.post(self._url, content=jsonrpc.dumps(message), headers=self._headers)
        except Unreachable as error:
            raise RequestFailed(explain(error, self._url)) from None
        except httpx2.HTTPError as error:
            warning = " The call may have run: check before you repeat it." if doubt == "unknown" else ""
            raise RequestFailed(explain(error, self._url) + warning, doubt) from None


def with_share(command: str, url: str, work: Callable[[Share], Awaitable[int]]) -> int:
    """The exit code of `work`, or that of the failure's fate."""

    async def session() -> int:
        async with http_client(timeout=httpx2.Timeout(_SILENCE, connect=20)) as http:
            share = Share(http, url)
            try:
                await share.open()
                return await work(share)
            finally:
                await share.close()

    try:
        return asyncio.run(session())
    except RequestFailed as failure:
        show(f"pagewire {command}: {failure}", sys.stderr)
        return EXIT_CODES[failure.fate]
