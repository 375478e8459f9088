"""Why a framed page is silent. A browser tells the framing page nothing, so this fetches the address once more."""

import asyncio
import re
from fnmatch import fnmatchcase

import httpx2

from mobile_shell.model.apps import origin_of
from mobile_shell.model.views import Status

_TIMEOUT = 5
_ENOUGH = 256 * 1024
_PASSWORD = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_WINDOW = "The shell's own window (the desktop extra) and the phone app show such pages."


async def probe(url: str, origins: tuple[str, ...], shell: str) -> tuple[Status, str]:
    """The request has none of the browser's cookies, so it cannot tell whether the user is logged in."""
    try:
        async with (
            asyncio.timeout(_TIMEOUT),
            httpx2.AsyncClient(follow_redirects=True) as client,
            client.stream("GET", url, headers={"Accept": "text/html"}) as reply,
        ):
            body = b""
            async for chunk in reply.aiter_bytes():
                if len(body := body + chunk) > _ENOUGH:
                    break
    except (httpx2.HTTPError, TimeoutError) as problem:
        return "error", f"Cannot reach {origin_of(url)}: {str(problem) or 'it did not answer'}."
    landed = origin_of(str(reply.url))
    unlisted = f'its Pagewire script tag lacks data-shell="{shell}"'
    if refuses_frames(reply.headers, shell):
        if landed not in origins:
            return "login", f"The page needs a login at {landed}, which refuses to be shown in a frame. {_WINDOW}"
        return "refused", f"The page refuses to be shown in a frame, which is how a browser shows it. {_WINDOW}"
    if landed not in origins or reply.status_code in (401, 403) or _PASSWORD.search(body):
        return "login", f"The page needs a login. The user must sign in to it in the shell; if they have, {unlisted}."
    if reply.is_error:
        return "error", f"{origin_of(url)} answered {reply.status_code} {reply.reason_phrase}."
    causes = f"it does not load Pagewire, {unlisted}, or it went on to another site for a login"
    return "no_tools", f"The page is open, but has no tools: {causes}."


def refuses_frames(headers: httpx2.Headers, shell: str) -> bool:
    policies = ",".join(headers.get_list("content-security-policy")).lower()
    rules = [rule.split() for rule in re.findall(r"(?:^|[;,])\s*frame-ancestors([^;,]*)", policies)]
    if not rules:
        return bool(re.search(r"deny|sameorigin", headers.get("x-frame-options", ""), re.IGNORECASE))
    forms = (shell, shell.partition("//")[2], "http:")
    return not all(any(fnmatchcase(form, source.rstrip("/")) for source in rule for form in forms) for rule in rules)
