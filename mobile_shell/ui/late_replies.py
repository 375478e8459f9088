"""Flet 1.0 drops the screen's connection when a control answers a method call after it left the page."""

from contextlib import suppress
from functools import partial
from typing import Any

import flet as ft


def ignore_late_replies(page: ft.Page) -> None:
    """A page may be running a script as its tab closes, or a camera taking a picture as its dialog does."""
    session: Any = page.session
    session.handle_invoke_method_results = partial(_handle, session)


def _handle(session: Any, *reply: object) -> None:
    with suppress(RuntimeError):
        type(session).handle_invoke_method_results(session, *reply)
