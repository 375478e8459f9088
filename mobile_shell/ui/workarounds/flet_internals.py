"""Every use of a name that Flet does not document. tests/screens/test_flet_internals.py fails when one changes."""

from contextlib import suppress
from functools import partial
from typing import Any

import flet as ft
from flet.messaging.protocol import Message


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


def web_sessions(manager: Any, page_name: str) -> dict[str, ft.Page]:
    """The pages of the sessions whose sockets had the path /`page_name`/ws, by the key that `manager` deletes them by.

    Flet itself deletes a session only some time after its socket has closed.
    """
    sessions = manager._FletAppManager__sessions
    return {key: session.page for key, session in sessions.items() if key.startswith(f"{page_name}_")}
