"""What the Lambdas get from AWS: settings, secrets, the store, the gateway and the log.

Clients come from botocore, the part of boto3 that makes them. The rest would only lengthen a cold start.
"""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import botocore.session
from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from relay_lambda.audit import Metric
from relay_lambda.gateway import Posted
from relay_lambda.keys import Secret
from relay_lambda.origins import Origins
from relay_lambda.settings import LAMBDA_TIMEOUTS, BadSetting, Settings, split_list
from relay_lambda.store import Store, StoreError
from relay_lambda.store.dynamodb import DynamoStore

POSTS_AT_ONCE = 16

_session = cache(botocore.session.get_session)


def variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise BadSetting(f"the environment variable {name} is not set")
    return value


def has_issuer() -> bool:
    return bool(os.environ.get("PAGEWIRE_ISSUER", "").strip())


def read_settings() -> Settings:
    timeouts = LAMBDA_TIMEOUTS.changed(split_list(os.environ.get("PAGEWIRE_CLOCKS", "")))
    if not 0 < timeouts.stream <= 900 - timeouts.away or timeouts.call > 900 - timeouts.away:
        raise BadSetting("an invocation ends after 900 seconds, so call and stream must leave room for away")
    optional = {
        name: os.environ.get(f"PAGEWIRE_{name.upper()}") or None for name in ("public_url", "socket_url", "chat_url")
    }
    origins = Origins(split_list(variable("PAGEWIRE_ORIGINS")))
    return Settings(origins, timeouts, optional["public_url"], optional["socket_url"], chat_url=optional["chat_url"])


@cache
def client(service: str, attempts: int, endpoint: str | None = None, timeout: float = 5) -> Any:
    config = Config(
        retries={"mode": "standard", "total_max_attempts": attempts},
        connect_timeout=2,
        read_timeout=timeout,
        max_pool_connections=POSTS_AT_ONCE,
        parameter_validation=False,
    )
    return _session().create_client(service, endpoint_url=endpoint, config=config)


def open_store() -> Store:
    return DynamoStore(client("dynamodb", 3), variable("PAGEWIRE_TABLE"))


def open_secret(name: str, pause: float, split: Callable[[str], list[str]] = split_list) -> Secret:
    """The secret whose ARN is in the environment variable `name`."""
    arn = variable(name)

    def fetch() -> Sequence[str]:
        try:
            values = split(client("secretsmanager", 3).get_secret_value(SecretId=arn)["SecretString"])
        except (BotoCoreError, ClientError) as failure:
            # An outage of Secrets Manager should not become one of the relay.
            if secret.values:
                return secret.values
            raise StoreError(f"{name}: {failure}") from None
        if not values:
            raise StoreError(f"{name}: the secret is empty")
        return values

    secret = Secret(fetch, pause)
    return secret


class ApiGateway:
    """A `Gateway` over API Gateway's management API."""

    def __init__(self, endpoint: str) -> None:
        # No retries: a retry can report 410 for a frame that arrived, and the host would be told that nothing ran.
        self._client = client("apigatewaymanagementapi", 1, endpoint)
        self._threads = ThreadPoolExecutor(POSTS_AT_ONCE)

    def post(self, connection: str, frame: bytes) -> Posted:
        try:
            self._client.post_to_connection(ConnectionId=connection, Data=frame)
        except ClientError as failure:
            status = failure.response["ResponseMetadata"]["HTTPStatusCode"]
            return "gone" if status == 410 else "refused" if 400 <= status < 500 else "unsure"
        except BotoCoreError:
            return "unsure"
        return "sent"

    async def post_all(self, connection: str, frames: Sequence[bytes]) -> list[Posted]:
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(self._threads, self.post, connection, f) for f in frames))


class CloudWatch:
    """A `Log` that writes JSON lines and embedded metrics to standard output."""

    def __init__(self) -> None:
        service = os.environ.get("PAGEWIRE_STACK", "pagewire")
        self._logger = Logger(service=service, level="INFO", utc=True, location=None)
        self._metrics = EphemeralMetrics(namespace="Pagewire", service=service)

    def write(self, event: str, fields: dict[str, object]) -> None:
        self._logger.info(event, extra={"event": event, **fields})

    def count(self, metric: Metric) -> None:
        # At once, because a Lambda may be frozen as soon as it has answered.
        self._metrics.add_metric(metric, MetricUnit.Count, 1)
        self._metrics.flush_metrics()
