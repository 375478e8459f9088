"""A canary: it fails when a Flet upgrade changes what mobile_shell/ui/workarounds/flet_internals.py relies on."""

import asyncio
import inspect
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from flet.messaging.flet_socket_server import FletSocketServer
from flet.messaging.protocol import Message, MessageAction
from flet.messaging.session import Session
from flet.pubsub.pubsub_hub import PubSubHub
from flet_web.fastapi.flet_app import FletApp

import mobile_shell
from mobile_shell.ui.workarounds import flet_internals


@pytest.fixture
async def session():
    made = Session(SimpleNamespace(pubsubhub=PubSubHub()))
    yield made
    made.close()


async def test_a_late_reply_still_raises_and_the_workaround_still_catches_it(session):
    with pytest.raises(RuntimeError):
        session.handle_invoke_method_results(-1, "call", None, None)
    flet_internals.ignore_late_replies(session.page)
    session.handle_invoke_method_results(-1, "call", None, None)


async def test_a_message_to_a_connection_that_is_ending_still_raises_and_the_workaround_still_drops_it():
    connection = FletApp.__new__(FletApp)
    connection.pubsubhub, connection._FletApp__send_queue = PubSubHub(), None
    assert "self.__send_queue = None" in inspect.getsource(FletApp)
    session = Session(connection)
    with pytest.raises(AttributeError, match="put_nowait"):
        session.error("late")
    flet_internals.ignore_late_messages(session.page)
    session.error("late")
    session.close()


@pytest.mark.parametrize("connection", [FletApp, FletSocketServer])
def test_connections_still_hand_replies_to_that_method(connection):
    assert "session.handle_invoke_method_results(" in inspect.getsource(connection)


async def test_a_failed_update_still_ends_rendering_and_the_workaround_still_restarts_it(session):
    updated = []

    class Control:
        def update(self):
            updated.append(self)
            if len(updated) == 1:
                raise ValueError("It cannot be sent.")

    before = asyncio.all_tasks()
    flet_internals.restart_renderer(session.page)
    flet_internals.restart_renderer(session.page)
    [renderer] = asyncio.all_tasks() - before
    session.schedule_update(Control())
    with pytest.raises(ValueError, match="cannot be sent"):
        await asyncio.wait_for(renderer, 5)
    session.schedule_update(Control())
    flet_internals.restart_renderer(session.page)
    await asyncio.sleep(0)
    assert len(updated) == 2


def test_a_message_is_still_formatted_for_the_log_and_the_workaround_still_leaves_its_body_out():
    assert "{message}" in inspect.getsource(FletApp.send_message)
    flet_internals.shorten_message_reprs()
    assert "the body" not in f"{Message(MessageAction.PATCH_CONTROL, 'the body')}"


def test_no_other_module_reaches_into_flet():
    internal = re.compile(r"page\.session\b|\b(ft|fc|page|control)\._|(from|import) flet\w*\.(?!fastapi\b)")
    sources = Path(mobile_shell.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if internal.search(path.read_text("utf-8"))] == ["flet_internals.py"]


def test_a_browsers_changes_and_events_still_go_through_those_methods():
    source = inspect.getsource(FletApp)
    assert "session.apply_patch(" in source and "session.dispatch_event(" in source
    assert "self.apply_patch(" in inspect.getsource(Session.apply_page_patch)


async def test_a_call_after_the_close_still_waits_and_the_workaround_still_fails_it():
    session = Session(SimpleNamespace(pubsubhub=PubSubHub(), send_message=lambda message: None))
    session.close()
    with pytest.raises(TimeoutError):
        await session.invoke_method(1, "focus", None, 0.01)
    flet_internals.fail_late_calls(session.page)
    with pytest.raises(RuntimeError, match="closed"):
        await session.invoke_method(1, "focus", None)
