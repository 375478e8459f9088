"""The store on AWS. This is the only file that knows the table of sessions.

Every row has an `id`, a `format` and an `expires`. DynamoDB deletes an expired row up to two days late, so each read
checks the expiry itself.
"""

import json
import math
import time
from dataclasses import replace
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from relay_lambda.store import DAY, ConnectionRow, Owner, SessionRow, StoreError, Written, counter_row

FORMAT = 1

Item = dict[str, Any]


class Unmet(Exception):
    """A write's condition did not hold."""


class DynamoStore:
    """A `Store` in one table. Its errors name only the kind of failure."""

    def __init__(self, client: Any, table: str) -> None:
        self._client, self._table = client, table

    def session(self, session: str) -> SessionRow | None:
        return _row(self._get(f"session#{session}"))

    def write_session(self, row: SessionRow, *, may_open: bool) -> Written:
        now = time.time()
        item = _item(f"session#{row.session}", row.expiry(now))
        item |= {"rev": number(row.rev), "socket": {"S": row.connection}, "about": {"S": json.dumps(row.about())}}
        opening = "OR attribute_not_exists(id) OR expires <= :now" if may_open else "AND expires > :now"
        try:
            before = self._call(
                "put_item",
                Item=item,
                ConditionExpression=f"rev <= :rev {opening}",
                ExpressionAttributeValues={":rev": number(row.rev), ":now": number(now)},
                ReturnValues="ALL_OLD",
            )
        except Unmet:
            return Written(False, self.session(row.session))
        return Written(True, _row(before))

    def clear_connection(self, session: str, connection: str) -> None:
        values = {":socket": {"S": connection}, ":now": number(time.time())}
        try:
            self._update(f"session#{session}", "REMOVE socket SET departed = :now", values, "socket = :socket")
        except Unmet:
            return

    def connection_row(self, connection: str) -> ConnectionRow:
        item = self._get(f"connection#{connection}")
        return ConnectionRow(*json.loads(item["about"]["S"])) if item else ConnectionRow()

    def write_connection_row(self, connection: str, connection_row: ConnectionRow) -> None:
        item = _item(f"connection#{connection}", time.time() + DAY)
        self._call("put_item", Item=item | {"about": {"S": json.dumps(connection_row)}})

    def write_code(self, name: str, session: str, digest: str, expires: float, request: str = "") -> bool:
        made_for = {"request": {"S": request}} if request else {}
        try:
            self._call(
                "put_item",
                Item=_item(f"code#{name}", expires) | made_for | {"about": {"S": json.dumps([session, digest])}},
                ConditionExpression="attribute_not_exists(id) OR expires <= :now",
                ExpressionAttributeValues={":now": number(time.time())},
            )
        except Unmet:
            return False
        if request:
            self._call("put_item", Item=_item(f"latest#{session}#{digest}", expires) | made_for)
        return True

    def take_code(self, name: str) -> tuple[str, str] | None:
        item = _live(self._call("delete_item", Key={"id": {"S": f"code#{name}"}}, ReturnValues="ALL_OLD"))
        if item is None:
            return None
        session, digest = json.loads(item["about"]["S"])
        latest = self._get(f"latest#{session}#{digest}")
        return None if latest and latest["request"] != item.get("request") else (session, digest)

    def count(self, name: str, window: float, step: int = 1) -> int:
        name, expires = counter_row(name, window)
        values = {":step": number(step), ":expires": number(math.ceil(expires))}
        return int(self._update(name, "ADD tally :step SET expires = :expires", values)["tally"]["N"])

    def age(self) -> float:
        """Seconds since this was first asked of the table. A table that was emptied is new again."""
        item = self._get("born") or self._update(
            "born",
            "SET born = if_not_exists(born, :now), expires = :expires",
            {":now": number(time.time()), ":expires": number(int(time.time()) + 1000 * DAY)},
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
            ExpressionAttributeValues=values | {":format": number(FORMAT)},
            ReturnValues="ALL_NEW",
            **({"ConditionExpression": condition} if condition else {}),
        )

    def _call(self, operation: str, **arguments: object) -> Item:
        """The item that the operation returns, or an empty one."""
        response = call(self._client, operation, TableName=self._table, **arguments)
        return response.get("Item") or response.get("Attributes") or {}


def call(client: Any, operation: str, **arguments: object) -> Item:
    """DynamoDB's response. Raises `Unmet` or `StoreError`."""
    try:
        response: Item = getattr(client, operation)(**arguments)
    except ClientError as failure:
        kind = failure.response.get("Error", {}).get("Code")
        raise Unmet if kind == "ConditionalCheckFailedException" else StoreError(kind) from None
    except BotoCoreError as failure:
        raise StoreError(type(failure).__name__) from None
    return response


def number(value: float) -> Item:
    return {"N": str(round(value, 3))}


def _item(name: str, expires: float) -> Item:
    return {"id": {"S": name}, "format": number(FORMAT), "expires": number(math.ceil(expires))}


def _live(item: Item) -> Item | None:
    return item if item and float(item["expires"]["N"]) > time.time() else None


def _row(item: Item | None) -> SessionRow | None:
    if not item or not _live(item):
        return None
    about = json.loads(item["about"]["S"])
    row = SessionRow(
        session=item["id"]["S"].removeprefix("session#"),
        rev=int(item["rev"]["N"]),
        connection=item.get("socket", {}).get("S"),
        access=about.get("access", {}),
        owner=Owner.read(about.get("owner")),
        **{name: about[name] for name in ("load", "kind", "origin", "user", "shares")},
    )
    return replace(row, left=float(item["departed"]["N"])) if "departed" in item else row
