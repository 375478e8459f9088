"""DynamoDB in this process. Nothing global is patched, and nothing of the user's AWS set-up is read."""

import os
import secrets
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import botocore.session
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.config import Config
from moto.core.base_backend import AccountSpecificBackend
from moto.core.botocore_stubber import MockRawResponse
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.core.request import Request
from moto.dynamodb.models import DynamoDBBackend, dynamodb_backends
from moto.dynamodb.models.dynamo_type import Item
from moto.dynamodb.responses import DynamoHandler

from relay_lambda.store import Caller, Row, Store, Written

_REGION = "us-east-1"
_NOWHERE = "http://127.0.0.1:9"
_NO_PROFILE = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
}
_REWRITE = 3600

# moto lets two threads win one conditional write.
_one_at_a_time = threading.Lock()

# Left to itself, moto lists the regions through the user's own AWS profile, and fails if that is broken.
dynamodb_backends.setdefault(
    DEFAULT_ACCOUNT_ID, AccountSpecificBackend("dynamodb", DEFAULT_ACCOUNT_ID, DynamoDBBackend, False, [_REGION])
)


class Table:
    def __init__(self, operations: Counter[str]) -> None:
        self.name, self._operations = f"pagewire-{secrets.token_hex(4)}", operations
        self.client: Any = botocore.session.Session(session_vars=_NO_PROFILE).create_client(
            "dynamodb",
            region_name=_REGION,
            endpoint_url=_NOWHERE,
            aws_access_key_id="local",
            aws_secret_access_key="local",
            config=Config(retries={"total_max_attempts": 1}, parameter_validation=False, defaults_mode="legacy"),
        )
        self.client.meta.events.register("before-send", self._intercept)
        self.client.create_table(
            TableName=self.name,
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        self._backend = dynamodb_backends[DEFAULT_ACCOUNT_ID][_REGION]
        self._items: dict[Any, Any] = self._backend.get_table(self.name).items

    def _intercept(self, request: AWSPreparedRequest, **_: object) -> AWSResponse:
        status, headers, body = self.answer(request.headers, request.body)
        return AWSResponse(request.url, status, headers, MockRawResponse(body))

    def answer(self, headers: Mapping[str, Any], body: object) -> tuple[int, Any, Any]:
        """Serve one request of DynamoDB's HTTP API."""
        request = Request.from_primitives("POST", f"https://dynamodb.{_REGION}.amazonaws.com/", headers, body)
        with _one_at_a_time:
            self._operations["dynamodb"] += 1
            response: tuple[int, Any, Any] = DynamoHandler.dispatch(request, request.raw_url, request.headers)
            # moto keeps every item that it ever made, for its dashboard.
            Item.instances_tracked.clear()  # type: ignore[attr-defined]
        return response

    def rows(self) -> list[dict[str, Any]]:
        with _one_at_a_time:
            return [item.to_json()["Attributes"] for item in self._items.values()]

    def empty(self) -> None:
        with _one_at_a_time:
            self._items.clear()

    def expire(self) -> list[str]:
        """Do what DynamoDB's TTL does, and return the ids of the deleted rows."""
        now = time.time()
        with _one_at_a_time:
            expired = [key for key, item in self._items.items() if float(item.attrs["expires"].value) <= now]
            for key in expired:
                del self._items[key]
        return [key.value for key in expired]

    def drop(self) -> None:
        with _one_at_a_time:
            self._backend.tables.pop(self.name, None)
            self._items.clear()


class LocalStore(Store):
    """Spares moto, whose milliseconds come out of every call's time, the work that one process can do without.

    That is a heartbeat which changes nothing, a read of a row which was never written, and rows for connections, which
    die with this process anyway. Only one thread may call it.
    """

    def __init__(self, table: Table) -> None:
        super().__init__(table.client, table.name)
        self._embedded = table
        self._written: dict[str, tuple[Row, float]] = {}
        self._callers: dict[str, Caller] = {}

    def session(self, session: str) -> Row | None:
        row = super().session(session) if session in self._written else None
        if row is None:
            self._written.pop(session, None)
        return row

    def write_session(self, row: Row, *, may_open: bool) -> Written:
        before, when = self._written.get(row.session, (None, 0.0))
        if before and before.rev > row.rev:
            return Written(False, before)
        if before and time.time() < when + _REWRITE and replace(before, rev=row.rev) == row:
            self._written[row.session] = (row, when)
            return Written(True, before)
        if not (before or may_open):
            return Written(False, None)
        written = super().write_session(row, may_open=may_open)
        if written.done:
            self._written[row.session] = (row, time.time())
        return written

    def clear_connection(self, session: str, connection: str) -> None:
        row, when = self._written.get(session, (None, 0.0))
        if row and row.connection == connection:
            self._written[session] = (replace(row, connection=None), when)
            super().clear_connection(session, connection)

    def caller(self, connection: str) -> Caller:
        return self._callers.get(connection, Caller())

    def write_caller(self, connection: str, caller: Caller) -> None:
        self._callers[connection] = caller

    def forget_caller(self, connection: str) -> None:
        self._callers.pop(connection, None)

    def expire(self) -> None:
        for name in self._embedded.expire():
            self._written.pop(name.removeprefix("session#"), None)
