"""Why a framed page is silent. A browser tells the framing page nothing, so this fetches the address once more."""

import asyncio
import html
import re
from fnmatch import fnmatchcase

import httpx2

from mobile_shell.model.apps import origin_of
from mobile_shell.model.diagnosis import Diagnosis, unreachable
from pagewire.network import explain, http_client

_TIMEOUT = 5
_ENOUGH = 256 * 1024
_TAG = re.compile(rb"<script[^<>]{0,500}pagewire", re.IGNORECASE)
_PASSWORD = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_TITLE = re.compile(r"<title[^<>]{0,200}>([^<]{0,2000})</title", re.IGNORECASE)
_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset\s*=\s*["']?([\w-]{1,40})""", re.IGNORECASE)


async def probe(url: str, origins: tuple[str, ...], shell: str) -> Diagnosis:
    """The request has none of the browser's cookies, so it cannot tell whether the user is logged in."""
    try:
        async with (
            asyncio.timeout(2 * _TIMEOUT),
            http_client(follow_redirects=True, timeout=_TIMEOUT) as client,
            client.stream("GET", url, headers={"Accept": "text/html"}) as reply,
        ):
            body = b""
            async for chunk in reply.aiter_bytes():
                if len(body := body + chunk) > _ENOUGH:
                    break
    except (httpx2.ReadTimeout, TimeoutError):
        # The site is only slow. The browser has its page, perhaps a login, which an error would hide.
        return Diagnosis("not_joined", origin_of(url), shell)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # After a redirect, the site at fault is not the one that was asked for.
        failed = str(error.request.url) if isinstance(error, httpx2.RequestError) else url
        return unreachable(origin_of(failed), explain(error, failed))
    landed = origin_of(str(reply.url))
    if refuses_frames(reply.headers, shell):
        return Diagnosis("refuses_frames" if landed in origins else "login_refuses_frames", landed)
    if landed not in origins or reply.status_code in (401, 403) or _PASSWORD.search(body):
        return Diagnosis("needs_login", landed)
    if reply.is_error:
        return Diagnosis("http_error", landed, f"{reply.status_code} {reply.reason_phrase}")
    title = title_of(body, reply.charset_encoding)
    if _TAG.search(body) and shell.encode() not in body:
        return Diagnosis("shell_not_listed", landed, shell, title=title)
    # A bundle may hold the script.
    return Diagnosis("not_joined" if b"<script" in body.lower() else "no_script", landed, shell, title=title)


def title_of(body: bytes, charset: str | None) -> str:
    """Empty if the page has none, or it cannot be read in the page's encoding."""
    meta = _CHARSET.search(body)
    try:
        text = body.decode(charset or (meta[1].decode() if meta else "utf-8"), "replace")
    except (LookupError, ValueError):
        return ""
    found = _TITLE.search(text)
    return html.unescape(found[1]) if found and "\ufffd" not in found[1] else ""


def refuses_frames(headers: httpx2.Headers, shell: str) -> bool:
    policies = ",".join(headers.get_list("content-security-policy")).lower()
    rules = [rule.split() for rule in re.findall(r"(?:^|[;,])\s*frame-ancestors([^;,]*)", policies)]
    if not rules:
        return bool(re.search(r"deny|sameorigin", headers.get("x-frame-options", ""), re.IGNORECASE))
    forms = (shell, shell.partition("//")[2], "http:")
    return not all(any(fnmatchcase(form, source.rstrip("/")) for source in rule for form in forms) for rule in rules)
