"""What the Lambdas of a relay with an issuer get from AWS: the records, and each other."""

import json
import os
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from relay_lambda import aws
from relay_lambda.audit import Log, report_store_error
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.signins import SignIns
from relay_lambda.store import StoreError
from relay_lambda.store.dynamodb_records import DynamoRecords
from relay_lambda.store.records import Records

SIGNIN, ADMIN = "PAGEWIRE_SIGNIN_FUNCTION", "PAGEWIRE_ADMIN_FUNCTION"
_LONGEST_RUN = 50
"""More than the sign-in function's timeout, and less than the silence that CloudFront bears."""
_CHECK_WAIT = 20
"""API Gateway gives the socket function 29 seconds. A check goes on when its caller stops waiting."""


def read_settings(client_secret: str = "") -> CompanySettings:
    return CompanySettings.read(os.environ, client_secret)


def open_records() -> Records:
    return DynamoRecords(with_quick_pages(aws.client("dynamodb", 3)), aws.variable("PAGEWIRE_RECORDS"))


def with_quick_pages(client: Any) -> Any:
    """botocore would walk each value of a page, which is most of a long list's time, and changes none of a record's."""

    def read(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object) -> None:
        if response_dict["status_code"] == 200:
            customized_response_dict.update(json.loads(response_dict["body"]))
            response_dict["body"] = b"{}"

    client.meta.events.register("before-parse.dynamodb.Query", read, "pagewire-pages")
    return client


def invoke(function: str, event: dict[str, Any], timeout: float = _LONGEST_RUN) -> dict[str, Any]:
    """Run the function that the environment variable `function` names. Blocks, and raises `StoreError`."""
    # No retries: a code or a refresh token that is presented twice counts as stolen.
    client = aws.client("lambda", 1, timeout=timeout)
    try:
        answer = client.invoke(FunctionName=aws.variable(function), Payload=json.dumps(event))
        result: dict[str, Any] = json.load(answer["Payload"])
    except (BotoCoreError, ClientError) as failure:
        raise StoreError(f"{function}: {failure}") from None
    if "FunctionError" in answer:
        raise StoreError(f"{function}: it failed with {result.get('errorType')}; read its log")
    return result


def open_signins(log: Log) -> SignIns:
    """Only the sign-in function talks to the provider. If it fails, the sign-in stays as unchecked as it was."""

    def recheck(credential: str, max_age: float) -> None:
        try:
            invoke(SIGNIN, {"recheck": {"credential": credential, "max_age": max_age}}, _CHECK_WAIT)
        except StoreError as failure:
            report_store_error(log, failure, "function error")

    return SignIns(read_settings(), open_records(), recheck)
