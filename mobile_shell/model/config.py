"""A company's set-up: one TOML file, built into the app or handed out as a link."""

import base64
import difflib
import json
import re
import tomllib
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx2

from mobile_shell.model.apps import MAX_ID, App, origin_of, suggest_id, unused, web_address
from mobile_shell.model.errors import ShellError
from pagewire.addresses import relay_url

MAX_SIZE = 256 * 1024
_TOO_LARGE = f"The set-up is over the limit of {MAX_SIZE // 1024} KiB."


@dataclass(frozen=True)
class Config:
    relay: str | None = None
    key: str | None = field(default=None, repr=False)
    apps: tuple[App, ...] = ()
    name: str = ""
    """The company's."""


def load_config(path: str | Path) -> Config:
    try:
        with open(path, "rb") as file:
            return parse_config(file.read(MAX_SIZE + 1))
    except OSError as problem:
        raise ShellError(f"Cannot read {path}: {problem.strerror}.") from None
    except ShellError as problem:
        raise ShellError(f"{path}: {problem}") from None


def parse_config(data: bytes | str) -> Config:
    if len(data) > MAX_SIZE:
        raise ShellError(_TOO_LARGE)
    try:
        text = (data.encode() if isinstance(data, str) else data).decode("utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeError:
        raise ShellError("The set-up is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as problem:
        raise ShellError(f"The set-up is not valid TOML{_key_at(text, str(problem))}: {problem}.") from None
    except RecursionError:
        raise ShellError("The set-up is nested too deeply.") from None
    _only(table, ("name", "relay", "key", "apps"), "")
    relay = _text(table, "relay", "")
    try:
        relay = relay and relay_url(relay)
    except ValueError as problem:
        raise ShellError(f'"relay": {problem}.') from None
    entries = table.get("apps", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ShellError('"apps" must be a list. Start each app with the line [[apps]].')
    if not relay and not entries:
        raise ShellError('The set-up has neither "relay" nor "apps".')
    return Config(relay or None, _text(table, "key", "") or None, _apps(entries), _text(table, "name", ""))


def _key_at(text: str, problem: str) -> str:
    """The key on the line that tomllib names. The value stays out of it, since it may be the join key."""
    line = re.search(r"at line (\d+)", problem)
    key = re.match(r"\s*([\w-]+)\s*[=:＝：]", text.rstrip(" ").split("\n")[int(line[1]) - 1 if line else -1])
    return f' at "{key[1]}", which must read {key[1]} = "…" with plain quotes and spaces' if key else ""


def _only(table: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key.strip().lower(), known, 1)
            if where and key in ("relay", "key"):
                advice = "It belongs above the first [[apps]]."
            else:
                advice = f'Did you mean "{close[0]}"?' if close else f"The keys are {', '.join(known)}."
            raise ShellError(f'Unknown key "{key}"{where}. {advice}')


def _text(table: dict[str, Any], key: str, where: str, *, required: bool = False) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise ShellError(f'"{key}"{where} must be text in quotes.')
    if required and not value.strip():
        raise ShellError(f'"{key}"{where} is missing.')
    # Text copied from a web page or a chat brings no-break and full-width spaces.
    return " ".join(value.split())


def _address(text: str, key: str, where: str) -> str:
    try:
        return web_address(text)
    except ShellError as problem:
        raise ShellError(f'"{key}"{where}: {problem}') from None


def _apps(entries: list[dict[str, Any]]) -> tuple[App, ...]:
    apps = []
    taken: set[str] = set()
    names: set[str] = set()
    for number, entry in enumerate(entries, 1):
        app = _app(entry, f" in app {number}")
        for key, value, seen in (("id", app.id, taken), ("name", app.name.casefold(), names)):
            if value and value in seen:
                raise ShellError(f'"{key}" in app {number} is that of an earlier app.')
            seen.add(value)
        apps.append(app)
    for index, app in enumerate(apps):
        apps[index] = replace(app, id=app.id or unused(suggest_id(app.name, app.url), taken))
        taken.add(apps[index].id)
    return tuple(apps)


def _app(entry: dict[str, Any], where: str) -> App:
    _only(entry, ("name", "url", "id", "description", "origins"), where)
    name = _text(entry, "name", where, required=True)
    url = _address(_text(entry, "url", where, required=True), "url", where)
    chosen = _text(entry, "id", where)
    if not re.fullmatch(rf"[a-z0-9-]{{0,{MAX_ID + 4}}}", chosen):
        raise ShellError(f'"id"{where} must be at most {MAX_ID + 4} small letters, digits and dashes.')
    others = entry.get("origins", [])
    if not isinstance(others, list) or not all(isinstance(other, str) and "*" not in other for other in others):
        raise ShellError(f'"origins"{where} must be a list of exact addresses, such as ["https://files.example.com"].')
    origins = tuple(origin_of(_address(other, "origins", where)) for other in others)
    return App(chosen, name, url, _text(entry, "description", where), origins)


def to_toml(config: Config) -> str:
    def lines(**values: object) -> str:
        # TOML reads JSON's strings and lists, but wants DEL escaped too.
        pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items() if value)
        return "".join(pairs).replace("\x7f", "\\u007f")

    return lines(name=config.name, relay=config.relay, key=config.key) + "".join(
        "[[apps]]\n" + lines(id=app.id, name=app.name, url=app.url, description=app.description, origins=app.origins)
        for app in config.apps
    )


def setup_link(config: Config) -> str:
    """A link that holds the whole set-up, join key included."""
    packed = base64.urlsafe_b64encode(zlib.compress(to_toml(config).encode(), 9))
    return f"pagewire://setup?config={packed.decode().rstrip('=')}"


async def read_setup(text: str) -> Config:
    """The set-up in a `setup_link`, or in the file at a web address. Nothing is applied."""
    link = "".join(text.split())
    # Flet hands an app only the path and query of a deep link.
    if not link.lower().startswith(("pagewire:", "/")):
        return parse_config(await _download(web_address(text)))
    unpacker = zlib.decompressobj()
    try:
        packed = parse_qs(urlsplit(link).query)["config"][0]
        data = unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_SIZE + 1)
    except (KeyError, ValueError, zlib.error):
        data = b""
    if not unpacker.eof and len(data) <= MAX_SIZE:
        raise ShellError("This is not a whole Pagewire set-up link. It may have been cut short.")
    return parse_config(data)


async def _download(url: str) -> bytes:
    data = b""
    try:
        async with httpx2.AsyncClient(follow_redirects=True, timeout=15) as client, client.stream("GET", url) as reply:
            if not reply.is_success:
                raise ShellError(f"{origin_of(url)} answered {reply.status_code} instead of a set-up file.")
            async for chunk in reply.aiter_bytes():
                data += chunk
                if len(data) > MAX_SIZE:
                    raise ShellError(_TOO_LARGE)
    except httpx2.HTTPError as problem:
        raise ShellError(f"Cannot reach {origin_of(url)}: {str(problem) or 'it did not answer'}.") from None
    if data.lstrip().startswith(b"<"):
        raise ShellError("This address is a web page, not a set-up file.")
    return data
