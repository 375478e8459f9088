"""`Records` on AWS: a table whose partition key `pk` is the kind, and whose sort key `sk` is the key."""

import json
import math
import time
from typing import Any

from relay_lambda.store import StoreError
from relay_lambda.store.dynamodb import Item, Unmet, call, number
from relay_lambda.store.records import FORMAT, Anything, Value


class DynamoRecords:
    """It needs GetItem, PutItem, DeleteItem and Query. Every read is consistent."""

    def __init__(self, client: Any, table: str) -> None:
        self._client, self._table = client, table

    def get(self, kind: str, key: str) -> Value | None:
        return _value(self._call("get_item", Key=_key(kind, key), ConsistentRead=True).get("Item"))

    def put(
        self,
        kind: str,
        key: str,
        value: Value,
        expires: float | None = None,
        *,
        expected: Value | Anything | None = Anything.ANYTHING,
    ) -> bool:
        item = _key(kind, key) | {"format": number(FORMAT), "about": _text(value)}
        if expires is not None:
            item["expires"] = number(math.ceil(expires))
        try:
            self._call("put_item", Item=item, **_condition(expected))
        except Unmet:
            return False
        return True

    def take(self, kind: str, key: str) -> Value | None:
        return _value(self._call("delete_item", Key=_key(kind, key), ReturnValues="ALL_OLD").get("Attributes"))

    def find(self, kind: str, prefix: str = "") -> dict[str, Value]:
        query: Item = {
            "KeyConditionExpression": "pk = :kind AND begins_with(sk, :prefix)" if prefix else "pk = :kind",
            "ExpressionAttributeValues": {":kind": {"S": kind}} | ({":prefix": {"S": prefix}} if prefix else {}),
        }
        found: dict[str, Value] = {}
        while True:
            page = self._call("query", ConsistentRead=True, **query)
            found |= {item["sk"]["S"]: value for item in page["Items"] if (value := _value(item)) is not None}
            if "LastEvaluatedKey" not in page:
                return found
            query["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def _call(self, operation: str, **arguments: object) -> Item:
        return call(self._client, operation, TableName=self._table, **arguments)


def _key(kind: str, key: str) -> Item:
    return {"pk": {"S": kind}, "sk": {"S": key}}


def _text(value: Value) -> Item:
    return {"S": json.dumps(value, sort_keys=True, separators=(",", ":"))}


def _condition(expected: Value | Anything | None) -> Item:
    if isinstance(expected, Anything):
        return {}
    values = {":now": number(time.time())}
    if expected is None:
        condition = "attribute_not_exists(pk) OR expires <= :now"
    else:
        condition = "about = :about AND (attribute_not_exists(expires) OR expires > :now)"
        values[":about"] = _text(expected)
    return {"ConditionExpression": condition, "ExpressionAttributeValues": values}


def _value(item: Item | None) -> Value | None:
    if not item or ("expires" in item and float(item["expires"]["N"]) <= time.time()):
        return None
    if int(item["format"]["N"]) > FORMAT:
        raise StoreError("a record was written by a later release")
    value: Value = json.loads(item["about"]["S"])
    return value
