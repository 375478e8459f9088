"""Joins a visitor's socket to their Flet session."""

import asyncio
import contextlib
import ipaddress
import secrets
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

import flet as ft
from flet_web.fastapi import FletApp, app_manager
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from mobile_shell.chat.visitors.visits import Visit
from mobile_shell.surfaces.reconnecting import with_distinct_controls
from mobile_shell.ui.workarounds.flet_internals import web_sessions
from mobile_shell.web_chat.screen import VisitorWindow
from mobile_shell.words import visitor_language

PROTOCOL = "pagewire-chat"
"""A socket offers this subprotocol, and its visit's key as a second one: a page can set no other header."""
OVER = 4000
"""The close code after which the page does not reconnect. The reason says why."""
_KEPT_BY_FLET = 24 * 3600

_current: ContextVar["Screen"] = ContextVar("screen")


class Screen:
    """One visit's Flet session, and the one socket that shows it. A newer socket takes the place of an older.

    Flet finds a session again by the socket's path, an id from the browser, and the browser's address and name. It is
    told a path that only this visit has, and no address. So no id finds another visit's session, and a phone that
    moves to another network keeps its own.
    """

    def __init__(self, visit: Visit) -> None:
        self._visit, self._name = visit, secrets.token_hex(16)
        self._secure = False
        self._page: ft.Page | None = None
        self._turn = asyncio.Lock()
        self._newest: asyncio.Future[str] | None = None
        """Given a reason, it ends the socket that came last."""
        visit.ending.subscribe(self._end)

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._dismiss("moved")
        dismissed = self._newest = asyncio.get_running_loop().create_future()
        # Flet resumes a session only once it has seen the last socket close.
        async with self._turn:
            await receive()
            await send({"type": "websocket.accept", "subprotocol": PROTOCOL})
            if not (dismissed.done() or self._visit.over):
                self._secure = _is_secure(Headers(scope=scope).get("origin", ""))
                self._visit.arrive()
                try:
                    await self._show(scope, receive, send, dismissed)
                finally:
                    self._visit.step_away()
            why = self._visit.over or (dismissed.result() if dismissed.done() else "")
            with contextlib.suppress(OSError, RuntimeError):
                await send({"type": "websocket.close", "code": OVER if why else 1011, "reason": why})

    async def close(self) -> None:
        async with self._turn:
            await self.delete_sessions()

    async def delete_sessions(self, but: ft.Page | None = None) -> None:
        for key, page in web_sessions(app_manager, self._name).items():
            if page is not but:
                await app_manager.delete_session(key)

    async def draw(self, page: ft.Page) -> None:
        self._page = page
        await self.delete_sessions(but=page)
        VisitorWindow(page, self._visit, secure=self._secure).start()

    def _end(self) -> None:
        self._dismiss(self._visit.over or "")

    def _dismiss(self, why: str) -> None:
        if self._newest and not self._newest.done():
            self._newest.set_result(why)

    async def _show(self, scope: Scope, receive: Receive, send: Send, dismissed: asyncio.Future[str]) -> None:
        opening: list[Message] = [{"type": "websocket.connect"}]
        closed = asyncio.Event()

        async def receive_until_dismissed() -> Message:
            if opening:
                return opening.pop()
            receiving = asyncio.ensure_future(receive())
            either: list[asyncio.Future[Any]] = [receiving, dismissed]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            receiving.cancel()
            if dismissed.done() or receiving.result().get("bytes") is None:
                closed.set()
                return {"type": "websocket.disconnect", "code": 1000}
            return receiving.result()

        async def send_until_closed(message: Message) -> None:
            if message["type"] == "websocket.send" and not closed.is_set():
                with contextlib.suppress(OSError, RuntimeError):
                    await send({**message, "bytes": with_distinct_controls(message["bytes"])})

        _current.set(self)
        visitor_language.set(self._visit.language)
        private: Scope = {
            "path": f"/{self._name}/ws",
            "root_path": "",
            "query_string": b"",
            "headers": [],
            "client": None,
        }
        websocket = WebSocket({**scope, **private}, receive_until_dismissed, send_until_closed)
        app = FletApp(asyncio.get_running_loop(), app_manager.executor, _main, None, _KEPT_BY_FLET)
        handling, closing = asyncio.create_task(app.handle(websocket)), asyncio.create_task(closed.wait())
        try:
            await asyncio.wait([handling, closing, dismissed], return_when=asyncio.FIRST_COMPLETED)
            # Flet never returns if the socket closed before its first message, or while a write to it is stuck.
            returned, _ = await asyncio.wait([handling], timeout=1)
            # It also keeps a session that failed before it was drawn.
            await self.delete_sessions(but=self._page if returned else None)
        finally:
            handling.cancel()
            closing.cancel()


async def _main(page: ft.Page) -> None:
    """One function for all visits, since Flet keeps a hub for each function that it is given, for good."""
    await _current.get().draw(page)


def _is_secure(origin: str) -> bool:
    """As browsers judge it. Behind a TLS proxy only the origin tells."""
    with contextlib.suppress(ValueError):
        page = urlsplit(origin)
        return (
            page.scheme == "https"
            or page.hostname == "localhost"
            or ipaddress.ip_address(page.hostname or "").is_loopback
        )
    return False
