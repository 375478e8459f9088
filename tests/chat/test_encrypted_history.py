"""The history where there is a key, and its way there from format 1."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest
from cryptography.fernet import Fernet

from mobile_shell.chat.entries import ENTRY, Attachment, Picture, Reply, UserMessage
from mobile_shell.chat.history import FORMAT, History
from mobile_shell.model.storage import FileStore
from mobile_shell.shell import Shell
from tests.chat.desk import open_desk
from tests.chat.scripted_model import calls, says
from tests.support.keychain import Keychain

RELEASED = Path(__file__).parent.parent / "shell" / "released"
SECRETS = (b"Book it", b"First", b"trips__write", b"Booked.")
KEY = Fernet.generate_key()
CIPHER = Fernet(KEY)


def found_in(folder, *secrets):
    return [secret for secret in secrets for file in folder.iterdir() if secret in file.read_bytes()]


def contents(path, cipher=CIPHER):
    with closing(History(path, cipher)) as history:
        return history.problem, [(chat, history.load(chat.id)) for chat in history.chats()]


def released(folder, kind="plain"):
    """The file, and what it holds, read without the code under test."""
    path = Path(shutil.copy(RELEASED / kind / "chat.sqlite", folder))
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT chat, json FROM entries ORDER BY n").fetchall()
        chats = db.execute("SELECT * FROM chats ORDER BY changed DESC").fetchall()
    return path, [(chat, [ENTRY.validate_json(text) for owner, text in rows if owner == chat[0]]) for chat in chats]


def assert_whole(path, wanted, cipher=CIPHER):
    problem, chats = contents(path, cipher)
    assert (problem, [((chat.id, chat.title, chat.changed), entries) for chat, entries in chats]) == ("", wanted)
    assert len(wanted) == 2


async def test_titles_messages_results_and_attachments_are_in_no_file(tmp_path, calendar, model):
    await (store := FileStore(tmp_path, report=print)).unlock(Keychain())
    model.will(calls(("list_events", {})), says("Nothing planned."))
    async with open_desk(tmp_path, calendar, model.endpoint, store) as desk:
        picture = Picture(mime="image/png", data="PictureData1")
        desk.host.attached = [Attachment(kind="resource", name="Salaries", text="Ann earns", pictures=[picture])]
        await desk.say("My own question")
        before = desk.host.conversation.entries
    assert not found_in(tmp_path, b"My own", b"Salaries", b"Ann earns", b"PictureData1", b"list_events", b"Nothing pl")
    [(chat, entries)] = contents(tmp_path / "chat.sqlite", store.cipher)[1]
    assert (chat.title, entries) == ("My own question", before)


@pytest.mark.parametrize("kind", ["plain", "encrypted"])
@pytest.mark.parametrize("cipher", [CIPHER, None], ids=["key", "no key"])
def test_a_released_history_migrates_whole(tmp_path, kind, cipher):
    path, wanted = released(tmp_path, kind)
    assert_whole(path, wanted, cipher)
    assert found_in(tmp_path, *SECRETS) == ([] if cipher else list(SECRETS))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
    # A key may also come later.
    assert_whole(path, wanted)
    assert not found_in(tmp_path, *SECRETS)
    assert [(file.name, file.stat().st_mode & 0o077) for file in tmp_path.iterdir()] == [("chat.sqlite", 0)]


async def test_the_shell_encrypts_a_history_as_it_starts_and_leaves_a_damaged_one_to_chat(tmp_path):
    async def start():
        async with Shell(Mock(), folder=tmp_path, keychain=keychain) as shell:
            return shell.store

    keychain = Keychain()
    store = await start()
    assert not (tmp_path / "chat.sqlite").exists()
    path, wanted = released(tmp_path)
    await start()
    assert not found_in(tmp_path, *SECRETS)
    assert_whole(path, wanted, store.cipher)
    path.write_bytes(b"not a database" * 100)
    await start()
    assert "was damaged" in contents(path, store.cipher)[0]


def test_free_pages_and_a_stale_journal_lose_their_clear_text_too(tmp_path):
    path, wanted = released(tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA secure_delete = OFF; PRAGMA journal_mode = PERSIST")
        db.execute("INSERT INTO entries (id, chat, json) VALUES ('x', 'x', ?)", ("Deleted long ago. " * 2000,))
        db.execute("DELETE FROM entries WHERE id = 'x'")
    assert found_in(tmp_path, b"Deleted long ago") == [b"Deleted long ago"] * 2
    assert_whole(path, wanted)
    assert not found_in(tmp_path, b"Deleted long ago", *SECRETS)


KILLED = """
import os, signal, sys
from pathlib import Path
from cryptography.fernet import Fernet
from mobile_shell.chat.history import History

def count(frame, event, argument):
    global left
    if event == "line" and (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return count if frame.f_code.co_name in ("encrypt", "seal") and "chat_file" in frame.f_code.co_filename else None

for path in sorted(Path(sys.argv[1]).glob("*/chat.sqlite")):
    left = int(path.parent.name)
    if not (child := os.fork()):
        sys.settrace(count)
        History(path, Fernet(sys.argv[2]))
        os._exit(0)
    print(os.waitpid(child, 0)[1])
"""


@pytest.mark.full
def test_a_migration_that_is_killed_at_any_line_loses_nothing(tmp_path):
    copies = []
    for line in range(1, 60):
        (folder := tmp_path / f"{line:02}").mkdir()
        copies.append(released(folder))
    ends = subprocess.check_output([sys.executable, "-c", KILLED, tmp_path, KEY], text=True).split()
    assert (ends[:20], ends[-1]) == (["9"] * 20, "0")
    for path, wanted in copies:
        assert_whole(path, wanted)
        assert not found_in(path.parent, *SECRETS)
        assert [*path.parent.iterdir()] == [path]


def test_a_migration_that_cannot_write_keeps_the_history_usable_and_says_so(tmp_path):
    path, wanted = released(tmp_path)
    (obstacle := tmp_path / ".chat.sqlite.new").mkdir()
    problem, chats = contents(path)
    assert "not encrypted yet" in problem
    assert [entries for _, entries in chats] == [entries for _, entries in wanted]
    obstacle.rmdir()
    assert_whole(path, wanted)


@pytest.mark.parametrize("other", [None, Fernet(Fernet.generate_key())], ids=["missing", "wrong"])
def test_without_its_key_nothing_is_lost_and_the_user_is_told(tmp_path, other):
    path, wanted = released(tmp_path)
    _, before = contents(path)
    stored = path.read_bytes()
    problem, chats = contents(path, other)
    assert ("key to 2 of your past chats" in problem, "密钥恢复后" in problem.chinese, chats) == (True, True, [])
    assert path.read_bytes() == stored
    with closing(History(path, other)) as history:
        history.save("new", UserMessage(text="Meanwhile"))
    assert contents(path)[1][-len(wanted) :] == before
    assert contents(path, other or CIPHER)[1][0][0].title == "Meanwhile"
    assert not found_in(tmp_path, b"Meanwhile")


def test_a_damaged_title_does_not_hide_its_chat(tmp_path):
    path, wanted = released(tmp_path)
    contents(path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE chats SET title = x'00'")
    assert [entries for _, entries in contents(path)[1]] == [entries for _, entries in wanted]


@pytest.mark.full
def test_listing_and_saving_stay_fast_in_a_large_history(tmp_path):
    """Run it with -s for the figures."""

    def timed(name, work, times=1):
        start = time.thread_time()
        for _ in range(times):
            result = work()
        took[name] = round((time.thread_time() - start) * 1000 / times, 2)
        return result

    took, path, text = {}, tmp_path / "chat.sqlite", "An ordinary sentence of an answer. " * 30
    with closing(History(tmp_path / "empty.sqlite", CIPHER)) as history:
        timed("save, empty", lambda: history.save("a", Reply(text=text)), 50)
    History(path).close()
    owners = [*(f"chat {n // 20}" for n in range(20_000)), *["long"] * 5000]
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO chats VALUES (?, ?, 0)", [(chat, chat) for chat in set(owners)])
        rows = [(chat, json.dumps({"kind": "reply", "text": text})) for chat in owners]
        db.executemany("INSERT INTO entries (chat, json) VALUES (?, ?)", rows)
    timed("encrypt", lambda: History(path, CIPHER)).close()
    with closing(timed("open", lambda: History(path, CIPHER))) as history:
        assert len(timed("list", history.chats)) == 1001
        assert len(timed("load", lambda: history.load("long"))) == 5000
        timed("save", lambda: history.save("long", Reply(text=text)), 50)
    print(took)
    assert took["save"] < 5 * took["save, empty"]
    assert took["list"] < 100
    assert took["open"] < took["encrypt"] / 5
