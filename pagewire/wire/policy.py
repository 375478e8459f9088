"""What a company allows. docs/policy.md explains each rule, and `policy.ts` is the part that a page needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, get_args
from urllib.parse import unquote, urlsplit

from pagewire.wire import records
from pagewire.wire.access import Access
from pagewire.wire.jsonrpc import Message, dumps, member
from pagewire.wire.records import BadRecord

LEVELS: tuple[Access, ...] = get_args(Access)
"""From the lowest to the highest."""
PAGE_TOOLS = ("read_page", "submit_form")
FIELDS = ("rev", "access", "life", "deny", "ask", "pageTools", "teaching", "endpoints", "by")

SHORTEST_LIFE = 60
MAX_ENTRIES = 200
MAX_ENTRY = 200
MAX_POLICY = 16_000
"""In bytes, so that a `welcome` is one frame."""

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Policy:
    """The default allows everything, and is what holds on a relay with no issuer."""

    rev: int = 0
    """Grows with each change."""
    access: Access = "full"
    """The highest level."""
    life: int | None = None
    """The longest life of a share in seconds, from when the relay first saw it."""
    deny: list[str] | None = None
    """Tools that are hidden and refused. `*` stands for any text."""
    ask: list[str] | None = None
    """Tools that need the user's approval for every call, at every level."""
    page_tools: bool = True
    teaching: bool = True
    endpoints: list[str] | None = None
    """The base URLs that chat may use. None allows any, and an empty list none."""
    by: str = ""
    """Who decided, as screens name them."""

    @classmethod
    def read(cls, data: object) -> Self:
        """A policy from the wire or a store. Unknown keys are ignored. Raises `BadRecord`."""
        policy = records.read(cls, data)
        for key in ("deny", "ask", "endpoints"):
            entries = getattr(policy, key) or []
            if len(entries) > MAX_ENTRIES:
                raise BadRecord(f'"{key}" may have at most {MAX_ENTRIES} entries')
            if not all(isinstance(entry, str) and 0 < len(entry) <= MAX_ENTRY for entry in entries):
                raise BadRecord(f'each entry of "{key}" must be a string of 1 to {MAX_ENTRY} characters')
        return policy

    @classmethod
    def parse(cls, data: object) -> Self:
        """A policy that a person wrote. Spaces are trimmed, and what looks like a slip raises `BadRecord`."""
        if isinstance(data, dict):
            if unknown := [key for key in data if key not in FIELDS]:
                raise BadRecord(f"a policy has no {str(unknown[0])[:40]!r}; it has {', '.join(FIELDS[1:])}")
            data = {key: _trimmed(value) for key, value in data.items()}
            life = data.get("life")
            if life is not None and not (type(life) is int and SHORTEST_LIFE <= life < 2**32):
                limits = f"from {SHORTEST_LIFE} to {2**32 - 1}"
                raise BadRecord(f'"life" must be a whole number of seconds {limits}, or absent for no limit')
        policy = cls.read(data)
        # A rule with such a character looks right, and matches nothing.
        for text in (*(policy.deny or ()), *(policy.ask or ()), *(policy.endpoints or ()), policy.by):
            if not text.isprintable():
                raise BadRecord(f"{text[:MAX_ENTRY]!r} holds a character that cannot be seen")
        if not all(map(_endpoint, policy.endpoints or ())):
            raise BadRecord('each entry of "endpoints" must be an address that starts with https:// or http://')
        if len(policy.by) > MAX_ENTRY:
            raise BadRecord(f'"by" may have at most {MAX_ENTRY} characters')
        if len(dumps(policy.write())) > MAX_POLICY:
            raise BadRecord(f"the policy is over the limit of {MAX_POLICY} bytes")
        return policy

    def write(self) -> Message:
        """JSON without the rules that allow everything."""
        defaults = dict(zip(FIELDS, vars(Policy()).values(), strict=True))
        return {key: value for key, value in records.write(self, {}).items() if value != defaults[key]}

    def within(self, other: "Policy") -> Self:
        """The stricter of each rule, under this policy's revision."""
        if other == Policy():
            return self
        endpoints = None
        if self.endpoints is not None or other.endpoints is not None:
            both = _joined(self.endpoints, other.endpoints) or ()
            endpoints = [url for url in both if self.allows_endpoint(url) and other.allows_endpoint(url)]
        return replace(
            self,
            access=other.lower(self.access),
            life=min(filter(None, (self.life, other.life)), default=None),
            deny=_joined(self.deny, other.deny),
            ask=_joined(self.ask, other.ask),
            page_tools=self.page_tools and other.page_tools,
            teaching=self.teaching and other.teaching,
            endpoints=endpoints,
            by=" / ".join(dict.fromkeys(filter(None, (self.by, other.by)))),
        )

    @property
    def levels(self) -> tuple[Access, ...]:
        """Those that a share may have."""
        return LEVELS[: LEVELS.index(self.access) + 1]

    @property
    def names_tools(self) -> bool:
        """Whether any rule depends on which tool is called."""
        return bool(self.deny or self.ask or not self.page_tools)

    def lower(self, access: Access) -> Access:
        return access if self.access == "full" or access in self.levels else self.access

    def shorten(self, seconds: float | None) -> float | None:
        """A life within the limit. None is a life with no end."""
        return seconds if self.life is None or (seconds is not None and seconds <= self.life) else self.life

    def denies(self, *names: str) -> bool:
        """`names` are all that one tool goes by."""
        return _covers([*(self.deny or ()), *(() if self.page_tools else PAGE_TOOLS)], names)

    def always_asks(self, *names: str) -> bool:
        return _covers(self.ask or (), names)

    def allows_endpoint(self, url: str) -> bool:
        """True if `url` has an entry's scheme, host and port, and is at or under its path."""
        if self.endpoints is None:
            return True
        given = _endpoint(url)
        return given is not None and any(
            given[0] == server and _matches(host, given[1]) and given[2].startswith(path)
            for server, host, path in filter(None, map(_endpoint, self.endpoints))
        )


def wrapped_names(name: str, arguments: Message) -> list[str]:
    """The tools that a call would reach through the `call_tool` of a workspace or a portal, at any depth."""
    names: list[str] = []
    while f"__{name}".endswith("__call_tool") and isinstance(inner := arguments.get("name"), str):
        name, arguments = inner, member(arguments, "arguments")
        names.append(name)
    return names


def _joined(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    return list(dict.fromkeys([*(first or ()), *(second or ())])) or None


def _trimmed(value: object) -> object:
    if isinstance(value, list):
        return [entry for item in value if (entry := _one_line(item) if isinstance(item, str) else item) != ""]
    return _one_line(value) if isinstance(value, str) else value


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _covers(patterns: Iterable[str], names: Iterable[str]) -> bool:
    """A workspace or a portal puts `app__` before a name, so a pattern may also begin after any `__`."""
    whole = [f"__{name.lower()}" for name in names]
    return any(_matches(f"*__{pattern.lower()}", name) for pattern in patterns for name in whole)


def _matches(pattern: str, text: str) -> bool:
    """Only `*` is special. It never backtracks."""
    first, *rest = pattern.split("*")
    if not rest:
        return text == pattern
    at = len(first)
    for part in rest[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.startswith(first) and text.endswith(rest[-1]) and at <= len(text) - len(rest[-1])


def _endpoint(url: str) -> tuple[tuple[str, int], str, str] | None:
    """The scheme with the port, the host, and the path with a slash at its end. None if parsers could disagree."""
    try:
        parts = urlsplit(url.strip())
        server = parts.scheme, parts.port or _PORTS[parts.scheme]
    except (ValueError, KeyError):
        return None
    if not parts.hostname or "@" in parts.netloc or "\\" in url or ".." in unquote(parts.path).split("/"):
        return None
    return server, parts.hostname, f"{parts.path.rstrip('/')}/"
