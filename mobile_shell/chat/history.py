"""Past conversations, in SQLite, so that saving an entry costs the same however long the history is."""

import json
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from mobile_shell.chat.entries import ENTRY, Entry, Notice, ToolCall, UserMessage
from mobile_shell.chat.results import clip
from mobile_shell.model.chat_file import FORMAT, TABLES, connect, encrypt, format_of, seal
from pagewire.wording import Text


@dataclass(frozen=True)
class ChatSummary:
    id: str
    title: str
    changed: float


class History:
    """Every chat's entries. If its file cannot be used, it keeps them in memory and `problem` says why.

    Chats that another key encrypted stay in the file, unlisted, until that key is back.
    """

    def __init__(self, path: Path | None, cipher: Fernet | None = None) -> None:
        """With no path, it is in memory from the start."""
        self.problem = ""
        """For the user, if the history could not be read or saved."""
        self._cipher = cipher
        self._titles: dict[str | bytes, str | None] = {}
        """By their stored form, so that each is decrypted once."""
        if not path:
            self._remember_nothing("")
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._open(path)
        except (sqlite3.OperationalError, OSError) as trouble:
            self._remember_nothing(_unsaved(trouble))
        except sqlite3.DatabaseError:
            self._db.close()
            aside = path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
            self._open(path)
            self.problem = Text(
                f"The chat history was damaged. It is kept as {aside}.", f"对话记录已损坏，原文件保留在 {aside}。"
            )

    def _open(self, path: Path) -> None:
        if not path.exists():
            path.touch(mode=0o600)
        self._encrypt(path)
        self._db = connect(path)
        version = format_of(self._db)
        if version > FORMAT:
            self._db.close()
            self._remember_nothing(
                Text(
                    "A newer Pagewire wrote the chat history. Update Pagewire: until then, chats are not saved.",
                    "对话记录来自更新版本的 Pagewire。请升级 Pagewire，在此之前对话不会被保存。",
                )
            )
            return
        # A file that had no room to be encrypted must still open.
        if not version or (version < FORMAT and not self._cipher):
            self._db.executescript(TABLES)
        if locked := self._db.execute("SELECT count(*) FROM chats").fetchone()[0] - len(self.chats()):
            self.problem = _locked(locked, has_key=bool(self._cipher))

    def _encrypt(self, path: Path) -> None:
        try:
            if self._cipher:
                encrypt(path, self._cipher)
        except (sqlite3.Error, OSError) as trouble:
            self.problem = Text(
                f"Earlier chats are not encrypted yet: {trouble}. Pagewire tries again at its next start.",
                f"之前的对话尚未加密：{trouble}。Pagewire 会在下次启动时重试。",
            )

    def _remember_nothing(self, problem: str) -> None:
        self._db, self.problem = connect(":memory:"), problem
        self._db.executescript(TABLES)

    def _unseal(self, stored: str | bytes) -> str | None:
        if isinstance(stored, str):
            return stored
        with suppress(InvalidToken):
            return self._cipher.decrypt(stored).decode() if self._cipher else None
        return None

    def chats(self) -> list[ChatSummary]:
        """The latest first."""
        rows = self._db.execute("SELECT id, title, changed FROM chats ORDER BY changed DESC").fetchall()
        known = self._titles
        self._titles = {row[1]: known[row[1]] if row[1] in known else self._unseal(row[1]) for row in rows}
        return [
            ChatSummary(chat, self._titles[title] or "", changed)
            for chat, title, changed in rows
            if self._titles[title] or self._readable(chat)
        ]

    def _readable(self, chat: str) -> bool:
        """A damaged title must not hide its chat."""
        last = self._db.execute("SELECT json FROM entries WHERE chat = ? ORDER BY n DESC LIMIT 1", (chat,)).fetchone()
        return last is None or self._unseal(last[0]) is not None

    def load(self, chat: str) -> list[Entry]:
        entries: list[Entry] = []
        unreadable = Text(
            "A message here is damaged or needs another key, and cannot be shown.",
            "此处有一条消息已损坏或需要其他密钥，无法显示。",
        )
        try:
            for (stored,) in self._db.execute("SELECT json FROM entries WHERE chat = ? ORDER BY n", (chat,)):
                try:
                    entries.append(ENTRY.validate_python(json.loads(self._unseal(stored) or "")))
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
                    (chat, seal(title, self._cipher), time.time()),
                )
                self._db.execute(
                    "INSERT INTO entries (id, chat, json) VALUES (?, ?, ?)"
                    " ON CONFLICT (id) DO UPDATE SET json = excluded.json",
                    (entry.id, chat, seal(json.dumps(entry.model_dump()), self._cipher)),
                )
        except sqlite3.Error as trouble:
            self.problem = _unsaved(trouble)

    @property
    def size(self) -> int:
        """In bytes."""
        in_use = "SELECT (page_count - freelist_count) * page_size"
        pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(self._db.execute(f"{in_use} FROM {pragmas}").fetchone()[0])

    def delete(self, chat: str) -> None:
        try:
            with self._db:
                self._db.execute("DELETE FROM entries WHERE chat = ?", (chat,))
                self._db.execute("DELETE FROM chats WHERE id = ?", (chat,))
        except sqlite3.Error as trouble:
            self.problem = Text(f"The chat cannot be deleted: {trouble}.", f"无法删除对话：{trouble}。")

    def close(self) -> None:
        self._db.close()


def _unsaved(trouble: Exception) -> str:
    return Text(f"The chat cannot be saved: {trouble}.", f"无法保存对话：{trouble}。")


def _locked(count: int, *, has_key: bool) -> Text:
    english, chinese = (
        ("", "") if has_key else (" Until then, new chats are not encrypted.", "在此之前，新对话不会加密。")
    )
    return Text(
        f"The key to {count:,} of your past chats is not in this device's secure storage. They are kept, and open "
        f"again once the key is back.{english}",
        f"本机的安全存储中没有 {count:,} 个历史对话的密钥。这些对话仍然保留，密钥恢复后即可打开。{chinese}",
    )
