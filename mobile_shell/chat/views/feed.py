"""The conversation as a list that stays at its end."""

from collections.abc import Iterable

import flet as ft

from mobile_shell.chat.entries import Call, Entry, Notice, Question, Reply, Said
from mobile_shell.chat.host import Host
from mobile_shell.chat.views import bits
from mobile_shell.chat.views.cards import CallRow, QuestionRow
from mobile_shell.chat.views.rows import NoticeRow, ReplyRow, Row, SaidRow
from mobile_shell.ui import parts, theme
from mobile_shell.ui.window import Window
from mobile_shell.ui.words import t

PAGE = 40
_NEAR = 1200
_AWAY = 400


class Feed:
    """The list is reversed, so growing text needs no scrolling. Earlier rows are made as the reader nears them."""

    def __init__(self, window: Window, host: Host) -> None:
        self._window, self._host = window, host
        self.conversation = host.conversation
        self._rows: dict[str, Row[Entry]] = {}
        self._first = self._end = len(self.conversation.entries)
        self._list = ft.ListView(
            reverse=True,
            padding=ft.Padding(14, 4, 14, 8),
            on_scroll=self._scrolled,
            scroll_interval=150,
            cache_extent=600,
        )
        self._down = ft.Container(self._down_button(), visible=False)
        down = parts.row(self._down, alignment=ft.MainAxisAlignment.CENTER, bottom=8, left=0, right=0)
        self.control = bits.Island(ft.Stack([self._list, down], fit=ft.StackFit.EXPAND))
        self._add_earlier()

    def refresh(self, changed: Iterable[str] | None) -> None:
        """Bring these entries up to date, or with None all of them."""
        rows = self._rows.values() if changed is None else [self._rows[id] for id in changed if id in self._rows]
        stale: list[ft.Control] = [row.control for row in rows if row.sync()]
        if new := self.conversation.entries[self._end :]:
            self._end += len(new)
            self._list.controls[:0] = [self._row(entry) for entry in reversed(new)]
            stale.append(self.control)
        if stale:
            self._window.page.update(*stale)

    def translate(self) -> None:
        self._down.content = self._down_button()
        for row in self._rows.values():
            row.forget()
        self.refresh(None)

    async def to_end(self) -> None:
        await self._list.scroll_to(offset=0)
        self._down.visible = False
        self._down.update()

    def _down_button(self) -> ft.Control:
        return parts.icon_button(
            ft.Icons.ARROW_DOWNWARD_ROUNDED, t("Go to the end", "回到底部"), self.to_end, bgcolor=theme.TINT
        )

    def _row(self, entry: Entry) -> ft.Control:
        row: Row[Entry]
        match entry:
            case Said():
                row = SaidRow(self._window, self._host, entry)
            case Reply():
                row = ReplyRow(self._window, self._host, entry)
            case Call():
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
        self._list.controls += [self._row(entry) for entry in reversed(self.conversation.entries[self._first : end])]

    def _scrolled(self, event: ft.OnScrollEvent) -> None:
        ft.context.disable_auto_update()  # type: ignore[no-untyped-call]
        if self._first and event.max_scroll_extent - event.pixels < _NEAR:
            self._add_earlier()
            self.control.update()
        if self._down.visible != (away := event.pixels > _AWAY):
            self._down.visible = away
            self._down.update()
