"""The table, through the same calls that reach DynamoDB."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from relay_lambda.local.table import LocalStore, Table
from relay_lambda.store import DAY, Row, Store, StoreError

ROW = Row("session", 5, "load", "socket", "page", "https://a.example", "employee", {"digest": 0})


@pytest.fixture
def table():
    made = Table(Counter())
    yield made
    made.drop()


@pytest.fixture(params=["AWS", "local"])
def store(request, table):
    return LocalStore(table) if request.param == "local" else Store(table.client, table.name)


def skip_ahead(monkeypatch, seconds):
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)


def test_a_row_is_written_only_at_or_past_its_revision(store):
    assert store.write_session(ROW, may_open=True) == (True, None)
    assert store.write_session(replace(ROW, rev=4, shares={}), may_open=True) == (False, ROW)
    assert store.write_session(replace(ROW, user="manager"), may_open=True) == (True, ROW)
    assert store.session("session").user == "manager"


def test_without_a_key_a_session_goes_on_but_none_opens(store):
    assert store.write_session(ROW, may_open=False) == (False, None)
    store.write_session(ROW, may_open=True)
    assert store.write_session(replace(ROW, rev=6, load="next"), may_open=False).done


def test_a_disconnect_clears_only_its_own_connection_and_the_next_hello_restores_it(store):
    store.write_session(ROW, may_open=True)
    store.clear_connection("session", "an earlier socket")
    store.clear_connection("unknown", "socket")
    assert (store.session("session"), store.session("unknown")) == (ROW, None)
    store.clear_connection("session", "socket")
    left = store.session("session")
    assert (left.connection, left.shares, left.left is not None) == (None, ROW.shares, True)
    store.write_session(ROW, may_open=True)
    assert store.session("session") == ROW


def test_expired_rows_that_are_not_yet_deleted_count_as_gone(store, table, monkeypatch):
    store.write_session(replace(ROW, shares={}), may_open=True)
    assert store.write_code("code", "session", "digest", time.time() + 300)
    assert not store.write_code("code", "other", "digest", time.time() + 300)
    assert (store.count("guesses", 10**9), store.count("guesses", 10**9)) == (1, 2)
    skip_ahead(monkeypatch, 10**9 + DAY)

    assert len(table.rows()) == 3
    assert store.session("session") is None
    assert store.write_session(ROW, may_open=False) == (False, None)
    assert store.take_code("code") is None
    assert store.count("guesses", 10**9) == 1
    assert "session#session" in table.expire()


def test_a_heartbeat_heals_an_emptied_table(store, table):
    store.write_session(ROW, may_open=True)
    table.empty()
    assert store.session("session") is None
    store.write_session(ROW, may_open=True)
    assert store.session("session") == ROW


def test_threads_that_race_for_a_code_give_one_winner(store):
    store.write_code("code", "session", "digest", time.time() + 300)
    with ThreadPoolExecutor(8) as threads:
        assert list(filter(None, threads.map(store.take_code, ["code"] * 8))) == [("session", "digest")]


def test_every_row_has_a_format_and_an_expiry(table):
    store = Store(table.client, table.name)
    store.write_session(ROW, may_open=True)
    store.write_caller("socket", store.caller("socket"))
    store.write_code("code", "session", "digest", time.time() + 1)
    store.count("guesses", 300)
    store.age()
    assert [(row["format"]["N"], row["expires"]["N"].isdigit()) for row in table.rows()] == [("1", True)] * 5


def test_a_failure_names_only_its_kind(table):
    with pytest.raises(StoreError, match=r"^ResourceNotFoundException$"):
        Store(table.client, "missing").session("session")
