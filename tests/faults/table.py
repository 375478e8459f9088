"""DynamoDB in this process, on moto. Nothing global is patched, and nothing of the user's AWS set-up is read."""

import os
import secrets
import threading
from collections import Counter
from collections.abc import Mapping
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

_REGION = "us-east-1"
_NOWHERE = "http://127.0.0.1:9"
_NO_PROFILE = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
}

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
            Item.instances_tracked.clear()
        return response

    def rows(self) -> list[dict[str, Any]]:
        with _one_at_a_time:
            return [item.to_json()["Attributes"] for item in self._items.values()]

    def empty(self) -> None:
        with _one_at_a_time:
            self._items.clear()

    def drop(self) -> None:
        with _one_at_a_time:
            self._backend.tables.pop(self.name, None)
            self._items.clear()
