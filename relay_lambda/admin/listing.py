"""Finds people and their live shares.

A list reads the roster's small records in bulk, and the rest only for the people on its page.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Literal, cast

from pagewire.wire.jsonrpc import Message
from pagewire.wire.records import BadRecord
from pagewire.wire.tokens import digest, share_id
from relay_lambda.company.roster import ListedShare, Member, Roster
from relay_lambda.company.rules import Block, Rules
from relay_lambda.store.records import Records

MAX_PAGE = 200
MAX_SEARCH = 500

_TOKEN = re.compile(r"(?<![\w-])[\w-]{44}(?![\w-])", re.ASCII)
_READS_AT_ONCE = 8


@dataclass(frozen=True)
class Query:
    search: str = ""
    """Words that must all be in a person's name, email, id, apps or shares' ids. Or a share's link."""
    only: Literal["sharing", "blocked"] | None = None
    offset: int = 0
    limit: int = 25

    def __post_init__(self) -> None:
        if not 0 < self.limit <= MAX_PAGE:
            raise BadRecord(f'"limit" must be from 1 to {MAX_PAGE}')
        if len(self.search) > MAX_SEARCH:
            raise BadRecord(f'"search" may have at most {MAX_SEARCH} characters')


def list_people(records: Records, query: Query) -> Message:
    """Blocks. Raises `StoreError`."""
    # Each person's shares depend on the same rules. They are read before the threads start, and only then.
    once = cast("Records", SimpleNamespace(get=cache(records.get), find=cache(records.find)))
    roster, rules = Roster(once), Rules(once)
    with ThreadPoolExecutor(_READS_AT_ONCE) as threads:
        members = threads.submit(roster.members)
        blocks = {person: block for person, block in rules.blocks().items() if block.active}
        rules.revoked()
        rules.policy()
        shares = roster.shares(used=False) if query.search.strip() or query.only == "sharing" else []
        found = _matching(members.result(), shares, query.search)
        if query.only:
            chosen = blocks.keys() if query.only == "blocked" else {share.person for share in shares}
            found = [member for member in found if member.person.id in chosen]
        found.sort(key=lambda member: (_folded(str(member.person)), member.person.id))
        page = found[query.offset : query.offset + query.limit]
        theirs = threads.map(roster.shares, [member.person.id for member in page])
        people = [_person(member, blocks.get(member.person.id), own) for member, own in zip(page, theirs, strict=True)]
    return {"total": len(found), "people": people}


def named_shares(shares: Iterable[ListedShare], text: str) -> list[ListedShare]:
    """Those that `text` is the id, the token or the link of."""
    digests = set(map(digest, _TOKEN.findall(text)))
    return [share for share in shares if share.digest in digests or share_id(share.digest) == text]


def describe_share(share: ListedShare) -> Message:
    times = {"created": share.seen, "expires": share.expires, "used": share.used}
    seconds = {name: time and int(time) for name, time in times.items()}
    return {"id": share_id(share.digest), "app": _app(share), "host": share.host, "access": share.access, **seconds}


def _person(member: Member, block: Block | None, shares: list[ListedShare]) -> Message:
    return member.person.write() | {
        "signedIn": int(member.signed_in),
        "blocked": block and {"by": block.by, "at": int(block.at)},
        "shares": [describe_share(share) for share in sorted(shares, key=lambda share: -share.seen)],
    }


def _app(share: ListedShare) -> str:
    """A page's origin is its browser's word. Other apps have only the kind that they claim."""
    return share.origin or share.kind


def _matching(members: list[Member], shares: list[ListedShare], search: str) -> list[Member]:
    if _TOKEN.search(search) and (owners := {share.person for share in named_shares(shares, search)}):
        return [member for member in members if member.person.id in owners]
    if not (words := set(_folded(search).replace(",", " ").split())):
        return members
    apps = defaultdict[str, str](str)
    for share in shares:
        apps[share.person] += f" {_app(share)}/ {share_id(share.digest)}"

    def matches(member: Member) -> bool:
        person = member.person
        text = _folded(f"{person.name} <{person.email}> {person.id}{apps[person.id]}")
        return all(word in text for word in words)

    return list(filter(matches, members))


def _folded(text: str) -> str:
    """Without case, accents or full-width forms."""
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return text.casefold()
