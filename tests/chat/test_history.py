import shutil
import sqlite3
from contextlib import closing

from mobile_shell.chat.entries import Notice, ToolCall, UserMessage
from mobile_shell.chat.history import FORMAT, History
from mobile_shell.model.storage import FileStore
from tests.chat.desk import open_desk
from tests.chat.scripted_model import KEY, calls, says
from tests.support.keychain import Keychain


async def test_chats_and_choices_survive_a_restart(tmp_path, calendar, model):
    model.will(says("Hello."), calls(("chart", {}), ("add_event", {"title": "审核"})), says("Done."))
    async with open_desk(tmp_path, calendar, model.endpoint) as desk:
        await desk.say("First")
        await desk.host.open(None)
        await desk.host.send("Second")
        await desk.confirm("always")
        await desk.idle()
        desk.host.library.switch(desk.host.library.tools()["sync"], False)
        before = desk.host
    async with open_desk(tmp_path, calendar) as desk:
        assert desk.host.conversation.entries == before.conversation.entries
        assert desk.host.library.snapshot() == before.library.snapshot()
        assert desk.host.endpoint == model.endpoint
        [second, first] = desk.host.history.chats()
        assert (first.title, second.title) == ("First", "Second")
        await desk.host.delete(second.id)
        assert desk.host.conversation.entries == []
        await desk.host.open(first.id)
        assert desk.last.text == "Hello."
    assert b"Second" not in (tmp_path / "chat.sqlite").read_bytes()


async def test_after_a_crash_a_running_write_may_have_run_and_is_not_repeated(desk, tmp_path, calendar, model):
    model.will(calls(("sync", {})), calls(("sync", {})), says("Please check."))
    await desk.host.send("Go")
    await desk.confirm()
    await desk.reaches("running")
    copy = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-crashed"))
    async with open_desk(copy, calendar) as after:
        assert after.last.then == "continue"
        after.host.resume()
        await after.decline_repeats()
        assert [call.state for call in after.all(ToolCall)] == ["unknown", "skipped"]
    assert calendar.log == ["started"]


async def test_the_key_is_in_no_file_and_goes_to_no_other_provider(tmp_path, calendar, model):
    await (store := FileStore(tmp_path, report=print)).unlock(Keychain())
    model.will(says("Hello."))
    async with open_desk(tmp_path, calendar, model.endpoint, store) as desk:
        await desk.say()
        assert desk.host.typed_endpoint(model.url, "another", "").key == KEY
        assert desk.host.typed_endpoint("https://other.example/v1", "another", "").key == ""
    for file in tmp_path.iterdir():
        assert KEY.encode() not in file.read_bytes()
        assert file.stat().st_mode & 0o077 == 0


def test_a_damaged_history_is_kept_aside_and_reported(tmp_path):
    (path := tmp_path / "chat.sqlite").write_bytes(b"not a database" * 100)
    with closing(History(path)) as history:
        history.save("a", UserMessage(text="Hello \ud83d"))
        [aside] = tmp_path.glob("*.damaged-*")
        assert aside.name in history.problem
        assert aside.read_bytes() == b"not a database" * 100
        assert history.load("a")[0].text == "Hello \ud83d"


def test_a_history_from_a_newer_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "chat.sqlite")) as newer:
        newer.execute(f"PRAGMA user_version = {FORMAT + 1}")
    stored = path.read_bytes()
    with closing(History(path)) as history:
        history.save("a", UserMessage(text="Hello"))
        assert "Update Pagewire" in history.problem
    assert path.read_bytes() == stored


def test_one_damaged_entry_does_not_hide_the_others(tmp_path):
    with closing(History(path := tmp_path / "chat.sqlite")) as history:
        for text in ("one", "two"):
            history.save("a", UserMessage(text=text))
        with closing(sqlite3.connect(path)) as other, other:
            other.execute("UPDATE entries SET json = '{' WHERE n = 1")
        assert [type(entry) for entry in history.load("a")] == [Notice, UserMessage]
