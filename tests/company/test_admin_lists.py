"""Lists and searches, and how many requests they make of the store. benchmarks/admin.py times them."""

from collections import Counter

import boto3
import pytest
from moto import mock_aws

from pagewire.wire.tokens import digest, share_id
from relay_lambda.admin.listing import Query, list_people
from relay_lambda.aws_company import with_quick_pages
from relay_lambda.store.dynamodb_records import DynamoRecords
from relay_lambda.store.sqlite_records import SqliteRecords
from tests.company.crowd import add_person, fill, token_of

NAMES = ["Zoë Müller", "anna lee", "王小明", "Lee Ann"]
QUERIES = [Query(), Query(offset=25), Query("employee"), Query("example.com/"), Query(only="sharing")]


@pytest.fixture(scope="module")
def few():
    records = SqliteRecords()
    for number, name in enumerate(NAMES):
        add_person(records, number, name, sharing=number != 3)
    return records


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("", ["anna lee", "Lee Ann", "Zoë Müller", "王小明"]),
        ("  MULLER, zoe ", ["Zoë Müller"]),
        ("Ｌｅｅ", ["anna lee", "Lee Ann"]),
        ("小明", ["王小明"]),
        ("Lee Ann <user00003@example.com>", ["Lee Ann"]),
        ("https://app1.example.com/", ["anna lee"]),
        (share_id(digest(token_of(2))), ["王小明"]),
        (f"https://relay.example.com/{token_of(0)}/mcp", ["Zoë Müller"]),
        (f"https://relay.example.com/pair#{token_of(1)}", ["anna lee"]),
        (f"https://relay.example.com/{token_of(9)}/mcp", []),
        (".*", []),
    ],
)
def test_a_search_takes_words_and_links_as_people_type_them(few, search, names):
    assert [person["name"] for person in list_people(few, Query(search))["people"]] == names


def test_pages_hold_everyone_once(few):
    pages = [list_people(few, Query(offset=offset, limit=3)) for offset in (0, 3, 6)]
    assert {page["total"] for page in pages} == {len(NAMES)}
    assert sorted(person["name"] for page in pages for person in page["people"]) == sorted(NAMES)


@pytest.mark.parametrize("people", [500, pytest.param(10_000, marks=pytest.mark.full)])
def test_the_requests_depend_on_the_page_and_not_on_the_company(people):
    fill(records := SqliteRecords(None, operations := Counter()), people)
    for query in QUERIES:
        operations.clear()
        assert len(list_people(records, query)["people"]) == query.limit
        # People, sessions, blocks, revocations and the policy; then each person's sessions, uses and sign-in.
        assert operations["store"] <= 5 + 3 * query.limit


@pytest.mark.full
def test_dynamodb_gives_the_same_lists_with_no_scan(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with mock_aws():
        client, sent = with_quick_pages(boto3.client("dynamodb", "us-east-1")), Counter()
        client.create_table(
            TableName="records",
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        )
        fill(dynamodb := DynamoRecords(client, "records"), 30)
        fill(sqlite := SqliteRecords(), 30)
        # Short pages, as a large company's lists have several.
        client.meta.events.register("provide-client-params.dynamodb.Query", lambda params, **_: params.update(Limit=20))
        client.meta.events.register("before-call", lambda model, **_: sent.update([model.name]))
        for query in QUERIES:
            assert _ids(list_people(dynamodb, query)) == _ids(list_people(sqlite, query))
    assert sent.keys() == {"GetItem", "Query"}


def _ids(answer):
    return answer["total"], [
        [person["id"], *(share["id"] for share in person["shares"])] for person in answer["people"]
    ]
