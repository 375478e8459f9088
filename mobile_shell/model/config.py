"""A company's set-up: one TOML file, built into the app or handed out as a link."""

import base64
import re
import tomllib
import unicodedata
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx2
import tomli_w

from mobile_shell.model.apps import App, origin_of, suggest_id, unused, web_address
from mobile_shell.model.config_schema import validate
from mobile_shell.model.errors import ShellError, because
from pagewire.addresses import relay_url
from pagewire.network import explain, http_client
from pagewire.wording import text_of

MAX_SIZE = 256 * 1024
_TOO_LARGE = (f"The set-up is over the limit of {MAX_SIZE // 1024} KiB.", f"配置超过了 {MAX_SIZE // 1024} KiB 的上限。")


@dataclass(frozen=True)
class Config:
    """A set-up: the relay, its join key and the company's apps."""

    relay: str | None = None
    key: str | None = field(default=None, repr=False)
    apps: tuple[App, ...] = ()
    name: str = ""
    """The company's."""
    authorities: str = field(default="", repr=False)
    """Certificate authorities to trust beside the system's, as PEM."""

    def over(self, before: "Config") -> "Config":
        """This set-up, with what it leaves out taken from `before`. One for another relay takes nothing."""
        if self.relay not in (None, before.relay):
            return self
        key = (self.key if self.relay else None) or before.key
        authorities = self.authorities or ("" if self.relay else before.authorities)
        apps = self.apps if self.apps or self.relay or not self.authorities else before.apps
        return replace(
            self, apps=apps, relay=before.relay, key=key, name=self.name or before.name, authorities=authorities
        )


def relay_address(typed: str) -> str:
    """A relay's base URL, from its address as people type it, or from a share's URL or pair page on it."""
    text = unicodedata.normalize("NFKC", typed).strip().strip("\"'<>“”‘’")
    if not text:
        raise ShellError("Type the relay's address.", "请输入中继地址。")
    base = relay_url(web_address(re.sub(r"(?i)^ws(?=s?://)", "http", text)))
    return re.sub(r"/(pair|[\w-]{44}/(mcp|sse))$", "", base)


def load_config(path: str | Path) -> Config:
    try:
        with open(path, "rb") as file:
            return parse_config(file.read(MAX_SIZE + 1))
    except OSError as problem:
        raise because(f"Cannot read {path}", f"无法读取 {path}", problem) from None
    except ShellError as problem:
        raise because(str(path), str(path), problem) from None


def parse_config(data: bytes | str) -> Config:
    if len(data) > MAX_SIZE:
        raise ShellError(*_TOO_LARGE)
    try:
        text = (data.encode() if isinstance(data, str) else data).decode("utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeError:
        raise ShellError(
            "The set-up is not UTF-8 text. Save it again with the encoding UTF-8.",
            "配置不是 UTF-8 文本，请用 UTF-8 编码重新保存。",
        ) from None
    except tomllib.TOMLDecodeError as problem:
        key = _key_at(text, str(problem))
        raise because(
            "The set-up is not valid TOML"
            + (key and f' at "{key}", which must read {key} = "…" with plain quotes and spaces'),
            "配置不是有效的 TOML" + (key and f'，“{key}”应写成 {key} = "…"，并使用半角引号和空格'),
            problem,
        ) from None
    except RecursionError:
        raise ShellError("The set-up is nested too deeply.", "配置的嵌套层级过深。") from None
    table = validate(table)
    if not (table["relay"] or table["apps"] or table["authorities"]):
        raise ShellError('The set-up has neither "relay" nor "apps".', "配置中既没有“relay”也没有“apps”。")
    return Config(
        table["relay"] or None, table["key"] or None, _apps(table["apps"]), table["name"], table["authorities"]
    )


def _key_at(text: str, problem: str) -> str:
    """The key on the line that tomllib names. The value stays out of it, since it may be the join key."""
    line = re.search(r"at line (\d+)", problem)
    key = re.match(r"\s*([\w-]+)\s*[=:＝：]", text.rstrip(" ").split("\n")[int(line[1]) - 1 if line else -1])
    return key[1] if key else ""


def _apps(entries: list[dict[str, Any]]) -> tuple[App, ...]:
    """An app that has no id gets one that no other has."""
    taken = {entry["id"] for entry in entries}
    for entry in entries:
        entry["id"] = entry["id"] or unused(suggest_id(entry["name"], entry["url"]), taken)
        taken.add(entry["id"])
    return tuple(App(**entry) for entry in entries)


def to_toml(config: Config) -> str:
    def table(**values: object) -> dict[str, object]:
        return {key: value for key, value in values.items() if value}

    apps = [
        table(id=app.id, name=app.name, url=app.url, description=app.description, origins=app.origins)
        for app in config.apps
    ]
    return tomli_w.dumps(
        table(name=config.name, relay=config.relay, key=config.key, authorities=config.authorities, apps=apps),
        multiline_strings=True,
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
        raise ShellError(
            "This is not a whole Pagewire set-up link. It may have been cut short.",
            "这不是完整的 Pagewire 配置链接，可能被截断了。",
        )
    return parse_config(data)


async def _download(url: str) -> bytes:
    data = b""
    try:
        async with http_client(follow_redirects=True, timeout=15) as client, client.stream("GET", url) as reply:
            if not reply.is_success:
                raise ShellError(
                    f"{origin_of(url)} answered {reply.status_code} instead of a set-up file.",
                    f"{origin_of(url)} 返回了 {reply.status_code}，而不是配置文件。",
                )
            async for chunk in reply.aiter_bytes():
                data += chunk
                if len(data) > MAX_SIZE:
                    raise ShellError(*_TOO_LARGE)
    except httpx2.HTTPError as problem:
        why = text_of(explain(problem, url))
        raise ShellError(why, why.chinese) from None
    if data.lstrip().startswith(b"<"):
        raise ShellError("This address is a web page, not a set-up file.", "此网址是网页，不是配置文件。")
    return data
