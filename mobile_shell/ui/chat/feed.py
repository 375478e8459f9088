"""The conversation as a list that stays at its end."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

import flet as ft

from mobile_shell.chat.entries import Entry, Notice, Question, Reply, ToolCall, UserMessage
from mobile_shell.chat.host import Host
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.chat.cards import CallRow, QuestionRow
from mobile_shell.ui.chat.rows import NoticeRow, ReplyRow, Row, SaidRow
from mobile_shell.ui.window import Window
from mobile_shell.words import t

PAGE = 300
_NEAR = 40
_AWAY = 400
_SETTLE = 0.3


class Feed:
    """It follows a growing answer, and holds still once the reader scrolls up."""

    def __init__(self, window: Window, host: Host) -> None:
        self._window, self._host = window, host
        self.conversation = host.conversation
        self._rows: dict[str, Row[Entry]] = {}
        self._first = self._end = len(self.conversation.entries)
        self._following = True
        self._pinning: asyncio.Task[None] | None = None
        self._earlier = ft.Container(alignment=ft.Alignment.CENTER)
        self._list = ft.ListView(
            [self._earlier],
            padding=ft.Padding(14, 4, 14, 8),
            auto_scroll=True,
            auto_scroll_animation=0,
            on_scroll=self._scrolled,
            scroll_interval=50,
        )
        self._down = ft.Container(self._down_button(), visible=False)
        down = parts.row(self._down, alignment=ft.MainAxisAlignment.CENTER, bottom=8, left=0, right=0)
        self.control = bits.Island(ft.Stack([self._list, down], fit=ft.StackFit.EXPAND))
        self._add_earlier()

    def refresh(self, changed: Iterable[str] | None) -> None:
        """Bring these entries up to date, or with None all of them."""
        rows = self._rows.values() if changed is None else [self._rows[id] for id in changed if id in self._rows]
        redrawn = [row for row in rows if row.sync()]
        stale: list[ft.Control] = [row.control for row in redrawn]
        if new := self.conversation.entries[self._end :]:
            self._end += len(new)
            self._list.controls += map(self._row, new)
            stale.append(self.control)
        if stale:
            self._window.page.update(*stale)
        if self._following and (new or not all(isinstance(row, ReplyRow) for row in redrawn)):
            self.to_end(after=_SETTLE)

    def translate(self) -> None:
        self._down.content = self._down_button()
        for row in self._rows.values():
            row.forget()
        self.refresh(None)

    def to_end(self, *, after: float = 0) -> None:
        self._let_go()
        self._following = True
        self._pinning = asyncio.create_task(self._pin(after))

    def _let_go(self) -> None:
        self._following = False
        if self._pinning:
            self._pinning.cancel()

    async def _pin(self, after: float) -> None:
        """Flet stops following whenever the list moves up, as it does when it guessed the height of new rows too high.

        It follows again after a move down to the end: here, by one pixel.
        """
        # The list may leave the page meanwhile.
        with suppress(RuntimeError, TimeoutError):
            for pause, offset in ((after, -1), (_SETTLE, -2), (0, -1)):
                await asyncio.sleep(pause)
                await self._list.scroll_to(offset=offset)

    def _down_button(self) -> ft.Control:
        return parts.icon_button(
            ft.Icons.ARROW_DOWNWARD_ROUNDED, t("Go to the end", "回到底部"), lambda: self.to_end(), bgcolor=theme.TINT
        )

    def _row(self, entry: Entry) -> ft.Control:
        row: Row[Entry]
        match entry:
            case UserMessage():
                row = SaidRow(self._window, self._host, entry)
            case Reply():
                row = ReplyRow(self._window, self._host, entry)
            case ToolCall():
                row = CallRow(self._window, self._host, entry)
            case Question():
                row = QuestionRow(self._window, self._host, entry)
            case Notice():
                row = NoticeRow(self._window, self._host, entry)
        self._rows[entry.id] = row
        row.sync()
        return row.control

    def _add_earlier(self) -> None:
        end, self._first = self._first, max(0, self._first - PAGE)
        self._list.controls[1:1] = map(self._row, self.conversation.entries[self._first : end])
        more = parts.button(t("Show earlier messages", "显示更早的消息"), self._add_earlier, "plain")
        self._earlier.content = more if self._first else None

    def _scrolled(self, event: ft.OnScrollEvent) -> None:
        ft.context.disable_auto_update()  # type: ignore[no-untyped-call]
        left = event.max_scroll_extent - event.pixels
        if event.direction == ft.ScrollDirection.FORWARD and event.max_scroll_extent:
            self._let_go()
        elif event.event_type == ft.ScrollType.END and left < _NEAR:
            self._following = True
        if self._down.visible != (away := left > _AWAY):
            self._down.visible = away
            self._down.update()
