"""Signing in to a relay that has an issuer: a code flow with PKCE, around the relay's own with the provider."""

import asyncio
import base64
import hashlib
import html
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2

from pagewire.addresses import relay_url
from pagewire.network import explain, http_client
from pagewire.network.problems import not_a_relay
from pagewire.wire import records
from pagewire.wire.standing import Person
from pagewire.wire.tokens import random_id
from pagewire.wording import Text, text_of

WAIT = 600
"""Seconds for a person to sign in."""
_TIMEOUT = 30
_MAX_CODE = 4096

_DONE = Text("You are signed in to Pagewire. You can close this tab.", "你已登录 Pagewire，可以关闭此标签页。")
_FOREIGN = Text("This answer is for another sign-in. Start again.", "此结果属于另一次登录，请重新开始。")
_PAGE = (
    '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Pagewire</title>'
    '<meta name="color-scheme" content="light dark">'
    '<body style="font:18px/1.5 system-ui;max-width:30em;margin:20vh auto;padding:0 1em"><h1>Pagewire</h1><p>{}'
)


class SignInFailed(Exception):
    """The message says why, in words for the person who tried."""


@dataclass(frozen=True)
class SignIn:
    """What an app keeps, so that its person signs in once."""

    credential: str = field(repr=False)
    person: Person


class Attempt:
    """One try. Send the person to `url`, and give `finish` what comes back."""

    def __init__(self, relay: str, redirect: str | None = None, *, admin: bool = False, authorities: str = "") -> None:
        """With no `redirect`, the relay shows a code to paste. Only a sign-in that asks for `admin` administers."""
        self._relay, self._authorities = relay_url(relay), authorities
        self._verifier, self.state = secrets.token_urlsafe(32), random_id()
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self._verifier.encode()).digest()).decode().rstrip("=")
        query = {"challenge": challenge, "state": self.state, "redirect": redirect, "admin": admin and "1"}
        self.url = f"{self._relay}/signin?{urlencode({key: value for key, value in query.items() if value})}"

    def owns(self, address: str) -> bool:
        """Whether a redirect answers this attempt."""
        return secrets.compare_digest(_query(address).get("state", "").encode(), self.state.encode())

    async def finish(self, answer: str) -> SignIn:
        """`answer` is the code as it was pasted, or the address of the redirect. Raises `SignInFailed`."""
        code = "".join(answer.split()).strip("\"'")
        if "?" in code:
            if not self.owns(code):
                raise SignInFailed(_FOREIGN)
            query = _query(answer.strip())
            if "code" not in query:
                why = _printable(query.get("error_description") or query.get("error", ""))
                raise SignInFailed(Text(f"The sign-in was refused: {why}", f"登录被拒绝：{why}"))
            code = query["code"]
        if not 0 < len(code) <= _MAX_CODE:
            raise SignInFailed(Text("Paste the code that the sign-in page shows.", "请粘贴登录页面显示的代码。"))
        given = await _request(self._relay, "/signin/token", self._authorities, code=code, verifier=self._verifier)
        try:
            return SignIn(str(given["credential"]), records.read(Person, given["person"]))
        except (KeyError, records.BadRecord):
            raise SignInFailed(Text("The relay's answer has no sign-in.", "中继的答复中没有登录信息。")) from None


async def is_required(relay: str, *, authorities: str = "") -> bool:
    """Whether the relay has an issuer. Raises `SignInFailed`."""
    return bool((await _request(relay_url(relay), "/health", authorities)).get("signIn"))


async def end(relay: str, credential: str, *, authorities: str = "") -> None:
    """Sign out. Raises `SignInFailed` if the relay could not be told."""
    await _request(relay_url(relay), "/signin/out", authorities, credential=credential)


async def through_browser(
    relay: str, open_url: Callable[[str], Awaitable[object]], *, admin: bool = False, authorities: str = ""
) -> SignIn:
    """Sign in with a browser on this machine, which comes back to a loopback port. Raises `SignInFailed`."""
    outcome: asyncio.Future[SignIn | SignInFailed] = asyncio.get_running_loop().create_future()
    writers: list[asyncio.StreamWriter] = []
    finishing = asyncio.Lock()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers.append(writer)
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
        except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            return writer.close()
        address = head.partition(" ")[2].partition(" ")[0]
        async with finishing:
            # Any page may send a request to this port, and must not end the attempt.
            ours = attempt.owns(address) and not outcome.done()
            try:
                result = await attempt.finish(address) if ours else SignInFailed(_FOREIGN)
            except SignInFailed as failure:
                result = failure
            writer.write(_response(result, chinese="\r\naccept-language: zh" in head.lower()))
            writer.close()
            if ours and not outcome.done():
                outcome.set_result(result)
        return None

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    redirect = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/signin"
    try:
        attempt = Attempt(relay, redirect, admin=admin, authorities=authorities)
        async with asyncio.timeout(WAIT):
            await open_url(attempt.url)
            result = await outcome
    except TimeoutError:
        minutes = WAIT // 60
        result = SignInFailed(Text(f"Nobody signed in within {minutes} minutes.", f"{minutes} 分钟内没有完成登录。"))
    finally:
        server.close()
        for writer in writers:
            writer.close()
    if isinstance(result, SignInFailed):
        raise result
    return result


def _response(result: SignIn | SignInFailed, *, chinese: bool) -> bytes:
    status, text = ("200 OK", _DONE) if isinstance(result, SignIn) else ("400 Bad Request", text_of(result))
    body = _PAGE.format(html.escape(text.chinese if chinese else text)).encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nCache-Control: no-store\r\nContent-Length: {len(body)}"
    return f"{head}\r\nConnection: close\r\n\r\n".encode() + body


def _query(address: str) -> dict[str, str]:
    try:
        return dict(parse_qsl(urlsplit(address).query))
    except ValueError:
        return {}


def _printable(text: object) -> str:
    """Words from elsewhere, fit for a terminal."""
    return "".join(filter(str.isprintable, str(text)[:300]))


async def _request(relay: str, path: str, authorities: str, **body: str) -> dict[str, Any]:
    try:
        async with http_client(authorities=authorities, timeout=_TIMEOUT) as client:
            response = await (client.post(relay + path, json=body) if body else client.get(relay + path))
    except httpx2.HTTPError as trouble:
        raise SignInFailed(explain(trouble, relay, name=f"the relay at {relay}")) from None
    try:
        answer = dict(response.json()) if response.content else {}
    except (ValueError, TypeError):
        raise SignInFailed(not_a_relay(response).problem) from None
    if not response.is_success:
        why = _printable(answer.get("error") or f"The relay answered with status {response.status_code}.")
        raise SignInFailed(Text(why, f"登录未成功：{why}"))
    return answer
