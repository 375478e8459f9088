"""Every use of a name that Flet does not document. tests/screens/test_flet_internals.py fails when one changes."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

import flet as ft
from flet.messaging.protocol import Message

MAX_HANDLERS = 64
_ENTERED = ("value", "text", "open")


def ignore_late_replies(page: ft.Page) -> None:
    """Flet drops the window's connection when a control answers a method call after it left the page.

    A page may be running a script as its tab closes, or a camera taking a picture as its dialog does.
    """
    session: Any = page.session
    session.handle_invoke_method_results = partial(_handle_reply, session)


def _handle_reply(session: Any, *reply: object) -> None:
    with suppress(RuntimeError):
        type(session).handle_invoke_method_results(session, *reply)


def ignore_late_messages(page: ft.Page) -> None:
    """Flet's web connection drops its queue before its session hears of the end, and fails on what is sent between."""
    session: Any = page.session
    session._Session__send_message = partial(_send, session)


def _send(session: Any, message: Message) -> None:
    if getattr(session.connection, "_FletApp__send_queue", True) is not None:
        type(session)._Session__send_message(session, message)


def fail_late_calls(page: ft.Page) -> None:
    """Flet fails the method calls that wait as a session closes, and lets later ones wait for ever."""
    session: Any = page.session
    session.invoke_method = partial(_invoke, session)


async def _invoke(session: Any, *arguments: object, **named: object) -> object:
    if session._Session__closed:
        raise RuntimeError("Session closed")
    return await type(session).invoke_method(session, *arguments, **named)


def restart_renderer(page: ft.Page) -> None:
    """One update that Flet cannot send ends the task that renders all components. This starts it again if so."""
    session: Any = page.session
    session.start_updates_scheduler()


def shorten_message_reprs() -> None:
    """Flet formats each message for its debug log even when that is off, which is half the cost of a large render."""
    message: Any = Message
    message.__repr__ = lambda self: f"Message({self.action})"


def hide_tracebacks(page: ft.Page) -> None:
    """Flet shows the browser the traceback of a handler that raised. It logs that too."""
    session: Any = page.session
    session.error = partial(_send_error, session)


def _send_error(session: Any, traceback: str) -> None:
    type(session).error(session, "Something went wrong in Pagewire. Reload the page.")


def distrust_client(page: ft.Page) -> None:
    """Flet lets a browser set any attribute of any control, and so of a style that other people's pages share. It also
    starts a handler for each event, however many still wait. This takes only what is entered, and bounds the handlers.
    """
    session: Any = page.session
    session.apply_patch = partial(_apply_entered, session)
    session.dispatch_event = partial(_dispatch_bounded, session, asyncio.Semaphore(MAX_HANDLERS))


def _apply_entered(session: Any, control_id: int, patch: dict[str, Any]) -> None:
    control = session.index.get(control_id)
    if hasattr(control, "on_change") or hasattr(control, "on_select"):
        entered = {name: patch[name] for name in _ENTERED if name in patch and not isinstance(patch[name], dict | list)}
        type(session).apply_patch(session, control_id, entered)


async def _dispatch_bounded(session: Any, room: asyncio.Semaphore, control_id: int, *event: object) -> None:
    dispatch = partial(type(session).dispatch_event, session, control_id, *event)
    # The page must hear that it is closed, and its handlers never wait.
    if session.index.get(control_id) is session.page:
        await dispatch()
    elif not room.locked():
        async with room:
            await dispatch()


def web_sessions(manager: Any, page_name: str) -> dict[str, ft.Page]:
    """The pages of the sessions whose sockets had the path /`page_name`/ws, by the key that `manager` deletes them by.

    Flet itself deletes a session only some time after its socket has closed.
    """
    sessions = manager._FletAppManager__sessions
    return {key: session.page for key, session in sessions.items() if key.startswith(f"{page_name}_")}
