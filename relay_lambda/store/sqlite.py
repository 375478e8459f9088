"""The store of a relay on one machine: a SQLite file that one process holds at a time."""

import contextlib
import json
import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relay_lambda.store import LONGEST_ABSENCE, ConnectionRow, Owner, SessionRow, StoreError, Written, counter_row

FORMAT = 1
LOCK_TIMEOUT = 5
"""Seconds to wait for the file, which a relay that is stopping holds for a moment longer than its port."""

_REFRESH = 3600
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE rows (id TEXT PRIMARY KEY, expires REAL NOT NULL, value TEXT NOT NULL) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_DAMAGED = "is damaged. Stop the relay and delete the file: apps write their rows again when they reconnect"
_UNWRITABLE = "Check the disk's space and permissions, or set PAGEWIRE_HOME to another folder"
_PROBLEMS = {
    sqlite3.SQLITE_BUSY: "is in use by another relay at the same address. Give each a PAGEWIRE_HOME of its own",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,
    sqlite3.SQLITE_FULL: "cannot be written, because the disk is full. Free some space",
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class Stored(NamedTuple):
    expires: float
    value: Any


class _Presence(NamedTuple):
    """The part of a session's row that holds only while this process runs."""

    rev: int
    connection: str | None
    left: float | None


class SqliteStore:
    """A `Store` in the file at `path`, or in memory if there is none.

    Connections die with the process, so they are kept in memory, and every session in a file that was just opened has
    none. A heartbeat that changes nothing else is written once an hour, to put off the row's expiry.
    """

    def __init__(self, path: Path | None = None, operations: Counter[str] | None = None) -> None:
        """Raises `StoreError`, and leaves a file that it refuses as it was. Counts each statement in `operations`."""
        self._path, self._operations = path, Counter() if operations is None else operations
        self._lock = threading.Lock()
        self._presence: dict[str, _Presence] = {}
        self._connection_rows: dict[str, ConnectionRow] = {}
        self._opened = time.time()
        with contextlib.ExitStack() as on_error:
            with self._access():
                if path:
                    self._prepare_file(path)
                self._db = sqlite3.connect(
                    path or ":memory:", LOCK_TIMEOUT, isolation_level=None, check_same_thread=False
                )
                on_error.callback(self._db.close)
                self._prepare_database()
            self.delete_expired()
            on_error.pop_all()

    def _prepare_file(self, path: Path) -> None:
        create_private(path)
        # An ordinary connection would merge a newer release's log into the file. It is left to report any damage.
        read_only = f"{path.absolute().as_uri()}?immutable=1"
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(read_only, uri=True)) as db:
            self._format(db)

    def _format(self, db: sqlite3.Connection) -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise StoreError(f"{self._path} has format {found}, and this release reads {FORMAT}: update Pagewire")
        return found

    def _prepare_database(self) -> None:
        db = self._db
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_new = self._format(db) != FORMAT
        if db.execute("PRAGMA quick_check").fetchone() != ("ok",) or (
            is_new and db.execute("SELECT 1 FROM sqlite_master").fetchone()
        ):
            raise StoreError(f"{self._path} {_DAMAGED}")
        # No write waits for the disk. A power cut can lose the last few, which the apps' next hellos restore.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if is_new:
            db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def session(self, session: str) -> SessionRow | None:
        with self._access():
            return self._row(session, self._get(f"session#{session}"))

    def write_session(self, row: SessionRow, *, may_open: bool) -> Written:
        name, about, expires = f"session#{row.session}", row.about(), row.expiry(time.time())
        with self._access():
            stored = self._get(name)
            before = self._row(row.session, stored)
            if before.rev > row.rev if before else not may_open:
                return Written(False, before)
            if not (stored and before and before.about() == about):
                self._put(name, expires, about | {"rev": row.rev})
            elif expires >= stored.expires + _REFRESH:
                # The row has most of a day left, so a full disk need not cut off an app that is connected.
                with contextlib.suppress(sqlite3.OperationalError):
                    self._put(name, expires, about | {"rev": row.rev})
            self._presence[row.session] = _Presence(row.rev, row.connection, None)
        return Written(True, before)

    def _row(self, session: str, stored: Stored | None) -> SessionRow | None:
        if stored is None:
            return None
        presence = self._presence.get(session) or _Presence(stored.value["rev"], None, self._opened)
        owner = Owner.read(stored.value.get("owner"))
        return SessionRow(session=session, **stored.value | presence._asdict() | {"owner": owner})

    def clear_connection(self, session: str, connection: str) -> None:
        with self._lock:
            if (presence := self._presence.get(session)) and presence.connection == connection:
                self._presence[session] = _Presence(presence.rev, None, time.time())

    def connection_row(self, connection: str) -> ConnectionRow:
        return self._connection_rows.get(connection, ConnectionRow())

    def write_connection_row(self, connection: str, connection_row: ConnectionRow) -> None:
        self._connection_rows[connection] = connection_row

    def forget_connection_row(self, connection: str) -> None:
        self._connection_rows.pop(connection, None)

    def write_code(self, name: str, session: str, digest: str, expires: float, request: str = "") -> bool:
        with self._access():
            if is_free := self._get(f"code#{name}") is None:
                self._put(f"code#{name}", expires, [session, digest, request])
            if is_free and request:
                self._put(f"latest#{session}#{digest}", expires, request)
        return is_free

    def take_code(self, name: str) -> tuple[str, str] | None:
        with self._access():
            if (stored := self._get(f"code#{name}")) is None:
                return None
            self._run("DELETE FROM rows WHERE id = ?", f"code#{name}")
            session, digest, *request = stored.value
            latest = self._get(f"latest#{session}#{digest}")
        return None if latest and [latest.value] != request else (session, digest)

    def count(self, name: str, window: float, step: int = 1) -> int:
        name, expires = counter_row(name, window)
        with self._access():
            stored = self._get(name)
            tally: int = (stored.value if stored else 0) + step
            self._put(name, expires, tally)
        return tally

    def age(self) -> float:
        return time.time() - self._opened

    def delete_expired(self) -> None:
        now = time.time()
        with self._access():
            for (name,) in self._run("SELECT id FROM rows WHERE expires <= ?", now):
                self._presence.pop(name.removeprefix("session#"), None)
            self._run("DELETE FROM rows WHERE expires <= ?", now)

    def rows(self) -> dict[str, Stored]:
        """All that the database holds, expired or not, by id."""
        with self._access():
            found = self._run("SELECT id, expires, value FROM rows")
            return {name: Stored(expires, json.loads(value)) for name, expires, value in found}

    def _get(self, name: str) -> Stored | None:
        found = self._run("SELECT expires, value FROM rows WHERE id = ? AND expires > ?", name, time.time())
        return Stored(found[0][0], json.loads(found[0][1])) if found else None

    def _put(self, name: str, expires: float, value: object) -> None:
        self._run("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", name, expires, json.dumps(value))

    def _run(self, statement: str, *values: object) -> list[Any]:
        self._operations["store"] += 1
        return self._db.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _access(self) -> Iterator[None]:
        """Hold the lock, and turn whatever goes wrong into a `StoreError` that says what to do."""
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            problem = _PROBLEMS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            cause = getattr(error, "strerror", error)
            raise StoreError(f"{self._path} {problem or f'cannot be used: {cause}. {_UNWRITABLE}'}") from None
        except (ValueError, LookupError, TypeError):
            # SQLite has no checksum on a row's content.
            raise StoreError(f"{self._path} {_DAMAGED}") from None


def create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SQLite gives its write-ahead log the mode of this file.
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))


def file_for(folder: Path, host: str, port: int) -> Path:
    """Each address has a file of its own, so relays that share a folder share no row."""
    return folder / f"{host.replace(':', '_')}-{port}.sqlite"


def delete_abandoned(folder: Path) -> None:
    """Delete the files of relays that have not run for so long that every row has expired."""
    for path in folder.glob("*.sqlite"):
        with contextlib.suppress(OSError, StoreError):
            # A log beside the file shows that its relay is running, or was killed with writes that are newer.
            if path.stat().st_mtime < time.time() - LONGEST_ABSENCE and not Path(f"{path}-wal").exists():
                # Opening refuses what this release cannot read, which is then left alone.
                SqliteStore(path).close()
                path.unlink()
