"""The directory. This is the only file that knows the table.

Every row has an `id`, a `format` and an `expires`. DynamoDB deletes an expired row up to two days late, so each read
checks the expiry itself.
"""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

FORMAT = 1
DAY = 24 * 3600
LONGEST_ABSENCE = 90 * DAY

Item = dict[str, Any]


class StoreError(Exception):
    """The table cannot be reached. The message holds only the kind of failure."""


class _Unmet(Exception):
    """A write's condition did not hold."""


@dataclass(frozen=True, slots=True)
class Row:
    session: str
    rev: int
    load: str
    connection: str | None
    kind: str
    origin: str | None
    user: str | None
    shares: Mapping[str, float]
    """Each live token's digest, with its expiry or 0."""
    left: float | None = None
    """When `connection` was cleared."""

    def has(self, digest: str) -> bool:
        expires = self.shares.get(digest)
        return expires is not None and (not expires or expires > time.time())


class Written(NamedTuple):
    done: bool
    before: Row | None


class Caller(NamedTuple):
    """What is known of a connection. Only its first event has an origin, and its last has no session."""

    origin: str | None = None
    session: str | None = None


class Store:
    """Every method blocks, and may raise `StoreError`."""

    def __init__(self, client: Any, table: str) -> None:
        self._client, self._table = client, table

    def session(self, session: str) -> Row | None:
        return _row(self._get(f"session#{session}"))

    def write_session(self, row: Row, *, may_open: bool) -> Written:
        """Write `row` unless a later revision is there. Without `may_open`, only over a live row."""
        now = time.time()
        last_expiry = max((expires or math.inf for expires in row.shares.values()), default=0)
        about = {"load": row.load, "kind": row.kind, "origin": row.origin, "user": row.user, "shares": row.shares}
        item = _item(f"session#{row.session}", min(max(now, last_expiry) + DAY, now + LONGEST_ABSENCE))
        item |= {"rev": _number(row.rev), "socket": {"S": row.connection}, "about": {"S": json.dumps(about)}}
        opening = "OR attribute_not_exists(id) OR expires <= :now" if may_open else "AND expires > :now"
        try:
            before = self._call(
                "put_item",
                Item=item,
                ConditionExpression=f"rev <= :rev {opening}",
                ExpressionAttributeValues={":rev": _number(row.rev), ":now": _number(now)},
                ReturnValues="ALL_OLD",
            )
        except _Unmet:
            return Written(False, self.session(row.session))
        return Written(True, _row(before))

    def clear_connection(self, session: str, connection: str) -> None:
        """A `$disconnect` may come after the reconnect, so it clears no connection but its own."""
        values = {":socket": {"S": connection}, ":now": _number(time.time())}
        try:
            self._update(f"session#{session}", "REMOVE socket SET departed = :now", values, "socket = :socket")
        except _Unmet:
            return

    def caller(self, connection: str) -> Caller:
        item = self._get(f"connection#{connection}")
        return Caller(*json.loads(item["about"]["S"])) if item else Caller()

    def write_caller(self, connection: str, caller: Caller) -> None:
        item = _item(f"connection#{connection}", time.time() + DAY)
        self._call("put_item", Item=item | {"about": {"S": json.dumps(caller)}})

    def write_code(self, name: str, session: str, digest: str, expires: float) -> bool:
        """False if a live code has that name."""
        try:
            self._call(
                "put_item",
                Item=_item(f"code#{name}", expires) | {"about": {"S": json.dumps([session, digest])}},
                ConditionExpression="attribute_not_exists(id) OR expires <= :now",
                ExpressionAttributeValues={":now": _number(time.time())},
            )
        except _Unmet:
            return False
        return True

    def take_code(self, name: str) -> tuple[str, str] | None:
        """The code's session and share. Of any number of takers, one gets them."""
        item = _live(self._call("delete_item", Key={"id": {"S": f"code#{name}"}}, ReturnValues="ALL_OLD"))
        if item is None:
            return None
        session, digest = json.loads(item["about"]["S"])
        return session, digest

    def count(self, name: str, window: float, step: int = 1) -> int:
        """Add to a counter that starts from 0 every `window` seconds, and return it."""
        turn = int(time.time() // window)
        values = {":step": _number(step), ":expires": _number(math.ceil((turn + 1) * window))}
        return int(self._update(f"count#{name}#{turn}", "ADD tally :step SET expires = :expires", values)["tally"]["N"])

    def age(self) -> float:
        """Seconds since this was first asked of the table. A table that was emptied is new again."""
        item = self._get("born") or self._update(
            "born",
            "SET born = if_not_exists(born, :now), expires = :expires",
            {":now": _number(time.time()), ":expires": _number(int(time.time()) + 1000 * DAY)},
        )
        return time.time() - float(item["born"]["N"])

    def _get(self, name: str) -> Item | None:
        return _live(self._call("get_item", Key={"id": {"S": name}}, ConsistentRead=True))

    def _update(self, name: str, change: str, values: Item, condition: str | None = None) -> Item:
        return self._call(
            "update_item",
            Key={"id": {"S": name}},
            UpdateExpression=change.replace("SET ", "SET #format = :format, "),
            ExpressionAttributeNames={"#format": "format"},
            ExpressionAttributeValues=values | {":format": _number(FORMAT)},
            ReturnValues="ALL_NEW",
            **({"ConditionExpression": condition} if condition else {}),
        )

    def _call(self, operation: str, **arguments: object) -> Item:
        """The item that the operation returns, or an empty one."""
        try:
            response = getattr(self._client, operation)(TableName=self._table, **arguments)
        except ClientError as failure:
            kind = failure.response.get("Error", {}).get("Code")
            raise _Unmet if kind == "ConditionalCheckFailedException" else StoreError(kind) from None
        except BotoCoreError as failure:
            raise StoreError(type(failure).__name__) from None
        return response.get("Item") or response.get("Attributes") or {}


def _number(value: float) -> Item:
    return {"N": str(round(value, 3))}


def _item(name: str, expires: float) -> Item:
    return {"id": {"S": name}, "format": _number(FORMAT), "expires": _number(math.ceil(expires))}


def _live(item: Item) -> Item | None:
    return item if item and float(item["expires"]["N"]) > time.time() else None


def _row(item: Item | None) -> Row | None:
    if not item or not _live(item):
        return None
    about = json.loads(item["about"]["S"])
    row = Row(
        session=item["id"]["S"].removeprefix("session#"),
        rev=int(item["rev"]["N"]),
        connection=item.get("socket", {}).get("S"),
        **{name: about[name] for name in ("load", "kind", "origin", "user", "shares")},
    )
    return replace(row, left=float(item["departed"]["N"])) if "departed" in item else row
