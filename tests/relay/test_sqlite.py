"""The file in which a relay on one machine keeps its rows."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from relay_lambda.store import DAY, LONGEST_ABSENCE, SessionRow, StoreError, sqlite
from relay_lambda.store.sqlite import SqliteStore, delete_abandoned

ROW = SessionRow("session", 5, "load", "socket", "page", None, None, {"digest": 0})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a ?#% 文件夹" / "rows.sqlite"


@pytest.fixture
def store(path, clock):
    with closing(SqliteStore(path)) as opened:
        opened.write_session(ROW, may_open=True)
        yield opened


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def run(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_rows_outlive_a_crash_and_connections_do_not(store, path, clock, tmp_path):
    store.write_code("code", "session", "digest", clock.now + 300)
    store.count("guesses", 300)
    crashed = shutil.copytree(path.parent, tmp_path / "crashed")
    clock.now += 20
    with closing(SqliteStore(crashed / path.name)) as again:
        assert again.session("session") == replace(ROW, connection=None, left=clock.now)
        assert (again.take_code("code"), again.count("guesses", 300)) == (("session", "digest"), 2)


def test_only_the_user_can_read_the_file_and_its_log(store, path):
    modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert (modes, path.parent.stat().st_mode & 0o777) == ({"rows.sqlite": 0o600, "rows.sqlite-wal": 0o600}, 0o700)


def test_an_hour_of_heartbeats_and_reconnects_writes_nothing(store, path, clock):
    before = contents(path.parent)
    for minute in range(59):
        clock.now += 60
        assert store.write_session(replace(ROW, rev=6 + minute, connection=str(minute)), may_open=True).done
        store.clear_connection("session", str(minute))
    assert contents(path.parent) == before


def test_expired_rows_are_deleted(store, clock):
    store.write_code("code", "session", "digest", clock.now + 300)
    clock.now += DAY
    store.delete_expired()
    assert list(store.rows()) == ["session#session"]


def overwrite(path, start):
    path.write_bytes(path.read_bytes()[:start].ljust(path.stat().st_size, b"\xa5"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: run(path, "PRAGMA user_version = 2"), "format 2.*update Pagewire"),
        (lambda path: overwrite(path, 0), "is damaged.*delete the file"),
        (lambda path: overwrite(path, 4096), "is damaged"),
        (lambda path: os.truncate(path, 5000), "is damaged"),
        (lambda path: run(path, "DROP TABLE rows"), "is damaged"),
        (lambda path: run(path, "PRAGMA user_version = 0"), "is damaged"),
    ],
    ids=["newer", "not SQLite", "a bad page", "cut short", "no table", "another program's"],
)
def test_a_file_that_cannot_be_read_is_named_and_left_untouched(store, path, spoil, cause):
    store.close()
    spoil(path)
    before = contents(path.parent)
    with pytest.raises(StoreError, match=f"rows.sqlite .*{cause}"):
        SqliteStore(path)
    assert contents(path.parent) == before


def test_a_damaged_row_fails_alone_and_is_not_quoted(store, path):
    store.close()
    run(path, "INSERT INTO rows VALUES ('session#bad', 1e12, '{\"user\": \"emplo')")
    with closing(SqliteStore(path)) as again:
        with pytest.raises(StoreError, match="is damaged") as raised:
            again.session("bad")
        assert ("emplo" in str(raised.value), again.session("session").rev) == (False, 5)


def test_a_full_disk_is_named_and_loses_nothing(store):
    large = replace(ROW, rev=6, shares={str(number): 0 for number in range(2000)})
    store._db.execute("PRAGMA max_page_count = 2")
    with pytest.raises(StoreError, match="the disk is full"):
        store.write_session(large, may_open=True)
    assert store.session("session") == ROW
    store._db.execute("PRAGMA max_page_count = 1000")
    assert store.write_session(large, may_open=True) == (True, ROW)


def test_heartbeats_are_answered_while_nothing_can_be_written(store, clock):
    store._db.execute("PRAGMA query_only = ON")
    clock.now += DAY / 2
    assert store.write_session(replace(ROW, rev=6, connection="next"), may_open=False).done
    assert store.session("session").connection == "next"


def test_a_folder_that_cannot_be_made_is_named(path):
    path.parent.write_text("a file")
    with pytest.raises(StoreError, match=r"cannot be used: File exists.*PAGEWIRE_HOME"):
        SqliteStore(path)


def test_a_file_in_use_is_refused_and_its_holder_goes_on(store, path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_TIMEOUT", 0)
    with pytest.raises(StoreError, match="in use by another relay"):
        SqliteStore(path)
    assert store.write_session(replace(ROW, user="manager"), may_open=True) == (True, ROW)


def test_only_files_whose_rows_have_all_expired_are_cleared_away(store, path, clock):
    for name, age in (("abandoned", LONGEST_ABSENCE + 1), ("recent", DAY), ("newer", LONGEST_ABSENCE + 1)):
        SqliteStore(other := path.with_stem(name)).close()
        run(other, f"PRAGMA user_version = {2 if name == 'newer' else 1}")
        os.utime(other, (0, clock.now - age))
    os.utime(path, (0, 0))
    delete_abandoned(path.parent)
    assert {file.stem for file in path.parent.iterdir()} == {"rows", "recent", "newer"}
