"""Flet's sessions: one for each visit, found again only by its visitor, and gone with the visit."""

import asyncio
import gc
import weakref
from contextvars import ContextVar

import pytest
from flet_web.fastapi import app_manager

from mobile_shell.web_chat.screen import VisitorWindow
from mobile_shell.web_chat.sockets import PROTOCOL
from tests.chat.scripted_model import calls, named, says
from tests.support.host import eventually
from tests.web_chat.rig import token_of
from tests.web_chat.visitor import EVENT, enter, post, screen, socket_to


def flet_sessions():
    return set(app_manager._FletAppManager__sessions)


async def test_a_phone_that_comes_back_has_its_session_and_the_answer_that_came_meanwhile(rig, share, model):
    key = await enter(rig.url, token_of(share))
    model.will([0.1, *says("Welcome back")])
    async with screen(rig.url, key) as before:
        await before.say("Hello")
        await eventually(lambda: model.requests)
    await eventually(lambda: rig.visits.find(key).host.conversation.last_reply)
    async with screen(rig.url, key, before.session, user_agent_header="Another") as after:
        assert after.session == before.session
        await after.see("Welcome back")


async def test_another_visitor_who_names_a_session_gets_a_new_one_in_their_own_language(rig, share, model):
    model.will(says("Your secret"))
    async with screen(rig.url, await enter(rig.url, token_of(share))) as first:
        await first.say("My secret")
        await first.see("Your secret")
    async with screen(rig.url, await enter(rig.url, token_of(share), language="zh"), first.session) as second:
        await second.see("需要我做些什么")
        assert second.session != first.session
        model.will(says("你好"))
        await second.say("嗨")
        await second.see("复制回答")
    assert b"secret" not in second.received and "secret" not in str(model.requests[1])
    assert b"Copy the reply" not in second.received and "发送".encode() not in first.received


async def test_a_newer_socket_takes_over_from_one_that_still_looks_open(rig, share):
    key, before = await enter(rig.url, token_of(share)), flet_sessions()
    async with screen(rig.url, key) as old, screen(rig.url, key, old.session) as new:
        assert (await old.closed(), new.session) == ("moved", old.session)
        async with screen(rig.url, key) as fresh:
            await fresh.see("What shall I do")
            assert len(flet_sessions() - before) == 1


@pytest.mark.full
async def test_a_socket_that_says_nothing_does_not_keep_the_next_one_out(rig, share):
    key = await enter(rig.url, token_of(share))
    async with socket_to(rig.url, PROTOCOL, key), screen(rig.url, key) as shown:
        await shown.see("What shall I do")


@pytest.mark.parametrize("rig", [{"recheck": 0.02, "closed": 0}], indirect=True)
async def test_nothing_is_kept_of_a_visitor_who_closed_the_page(rig, share, model, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path))
    key, before = await enter(rig.url, token_of(share)), flet_sessions()
    model.will(lambda request: calls((named(request, "list_events"), {})), says("Nothing is planned"))
    async with screen(rig.url, key) as shown:
        await shown.say("What is planned?")
        await shown.see("Nothing is planned")
        kept = [weakref.ref(rig.visits.find(key).host), weakref.ref(rig.visits.find(key).host.conversation)]
    await post(rig.url, "closed", key=key)
    await eventually(lambda: len(rig.visits) == 0 and flet_sessions() == before)
    await eventually(lambda: gc.collect() >= 0 and not any(each() for each in kept), 10)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rig", [{"recheck": 0.02, "away": 0.2}], indirect=True)
@pytest.mark.full
async def test_a_visit_whose_phone_never_comes_ends(rig, share):
    await enter(rig.url, token_of(share))
    await eventually(lambda: len(rig.visits) == 0)


@pytest.mark.parametrize("rig", [{"recheck": 0.02, "idle": 0.2}], indirect=True)
@pytest.mark.full
async def test_a_tab_that_is_left_open_gives_up_its_place(rig, share):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        assert await shown.closed() == "expired"


async def test_a_handler_that_fails_shows_the_browser_no_traceback(rig, share, monkeypatch, caplog):
    def fail(self):
        raise RuntimeError("sk-in-a-message")

    monkeypatch.setattr(VisitorWindow, "_resume", fail)
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.see("What shall I do")
        await shown.send(EVENT, target=1, name="connect", data=None)
        await shown.see("Something went wrong")
    assert b"sk-in" not in shown.received and "sk-in-a-message" in caplog.text
    caplog.clear()


async def test_a_pooled_connection_to_the_relay_keeps_nothing_of_the_visitor_who_opened_it(rig, share):
    variable = ContextVar("visitor")

    async def ask():
        variable.set(state := asyncio.Event())
        await rig.visits.relay.describe(token_of(share))
        return weakref.ref(state)

    kept = await asyncio.create_task(ask())
    await eventually(lambda: gc.collect() >= 0 and not kept(), 2)
