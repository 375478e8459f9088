"""The contract of `Records`, on DynamoDB and on SQLite."""

import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from relay_lambda.store import StoreError
from relay_lambda.store.dynamodb_records import DynamoRecords
from relay_lambda.store.sqlite_records import SqliteRecords
from tests.faults.table import Table
from tests.relay.conftest import clock  # noqa: F401


@pytest.fixture
def dynamo():
    """A client, and the name of a table."""
    host = Table(Counter())
    name, keys = f"{host.name}-records", {"pk": "HASH", "sk": "RANGE"}
    host.client.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": key, "KeyType": role} for key, role in keys.items()],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in keys],
        BillingMode="PAY_PER_REQUEST",
    )
    yield host.client, name
    host.client.delete_table(TableName=name)
    host.drop()


@pytest.fixture(params=["DynamoDB", "SQLite"])
def records(request, tmp_path):
    if request.param == "DynamoDB":
        yield DynamoRecords(*request.getfixturevalue("dynamo"))
    else:
        with closing(SqliteRecords(tmp_path / "company.db")) as opened:
            yield opened


def test_a_write_holds_only_over_what_it_expects(records):
    value = {"name": "经理", "at": 1_800_000_000.123456, "groups": [], "ended": None}
    assert not records.put("kind", "key", {}, expected=value)
    assert records.put("kind", "key", value, expected=None)
    assert not records.put("kind", "key", {}, expected=None)
    assert not records.put("kind", "key", {}, expected=value | {"at": 1})
    assert records.get("kind", "key") == value
    assert records.put("kind", "key", {"n": 2}, expected=records.get("kind", "key"))
    assert (records.get("kind", "key"), records.get("other", "key")) == ({"n": 2}, None)


def test_an_expired_record_is_absent(records, clock):  # noqa: F811
    for key in ("a", "b"):
        records.put("kind", key, {"n": 1}, clock.now + 10)
    records.put("kind", "lasting", {"n": 1})
    clock.now += 10
    assert (records.get("kind", "a"), records.take("kind", "b")) == (None, None)
    assert list(records.find("kind")) == ["lasting"]
    assert not records.put("kind", "a", {"n": 2}, expected={"n": 1})
    assert records.put("kind", "a", {"n": 2}, expected=None)


def test_a_prefix_is_taken_literally_and_within_its_kind(records):
    for kind, key in (("kind", "a_/2"), ("kind", "a_/1"), ("kind", "ab/1"), ("kind", "A_/1"), ("other", "a_/3")):
        records.put(kind, key, {"key": key})
    assert list(records.find("kind", "a_/").items()) == [(key, {"key": key}) for key in ("a_/1", "a_/2")]


def test_of_many_takers_one_gets_a_record(records):
    records.put("kind", "key", {"n": 1})
    with ThreadPoolExecutor(8) as threads:
        assert list(filter(None, threads.map(records.take, ["kind"] * 8, ["key"] * 8))) == [{"n": 1}]


def test_a_restored_file_is_made_private(tmp_path):
    (path := tmp_path / "company.db").touch()
    path.chmod(0o644)
    with closing(SqliteRecords(path)) as restored:
        restored.put("kind", "key", {})
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_records_that_cannot_be_read_are_an_error_and_never_absent(dynamo, tmp_path):
    client, table = dynamo
    item = {"pk": {"S": "block"}, "sk": {"S": "person"}, "format": {"N": "2"}, "about": {"S": "{}"}}
    client.put_item(TableName=table, Item=item)
    with pytest.raises(StoreError, match="later release"):
        DynamoRecords(client, table).get("block", "person")

    with closing(sqlite3.connect(later := tmp_path / "later.db")) as database:
        database.execute("PRAGMA user_version = 2")
    (damaged := tmp_path / "damaged.db").write_bytes(b"no database" * 100)
    for path, words in ((later, "update Pagewire"), (damaged, "restore it from a backup")):
        with pytest.raises(StoreError, match=words):
            SqliteRecords(path)
    assert damaged.read_bytes() == b"no database" * 100
