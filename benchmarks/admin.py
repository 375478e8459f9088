"""An administrator's lists and searches with 10,000 people, each of whom has a share.

For DynamoDB the real client parses real-sized pages, which a stand-in answers after an assumed wait.
"""

import io
import json
import time
from functools import cache
from typing import Any

import botocore.session
from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse

from benchmarks.report import figure, heading, p50, row
from relay_lambda.admin.listing import Query, list_people
from relay_lambda.aws_company import with_quick_pages
from relay_lambda.store.dynamodb_records import DynamoRecords
from relay_lambda.store.records import Records, Value
from relay_lambda.store.sqlite_records import SqliteRecords
from tests.company.crowd import fill, token_of

PEOPLE = 10_000
ROUNDS = 5
PAGE = 2**20
WAIT, WAIT_PER_PAGE = 0.005, 0.06
"""In seconds: for any request, and on top of that for a full page."""

QUERIES = {
    "the first page": Query(),
    "the last page": Query(offset=PEOPLE - 25),
    "the blocked": Query(only="blocked"),
    "those who share": Query(only="sharing"),
    "a search by name": Query("employee 07777"),
    "a search by app": Query("app7.example"),
    "a search by link": Query(f"https://relay.example.com/{token_of(7777)}/mcp"),
}


def on_dynamodb(source: Records) -> Records:
    def item(kind: str, key: str, value: Value) -> dict[str, Any]:
        about = json.dumps(value, separators=(",", ":"))
        return {"pk": {"S": kind}, "sk": {"S": key}, "format": {"N": "1"}, "about": {"S": about}}

    @cache
    def answer(request: bytes) -> tuple[bytes, int]:
        asked = json.loads(request)
        if "Key" in asked:
            kind, key = asked["Key"]["pk"]["S"], asked["Key"]["sk"]["S"]
            value = source.get(kind, key)
            return json.dumps({"Item": item(kind, key, value)} if value else {}).encode(), 0
        kind, *prefix = (value["S"] for value in asked["ExpressionAttributeValues"].values())
        after, size = asked.get("ExclusiveStartKey", {"sk": {"S": ""}})["sk"]["S"], 0
        page: dict[str, Any] = {"Items": []}
        for key, value in source.find(kind, *prefix).items():
            if key > after:
                page["Items"].append(found := item(kind, key, value))
                if (size := size + len(kind + key + found["about"]["S"]) + 30) >= PAGE:
                    page["LastEvaluatedKey"] = {"pk": found["pk"], "sk": found["sk"]}
                    break
        return json.dumps(page).encode(), size

    def send(request: Any, **_: object) -> Any:
        body, size = answer(request.body)
        time.sleep(WAIT + WAIT_PER_PAGE * size / PAGE)
        return AWSResponse(request.url, 200, {}, HTTPResponse(io.BytesIO(body), preload_content=False))

    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
    client = botocore.session.get_session().create_client(
        "dynamodb", "us-east-1", endpoint_url="http://127.0.0.1:9", **keys
    )
    client.meta.events.register("before-send", send)
    return DynamoRecords(with_quick_pages(client), "records")


def timed(records: Records, query: Query) -> str:
    seconds = []
    # The first round fills the stand-in's pages.
    for _ in range(ROUNDS + 1):
        began = time.perf_counter()
        answer = list_people(records, query)
        json.dumps(answer)
        seconds.append(time.perf_counter() - began)
        assert answer["people"]
    return figure(p50(seconds[1:]), "ms")


async def run() -> None:
    sqlite = SqliteRecords()
    fill(sqlite, PEOPLE)
    dynamodb = on_dynamodb(sqlite)
    heading(f"Administration with {PEOPLE:,} people (target: 1,000 ms)", "request", "SQLite", "DynamoDB, modelled")
    for name, query in QUERIES.items():
        row(name, timed(sqlite, query), timed(dynamodb, query))
