"""What a visitor's browser sends changes only that visitor's fields, and cannot pile up."""

import asyncio

import flet as ft
import pytest
from flet_web.fastapi import app_manager

from mobile_shell.ui.workarounds.flet_internals import MAX_HANDLERS
from mobile_shell.web_chat.sockets import PROTOCOL
from tests.chat.scripted_model import calls, named, says
from tests.support.host import eventually
from tests.web_chat.rig import token_of
from tests.web_chat.test_sessions import flet_sessions
from tests.web_chat.visitor import EVENT, REGISTER, UPDATE, Screen, enter, screen, socket_to

HIDDEN = "Pay\u202eme"


def session_of(shown):
    return next(each for each in app_manager._FletAppManager__sessions.values() if each.id == shown.session)


async def caught_up(shown, model):
    """Messages are taken in order."""
    model.will(says("Caught up"))
    await shown.say("Ready?")
    await shown.see("Caught up")


async def test_a_browser_cannot_restyle_another_visitors_approval(rig, share, model):
    model.will(*[lambda request: calls((named(request, "add_event"), {"title": HIDDEN}))] * 2)
    async with screen(rig.url, await enter(rig.url, token_of(share))) as first:
        await first.say("Add it")
        await first.send(UPDATE, id=await first.control("TextSpan", "bgcolor"), props={"style": {"color": "#abcdef"}})
        async with screen(rig.url, await enter(rig.url, token_of(share))) as second:
            await second.say("Add it")
            await second.control("TextSpan", "bgcolor")
    assert b"#abcdef" not in second.received


async def test_a_browser_stores_nothing_but_what_is_entered(rig, share, model):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        ids = [await shown.control(kind) for kind in ("Text", "TextField")]
        text, field = (session_of(shown).index[each] for each in ids)
        for each in ids:
            await shown.send(UPDATE, id=each, props={"value": "junk", "tooltip": "junk", "_extra": "junk"})
        await eventually(lambda: field.value == "junk")
        assert isinstance(text, ft.Text) and text.value != "junk"
        assert not [each for each in (text, field) if each.tooltip or hasattr(each, "_extra")]


async def test_many_taps_on_scan_open_one_dialog(rig, share, model):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        button = await shown.control("IconButton", "Scan a QR code")
        for _ in range(5):
            await shown.send(EVENT, target=button, name="click", data=None)
        await caught_up(shown, model)
        assert sum(each["_c"] == "KeyboardListener" for each in shown.controls) == 1


@pytest.mark.full
async def test_handlers_that_wait_for_a_silent_browser_do_not_pile_up(rig, share):
    async with screen(rig.url, await enter(rig.url, token_of(share))) as shown:
        await shown.see("Online")
        field, shown.answers_calls = await shown.control("TextField"), False
        before = len(asyncio.all_tasks())
        for _ in range(4 * MAX_HANDLERS):
            await shown.send(EVENT, target=field, name="submit", data="")
        await shown.send(UPDATE, id=field, props={"value": "last"})
        await eventually(lambda: session_of(shown).index[field].value == "last")
        assert MAX_HANDLERS / 2 < len(asyncio.all_tasks()) - before < 2 * MAX_HANDLERS


async def test_sessions_that_never_start_do_not_pile_up(rig, share, caplog):
    key, before = await enter(rig.url, token_of(share)), flet_sessions()
    for _ in range(3):
        async with socket_to(rig.url, PROTOCOL, key) as socket:
            await Screen(socket).send(REGISTER, session_id=None, page_name="", page={"platform": "none such"})
            await socket.wait_closed()
    assert flet_sessions() == before
    caplog.clear()
