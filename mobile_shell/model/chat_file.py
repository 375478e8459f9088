"""The file of chat's history. The shell encrypts it as it starts, without loading chat, which may never be opened.

With a key, each title and each entry is encrypted by itself and stored as a BLOB. Without one it is stored as TEXT.
"""

import asyncio
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from cryptography.fernet import Fernet

from mobile_shell.model.storage import FileStore

NAME = "chat.sqlite"
FORMAT = 2
"""Format 1 had the same tables, only TEXT in them, and each sentence in one language."""

TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, title TEXT NOT NULL, changed REAL NOT NULL);
CREATE TABLE IF NOT EXISTS entries (n INTEGER PRIMARY KEY, id TEXT UNIQUE, chat TEXT NOT NULL, json TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS by_chat ON entries (chat, n);
CREATE INDEX IF NOT EXISTS unencrypted ON entries (n) WHERE typeof(json) = 'text';
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_ANY_UNENCRYPTED = "SELECT 1 FROM entries INDEXED BY unencrypted WHERE typeof(json) = 'text' LIMIT 1"


def connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    # One damaged byte would otherwise end the reading of every row after it.
    db.text_factory = lambda stored: stored.decode(errors="replace")
    db.execute("PRAGMA secure_delete = ON")
    return db


def format_of(db: sqlite3.Connection) -> int:
    """0 for an empty file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def seal(value: str | bytes, cipher: Fernet | None) -> str | bytes:
    """An empty title stays empty, so that SQL can tell."""
    return cipher.encrypt(value.encode()) if cipher and value and isinstance(value, str) else value


async def encrypt_history(store: FileStore) -> None:
    """Call it before chat opens the file. After a failure chat tries again, and tells the user."""
    if store.cipher and (path := store.folder / NAME).exists():
        with suppress(sqlite3.Error, OSError):
            await asyncio.to_thread(encrypt, path, store.cipher)


def encrypt(path: Path, cipher: Fernet) -> None:
    """Encrypt any clear text. Raises sqlite3.Error or OSError, and the file is then as it was.

    A new file takes the old one's place, so no free page or journal keeps clear text.
    """
    draft = path.with_name(f".{path.name}.new")
    try:
        with closing(connect(path)) as old:
            version = format_of(old)
            if not (0 < version < FORMAT or (version == FORMAT and old.execute(_ANY_UNENCRYPTED).fetchone())):
                return
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600)
            chats = ((key, seal(title, cipher), changed) for key, title, changed in old.execute("SELECT * FROM chats"))
            entries = ((*keys, seal(text, cipher)) for *keys, text in old.execute("SELECT * FROM entries"))
            with closing(sqlite3.connect(draft)) as new, new:
                new.executescript(f"PRAGMA journal_mode = OFF; {TABLES}")
                new.executemany("INSERT INTO chats VALUES (?, ?, ?)", chats)
                new.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", entries)
        # SQLite has rolled back a journal that mattered. One that a crash left half written stays behind.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()
