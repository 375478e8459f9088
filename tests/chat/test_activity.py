"""Chat's calls in the shell's Activity, and their failures in the user's language."""

import time
from types import SimpleNamespace
from typing import get_args

import pytest

import pagewire
from mobile_shell import words
from mobile_shell.chat.entries import Notice, ToolCall
from mobile_shell.chat.reasons import reason
from pagewire.activity import ActivityLog
from pagewire.wire.failures import Code
from tests.chat.desk import Calendar, open_desk
from tests.chat.scripted_model import calls, refuses, says
from tests.support.host import eventually


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setattr(words, "_language", "zh")


async def test_each_call_is_logged_with_its_fate(tmp_path, calendar, model):
    log = ActivityLog(SimpleNamespace(now=time.time), lambda: None)
    steps = [("list_events", {}), ("add_event", {"title": "Audit"}), ("add_event", {}), ("sync", {})]
    model.will(*map(calls, steps))
    async with open_desk(tmp_path, calendar, model.endpoint, activity=log) as desk:
        await desk.host.send("Go")
        for decision in ("deny", "once"):
            await desk.confirm(decision)
        await eventually(lambda: calendar.log)
        await desk.host.stopped()
    assert [(entry.title, entry.outcome, entry.fate) for entry in log.entries] == [
        ("List events", "ok", "ran"),
        ("Add event", "denied", "not_run"),
        ("Add event", "error", "not_run"),
        ("Sync", "cancelled", "unknown"),
    ]
    assert all(entry.by_chat for entry in log.entries)


@pytest.mark.full
async def test_the_user_reads_a_failure_in_their_language_and_the_model_in_english(desk, model, relay, chinese):
    async def deny(question):
        return "deny"

    async with pagewire.connect(Calendar("Team").server, relay=relay, ask=deny) as session:
        share = await session.share()
        source = await desk.host.library.add(share.url)
        model.will(calls(("team__add_event", {"title": "Audit"})), says("好的"), says("好的"))
        await desk.host.send("Go")
        await desk.confirm()
        await desk.idle()
        await share.revoke()
        await desk.say()
    assert (words.local(desk.all(ToolCall)[0].note), words.local(source.problem)[:6]) == ("未获允许。", "此共享已结束")
    assert model.results()[0].isascii()
    assert "share has ended" in model.requests[-1]["messages"][0]["content"]


def test_every_code_has_words_for_the_user(chinese):
    assert not any(words.local(reason(code, "")).isascii() for code in get_args(Code))


async def test_a_stored_chat_is_read_in_the_present_language_and_an_apps_words_are_kept(
    desk, model, calendar, monkeypatch
):
    calendar.server.add_tool(lambda: {"ok": True, "said": "Yes"}, "book")
    model.will(calls(("book", {})), calls(("book", {})), calls(("book", "{")), refuses(401))
    await desk.host.send("Go")
    await desk.confirm()
    await desk.decline_repeats()
    await desk.host.open(desk.host.conversation.id)
    (ran, repeated, unreadable), [notice] = desk.all(ToolCall), desk.all(Notice)
    own = [repeated.note, unreadable.note, notice.text, ran.app, ran.parts[0].pairs[0][1]]
    assert all(words.local(text).isascii() for text in own)
    monkeypatch.setattr(words, "_language", "zh")
    assert not any(words.local(text).isascii() for text in own)
    assert words.local(ran.parts[0].pairs[1][1]) == "Yes"
