"""A company's set-up: one TOML file, built into the app or handed out as a link."""

import base64
import re
import tomllib
import unicodedata
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import tomli_w

from mobile_shell.model.adapter import Adapter, Source, shipped_names
from mobile_shell.model.apps import App, suggest_id, unused, web_address
from mobile_shell.model.config_schema import validate
from mobile_shell.model.errors import ShellError, because
from pagewire.adapters import MAX_BYTES
from pagewire.addresses import relay_url

MAX_SIZE = 256 * 1024
MAX_ADAPTERS = 4 * 2**20
"""Characters in all of a set-up's adapters."""
MAX_WHOLE = MAX_SIZE + 2 * MAX_ADAPTERS
"""Bytes in a set-up that Pagewire wrote, with its adapters in it."""

Beside = Callable[[str], Adapter]
"""Gets the adapter in a file beside the set-up, by its name."""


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
    address: str = field(default="", compare=False)
    """The web address at which it is reread. A set-up is the same wherever it was found."""

    @property
    def adapters(self) -> list[Adapter]:
        return [adapter for app in self.apps for adapter in app.adapters]

    def with_adapters(self, found: Mapping[Source, Adapter]) -> "Config":
        """With these in place of the adapters from their sources. Raises `ShellError` past `MAX_ADAPTERS`."""

        def filled(app: App) -> App:
            return replace(
                app, adapters=tuple(found.get(one.source, one) if one.source else one for one in app.adapters)
            )

        config = replace(self, apps=tuple(map(filled, self.apps)))
        _check_total(sum(len(adapter.text) for adapter in config.adapters))
        return config

    def over(self, before: "Config") -> "Config":
        """This set-up, with what it leaves out taken from `before`. One for another relay takes nothing."""
        if self.relay not in (None, before.relay):
            return self
        key = (self.key if self.relay else None) or before.key
        authorities = self.authorities or ("" if self.relay else before.authorities)
        # Updates follow the apps.
        listing = self if self.apps or self.relay or not self.authorities else before
        return Config(before.relay, key, listing.apps, self.name or before.name, authorities, listing.address)


def same_relay(config: Config, before: Config) -> Config:
    """Shares are kept under their relay's address, so another spelling of it must not count as another relay."""
    relay = relay_address(config.relay) if config.relay else None
    if before.relay and relay == relay_address(before.relay):
        relay = before.relay
    return replace(config, relay=relay, key=(config.key or "").strip() or None)


def relay_address(typed: str) -> str:
    """A relay's base URL, from its address as people type it, or from a share's URL or pair page on it."""
    text = unicodedata.normalize("NFKC", typed).strip().strip("\"'<>“”‘’")
    if not text:
        raise ShellError("Type the relay's address.", "请输入中继地址。")
    base = relay_url(web_address(re.sub(r"(?i)^ws(?=s?://)", "http", text)))
    return re.sub(r"/(pair|[\w-]{44}/(mcp|sse))$", "", base)


def load_config(path: str | Path) -> Config:
    """Adapters at web addresses are left for the shell to fetch."""

    def beside(name: str) -> Adapter:
        found = Path(path).parent / name
        if not found.exists() and found.stem in shipped_names():
            raise ShellError(
                f'There is no such file. For the one that ships with Pagewire, write adapter = "{found.stem}".',
                f'文件不存在。如需使用 Pagewire 自带的适配器，请写成 adapter = "{found.stem}"。',
            )
        with open(found, "rb") as file:
            return Adapter.load(file.read(MAX_BYTES + 1))

    try:
        with open(path, "rb") as file:
            return parse_config(file.read(MAX_SIZE + 1), beside)
    except OSError as problem:
        raise because(f"Cannot read {path}", f"无法读取 {path}", problem) from None
    except ShellError as problem:
        raise because(str(path), str(path), problem) from None


def _nothing_beside(name: str) -> Adapter:
    raise ShellError("A link has no files beside it.", "链接旁边没有文件。")


def parse_config(data: bytes | str, beside: Beside = _nothing_beside, limit: int = MAX_SIZE) -> Config:
    if len(data) > limit:
        raise over_limit(limit)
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
    # Only adapters may make it longer. Pagewire's own wording of the rest takes more room than a person's.
    if len(data) > MAX_SIZE and _size_without_adapters(table) > 3 * MAX_SIZE:
        raise over_limit(MAX_SIZE)
    table = validate(table)
    if not (table["relay"] or table["apps"] or table["authorities"]):
        raise ShellError('The set-up has neither "relay" nor "apps".', "配置中既没有“relay”也没有“apps”。")
    apps = _apps(table["apps"], beside)
    return Config(
        table["relay"] or None, table["key"] or None, apps, table["name"], table["authorities"], table["address"]
    )


def _size_without_adapters(table: dict[str, Any]) -> int:
    apps = table["apps"] if isinstance(table.get("apps"), list) else []
    return len(repr(table)) - sum(len(repr(app.get("adapter", ""))) for app in apps if isinstance(app, dict))


def _key_at(text: str, problem: str) -> str:
    """The key on the line that tomllib names. The value stays out of it, since it may be the join key."""
    line = re.search(r"at line (\d+)", problem)
    key = re.match(r"\s*([\w-]+)\s*[=:＝：]", text.rstrip(" ").split("\n")[int(line[1]) - 1 if line else -1])
    return key[1] if key else ""


def _apps(entries: list[dict[str, Any]], beside: Beside) -> tuple[App, ...]:
    """An app that has no id gets one that no other has."""
    taken, size = {entry["id"] for entry in entries}, 0
    for index, entry in enumerate(entries):
        entry["id"] = entry["id"] or unused(suggest_id(entry["name"], entry["url"]), taken)
        taken.add(entry["id"])
        entry["adapters"] = tuple(_adapter(index, named, beside) for named in entry.pop("adapter"))
        _check_total(size := size + sum(len(adapter.text) for adapter in entry["adapters"]))
    return tuple(App(**entry) for entry in entries)


def _adapter(index: int, named: str | dict[str, str], beside: Beside) -> Adapter:
    try:
        if isinstance(named, str):
            return _adapter_called(named, beside)
        if "json" in named:
            return Adapter.load(named["json"].encode(errors="surrogatepass"))
        return Adapter("", Source(url=named["url"], integrity=named["integrity"]))
    except (ValueError, OSError) as problem:
        raise adapter_mistake(index, named if isinstance(named, str) else "json", problem) from None


def _adapter_called(name: str, beside: Beside) -> Adapter:
    if re.match(r"(?i)https?://", name):
        form = 'adapter = { url = "https://…", integrity = "sha256-…" }'
        raise ShellError(f"An address needs its file's hash: {form}", f"网址必须附带文件的哈希：{form}")
    if re.search(r"[./\\]", name):
        return beside(name.replace("\\", "/"))
    if name not in (known := shipped_names()):
        raise ShellError(
            f"None of that name ships with Pagewire. These do: {', '.join(known)}. A file's name needs its .json.",
            f"Pagewire 没有自带此名称的适配器。自带的有：{'、'.join(known)}。文件名需要带上 .json。",
        )
    return Adapter.shipped(name)


def adapter_mistake(index: int, name: str, problem: Exception) -> ShellError:
    return because(f'"adapter" in app {index + 1}, {name}', f"第 {index + 1} 个应用的“adapter”（{name}）", problem)


def _check_total(size: int) -> None:
    if size > MAX_ADAPTERS:
        limit = f"{MAX_ADAPTERS // 2**20} MiB"
        raise ShellError(
            f"The set-up's adapters are over the limit of {limit}.", f"配置中的适配器合计超过了 {limit} 的上限。"
        )


def over_limit(limit: int) -> ShellError:
    return ShellError(f"The file is over the limit of {limit // 1024} KiB.", f"文件超过了 {limit // 1024} KiB 的上限。")


def to_toml(config: Config) -> str:
    """It needs no file beside it: an adapter that no other device could get is written into it."""

    def table(**values: object) -> dict[str, object]:
        return {key: value for key, value in values.items() if value or value is False}

    def named(adapter: Adapter) -> object:
        if not (source := adapter.source):
            return {"json": adapter.text}
        return source.shipped or {"url": source.url, "integrity": source.integrity}

    apps = [
        table(id=app.id, name=app.name, url=app.url, description=app.description, origins=app.origins)
        | table(page_tools=app.page_tools, exclude=app.exclude, adapter=list(map(named, app.adapters)))
        for app in config.apps
    ]
    head = table(name=config.name, relay=config.relay, key=config.key, address=config.address)
    return tomli_w.dumps(head | table(authorities=config.authorities, apps=apps), multiline_strings=True)


def setup_link(config: Config) -> str:
    """A link that holds the whole set-up, join key included."""
    packed = base64.urlsafe_b64encode(zlib.compress(to_toml(config).encode(), 9))
    return f"pagewire://setup?config={packed.decode().rstrip('=')}"


def read_link(link: str) -> Config:
    """The set-up in a `setup_link`."""
    unpacker = zlib.decompressobj()
    try:
        packed = parse_qs(urlsplit(link).query)["config"][0]
        data = unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_WHOLE + 1)
    except (KeyError, ValueError, zlib.error):
        data = b""
    if not unpacker.eof and len(data) <= MAX_WHOLE:
        raise ShellError(
            "This is not a whole Pagewire set-up link. It may have been cut short.",
            "这不是完整的 Pagewire 配置链接，可能被截断了。",
        )
    return parse_config(data, limit=MAX_WHOLE)
