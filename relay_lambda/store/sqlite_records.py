"""`Records` on one machine: a SQLite file of their own, in which a write has reached the disk when it returns."""

import contextlib
import json
import math
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relay_lambda.store import StoreError
from relay_lambda.store.records import FORMAT, Anything, Value
from relay_lambda.store.sqlite import LOCK_TIMEOUT, create_private

FILE_NAME = "company.db"
"""It is not named for the relay's address, so that moving to another port lifts no block."""

_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS records (
        kind TEXT, key TEXT, expires REAL NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)
    ) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT};
"""
_AFTER_ALL = "\U0010ffff"


class SqliteRecords:
    """The records in the file at `path`, or in memory if there is none."""

    def __init__(self, path: Path | None = None, operations: Counter[str] | None = None) -> None:
        """Raises `StoreError`. Counts each statement in `operations`."""
        self._path, self._operations = path, Counter() if operations is None else operations
        self._lock = threading.Lock()
        with contextlib.ExitStack() as on_error, self._access():
            if path:
                create_private(path)
                # A copy that was restored has the mode that its tool gave it.
                path.chmod(0o600)
            self._db = sqlite3.connect(path or ":memory:", LOCK_TIMEOUT, isolation_level=None, check_same_thread=False)
            on_error.callback(self._db.close)
            if (found := self._run("PRAGMA user_version")[0][0]) > FORMAT:
                raise StoreError(f"{path} has format {found}, and this release reads {FORMAT}: update Pagewire")
            self._db.executescript(_SCHEMA)
            on_error.pop_all()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def get(self, kind: str, key: str) -> Value | None:
        with self._access():
            return self._get(kind, key)

    def put(
        self,
        kind: str,
        key: str,
        value: Value,
        expires: float | None = None,
        *,
        expected: Value | Anything | None = Anything.ANYTHING,
    ) -> bool:
        with self._transaction():
            if not isinstance(expected, Anything) and self._get(kind, key) != expected:
                return False
            row = kind, key, math.inf if expires is None else expires, json.dumps(value)
            self._run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", *row)
        return True

    def take(self, kind: str, key: str) -> Value | None:
        with self._transaction():
            value = self._get(kind, key)
            self._run("DELETE FROM records WHERE kind = ? AND key = ?", kind, key)
        return value

    def find(self, kind: str, prefix: str = "") -> dict[str, Value]:
        statement = "SELECT key, value FROM records WHERE kind = ? AND key >= ? AND key < ? AND expires > ? ORDER BY 1"
        with self._access():
            found = self._run(statement, kind, prefix, prefix + _AFTER_ALL, time.time())
            return {key: json.loads(value) for key, value in found}

    def delete_expired(self) -> None:
        with self._access():
            self._run("DELETE FROM records WHERE expires <= ?", time.time())

    def _get(self, kind: str, key: str) -> Value | None:
        found = self._run(
            "SELECT value FROM records WHERE kind = ? AND key = ? AND expires > ?", kind, key, time.time()
        )
        return json.loads(found[0][0]) if found else None

    def _run(self, statement: str, *values: object) -> list[Any]:
        self._operations["store"] += 1
        return self._db.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._access(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextlib.contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError, ValueError) as error:
            advice = "It holds the blocks and the policy: check the disk, or restore it from a backup"
            raise StoreError(f"{self._path} cannot be used: {getattr(error, 'strerror', error)}. {advice}") from None
