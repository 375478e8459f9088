"""The contract of a `Store`, on DynamoDB and on SQLite, and what only DynamoDB must do."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from relay_lambda.store import DAY, LONGEST_ABSENCE, ConnectionRow, SessionRow, StoreError
from relay_lambda.store.dynamodb import DynamoStore
from relay_lambda.store.sqlite import SqliteStore
from tests.faults.table import Table

ROW = SessionRow("session", 5, "load", "socket", "page", "https://a.example", "employee", {"digest": 0})
RELEASED_ROWS = json.loads((Path(__file__).parent / "released/rows.json").read_text())
"""What release 0.1.0 wrote to its table, at the time at which `clock` starts."""


@pytest.fixture(scope="module")
def shared_table():
    made = Table(Counter())
    yield made
    made.drop()


@pytest.fixture
def table(shared_table):
    shared_table.empty()
    return shared_table


@pytest.fixture
def dynamo(table):
    return DynamoStore(table.client, table.name)


@pytest.fixture(params=["DynamoDB", "SQLite"])
def store(request, clock, tmp_path):
    if request.param == "DynamoDB":
        yield request.getfixturevalue("dynamo")
    else:
        with closing(SqliteStore(tmp_path / "rows.sqlite")) as opened:
            yield opened


def test_a_row_is_written_only_at_or_past_its_revision(store):
    assert store.write_session(ROW, may_open=True) == (True, None)
    assert store.write_session(replace(ROW, rev=4, shares={}), may_open=True) == (False, ROW)
    assert store.write_session(replace(ROW, user="manager"), may_open=True) == (True, ROW)
    assert store.session("session").user == "manager"


def test_a_heartbeat_moves_the_revision_on(store):
    store.write_session(ROW, may_open=True)
    store.write_session(replace(ROW, rev=9), may_open=True)
    assert store.write_session(replace(ROW, rev=8, shares={}), may_open=True) == (False, replace(ROW, rev=9))


def test_any_text_and_the_largest_revision_come_back_unchanged(store):
    row = replace(ROW, rev=2**53 - 1, origin=None, user="经理\0\ud83d'\"", shares={"a": 2**53 - 1, "b": 1.5})
    store.write_session(row, may_open=True)
    assert store.session("session") == row


def test_without_a_key_a_session_goes_on_but_none_opens(store):
    assert store.write_session(ROW, may_open=False) == (False, None)
    store.write_session(ROW, may_open=True)
    assert store.write_session(replace(ROW, rev=6, load="next"), may_open=False).done


def test_a_disconnect_clears_only_its_own_connection_and_the_next_hello_restores_it(store, clock):
    store.write_session(ROW, may_open=True)
    store.clear_connection("session", "an earlier socket")
    store.clear_connection("unknown", "socket")
    assert (store.session("session"), store.session("unknown")) == (ROW, None)
    clock.now += 7
    store.clear_connection("session", "socket")
    assert store.session("session") == replace(ROW, connection=None, left=clock.now)
    store.write_session(ROW, may_open=True)
    assert store.session("session") == ROW


@pytest.mark.parametrize(("share_lasts", "row_lasts"), [(-5, DAY), (3 * DAY, 4 * DAY), (10**9, LONGEST_ABSENCE)])
def test_a_row_outlives_its_last_share_by_a_day_and_then_counts_as_gone(store, clock, share_lasts, row_lasts):
    store.write_session(replace(ROW, shares={"digest": clock.now + share_lasts}), may_open=True)
    clock.now += row_lasts - 1
    assert store.session("session")
    clock.now += 1
    assert store.session("session") is None
    assert store.write_session(ROW, may_open=False) == (False, None)
    assert store.write_session(replace(ROW, rev=1), may_open=True) == (True, None)


def test_heartbeats_keep_a_row_alive(store, clock):
    store.write_session(replace(ROW, shares={}), may_open=True)
    for rev in range(6, 12):
        clock.now += DAY / 2
        assert store.write_session(replace(ROW, rev=rev, shares={}), may_open=False).done


def test_a_connection_is_remembered(store):
    assert store.connection_row("socket") == ConnectionRow(None, None)
    store.write_connection_row("socket", ConnectionRow("https://a.example", "session"))
    assert store.connection_row("socket") == ConnectionRow("https://a.example", "session")


def test_a_code_holds_its_name_until_it_expires(store, clock):
    assert store.write_code("code", "session", "digest", clock.now + 300)
    assert not store.write_code("code", "other", "digest", clock.now + 300)
    clock.now += 300
    assert store.write_code("code", "other", "digest", clock.now + 300)
    clock.now += 300
    assert store.take_code("code") is None


def test_threads_that_race_for_a_code_give_one_winner(store):
    store.write_code("code", "session", "digest", time.time() + 300)
    with ThreadPoolExecutor(8) as threads:
        assert list(filter(None, threads.map(store.take_code, ["code"] * 8))) == [("session", "digest")]


def test_a_counter_misses_no_step_and_starts_again_in_each_window(store, clock):
    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(store.count, ["guesses"] * 8, [300] * 8)) == list(range(1, 9))
    assert (store.count("guesses", 300, -1), store.count("other", 300)) == (7, 1)
    clock.now += 300
    assert store.count("guesses", 300) == 1


def test_a_store_knows_its_age(store, clock):
    assert store.age() == 0
    clock.now += 12
    assert store.age() == 12


def test_a_heartbeat_heals_an_emptied_table(dynamo, table):
    dynamo.write_session(ROW, may_open=True)
    table.empty()
    assert dynamo.session("session") is None
    dynamo.write_session(ROW, may_open=True)
    assert dynamo.session("session") == ROW


def test_the_rows_of_the_first_release_are_read_whole(dynamo, table, clock):
    for item in RELEASED_ROWS:
        table.client.put_item(TableName=table.name, Item=item)
    left = SessionRow("left", 7, "load", None, "phone", None, "经理", {"digest": clock.now + 3600}, clock.now)
    clock.now += 5
    assert (dynamo.session("session"), dynamo.session("left")) == (ROW, left)
    assert dynamo.connection_row("socket") == ConnectionRow("https://a.example", "session")
    assert dynamo.take_code("name") == ("session", "digest")
    assert (dynamo.count("guesses 192.0.2.1", 300), dynamo.age()) == (2, 5)


def test_a_shares_new_code_voids_those_of_earlier_requests_but_not_of_a_repeat(store, clock):
    for name, digest, request in (("old", "a", "1"), ("new", "a", "2"), ("repeat", "a", "2"), ("other", "b", "3")):
        store.write_code(name, "session", digest, clock.now + 300, request)
    found = [store.take_code(name) for name in ("old", "new", "repeat", "other")]
    assert found == [None, ("session", "a"), ("session", "a"), ("session", "b")]


def test_rows_are_written_as_the_first_release_wrote_them(dynamo, table, clock):
    dynamo.write_session(ROW, may_open=True)
    dynamo.write_connection_row("socket", ConnectionRow("https://a.example", "session"))
    dynamo.write_code("name", "session", "digest", clock.now + 300)
    dynamo.count("guesses 192.0.2.1", 300)
    dynamo.age()
    assert table.rows() == [row for row in RELEASED_ROWS if row["id"]["S"] != "session#left"]


def test_a_failure_of_dynamodb_names_only_its_kind(table):
    with pytest.raises(StoreError, match=r"^ResourceNotFoundException$"):
        DynamoStore(table.client, "missing").session("session")
