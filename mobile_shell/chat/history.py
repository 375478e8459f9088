"""Past conversations, in SQLite, so that saving an entry costs the same however long the history is."""

import json
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from mobile_shell.chat.entries import ENTRY, Entry, Notice, ToolCall, UserMessage
from mobile_shell.chat.results import clip
from mobile_shell.words import t

FORMAT = 1

_TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, title TEXT NOT NULL, changed REAL NOT NULL);
CREATE TABLE IF NOT EXISTS entries (n INTEGER PRIMARY KEY, id TEXT UNIQUE, chat TEXT NOT NULL, json TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS by_chat ON entries (chat, n);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class ChatSummary:
    id: str
    title: str
    changed: float


class History:
    """Every chat's entries. If its file cannot be used, it keeps them in memory and `problem` says why."""

    def __init__(self, path: Path) -> None:
        self.problem = ""
        """For the user, if the history could not be read or saved."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._open(path)
        except sqlite3.OperationalError as trouble:
            self._remember_nothing(_unsaved(trouble))
        except sqlite3.DatabaseError:
            self._db.close()
            aside = path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
            self._open(path)
            self.problem = t(
                f"The chat history was damaged. It is kept as {aside}.", f"对话记录已损坏，原文件保留在 {aside}。"
            )

    def _open(self, path: Path) -> None:
        if not path.exists():
            path.touch(mode=0o600)
        self._db = sqlite3.connect(path)
        if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            self._db.close()
            self._remember_nothing(
                t(
                    "A newer Pagewire wrote the chat history. Update Pagewire: until then, chats are not saved.",
                    "对话记录来自更新版本的 Pagewire。请升级 Pagewire，在此之前对话不会被保存。",
                )
            )
        self._db.executescript(f"PRAGMA secure_delete = ON; {_TABLES}")
        self.chats()

    def _remember_nothing(self, problem: str) -> None:
        self._db, self.problem = sqlite3.connect(":memory:"), problem
        self._db.executescript(_TABLES)

    def chats(self) -> list[ChatSummary]:
        """The latest first."""
        return [
            ChatSummary(*row) for row in self._db.execute("SELECT id, title, changed FROM chats ORDER BY changed DESC")
        ]

    def load(self, chat: str) -> list[Entry]:
        entries: list[Entry] = []
        unreadable = t("A message here is damaged, and cannot be shown.", "此处有一条消息已损坏，无法显示。")
        try:
            for (text,) in self._db.execute("SELECT json FROM entries WHERE chat = ? ORDER BY n", (chat,)):
                try:
                    entries.append(ENTRY.validate_python(json.loads(text)))
                except ValueError:
                    entries.append(Notice(text=unreadable))
        except sqlite3.DatabaseError:
            entries.append(Notice(text=unreadable))
        return entries

    def save(self, chat: str, entry: Entry) -> None:
        words = ""
        if isinstance(entry, UserMessage):
            words = entry.text or " ".join(attached.name for attached in entry.attachments)
        elif isinstance(entry, ToolCall):
            words = entry.title
        title = clip(" ".join(words.split()), 80).encode(errors="replace").decode()
        try:
            with self._db:
                self._db.execute(
                    "INSERT INTO chats VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET changed = excluded.changed,"
                    " title = CASE title WHEN '' THEN excluded.title ELSE title END",
                    (chat, title, time.time()),
                )
                self._db.execute(
                    "INSERT INTO entries (id, chat, json) VALUES (?, ?, ?)"
                    " ON CONFLICT (id) DO UPDATE SET json = excluded.json",
                    (entry.id, chat, json.dumps(entry.model_dump())),
                )
        except sqlite3.Error as trouble:
            self.problem = _unsaved(trouble)

    def delete(self, chat: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM entries WHERE chat = ?", (chat,))
            self._db.execute("DELETE FROM chats WHERE id = ?", (chat,))

    def close(self) -> None:
        self._db.close()


def _unsaved(trouble: sqlite3.Error) -> str:
    return t(f"The chat cannot be saved: {trouble}.", f"无法保存对话：{trouble}。")
