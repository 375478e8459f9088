"""The conversation as a list that stays at its end."""

import asyncio
from collections.abc import Coroutine

import flet as ft

from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import Entry, Notice, QuestionEntry, Reply, ToolCall, UserMessage
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow
from mobile_shell.ui.chat.cards import use_call
from mobile_shell.ui.chat.layout import centred
from mobile_shell.ui.chat.questions import use_question_card
from mobile_shell.ui.chat.rows import use_notice, use_reply, user_message
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.workarounds.scrolling import SETTLE, resume_auto_scroll, return_to, reveal, scroll_key
from mobile_shell.words import t

PAGE = 300
_NEAR = 40
_AWAY = 400
_SEAM = "seam"
_GLIMPSE = 120
_ALL = 1e7


class _Scrolling:
    """Follows a growing answer, shows a card that waits from its top, and holds still once the reader scrolls up."""

    def __init__(self, chat: Chat, conversation: ChatThread) -> None:
        self.view = ft.Ref[ft.ListView]()
        self.far_from_end = False
        self.held = False
        """Flet's own `auto_scroll` is off, since it would jump past the earlier rows that were just asked for."""
        self.seam = 0
        """The index of the entry that was the first, before earlier ones were last asked for."""
        self.measuring = False
        """A lazy list cannot scroll to a row that it has not laid out, so for a moment it lays out all."""
        self._chat, self._conversation = chat, conversation
        self._following = True
        self._revealed: Entry | None = None
        self._moving: asyncio.Task[None] | None = None

    def to_end(self, after: float = 0) -> None:
        self._move(resume_auto_scroll(self.view, after))

    def follow(self) -> None:
        if not self._following:
            return
        waiting, before = self._conversation.first_waiting, self._revealed
        self._revealed = waiting
        if not waiting:
            self.to_end(SETTLE)
        elif waiting is not before:
            self._move(reveal(self.view, waiting.id))

    def restart(self) -> None:
        self._following, self._revealed = True, None
        self.follow()

    def hold(self, seam: int) -> None:
        """Keep the reader's place while rows are added above the entry at `seam`."""

        async def keep() -> None:
            try:
                await return_to(self.view, _SEAM, above=_GLIMPSE)
            finally:
                self.measuring = False
                self._chat.redraws.request()

        self._let_go()
        self.held, self.seam, self.measuring = True, seam, True
        self._moving = asyncio.create_task(keep())

    def _move(self, steps: Coroutine[None, None, None]) -> None:
        self._let_go()
        if self.held:
            self.held = False
            self._chat.redraws.request_now()
        self._following, self._moving = True, asyncio.create_task(steps)

    def on_scroll(self, event: ft.OnScrollEvent) -> None:
        left = event.max_scroll_extent - event.pixels
        if event.direction == ft.ScrollDirection.FORWARD and event.max_scroll_extent:
            self._let_go()
        elif event.event_type == ft.ScrollType.END and left < _NEAR:
            self._following = True
            if self.held and event.max_scroll_extent:
                self.to_end(SETTLE)
        if self.far_from_end != (far := left > _AWAY):
            self.far_from_end = far
            self._chat.redraws.request()

    def _let_go(self) -> None:
        self._following = False
        if self._moving:
            self._moving.cancel()


@component
def Feed(window: BaseWindow, chat: Chat, conversation: ChatThread, *, key: str) -> ft.Control:
    """The newest entries, and earlier ones on request."""
    count, turns = chat.use_model(lambda: (len(conversation.entries), chat.host.turns))
    # It is the window's and not a hook's, which would start over whenever the feed is mounted again.
    first = chat.use_model(lambda: chat.first_shown.setdefault(conversation, max(0, count - PAGE)))
    scrolling = ft.use_memo(lambda: _Scrolling(chat, conversation), [])
    held, measuring = chat.use_model(lambda: (scrolling.held, scrolling.measuring))
    ft.use_effect(scrolling.follow, [count])
    ft.use_effect(scrolling.restart, [turns])
    # Flet skips a component that it is given again, so a new entry costs little however long the conversation is.
    rows: dict[str, ft.Control] = ft.use_memo(dict, [])
    entries = conversation.entries[first:count]
    for index, entry in enumerate(entries, first):
        if entry.id not in rows:
            rows[entry.id] = _EntryRow(window, chat, conversation, index, scrolling, key=entry.id)

    def show_earlier() -> None:
        scrolling.hold(first)
        chat.first_shown[conversation] = max(0, first - PAGE)
        chat.redraws.request_now()

    more = widgets.button(t("Show earlier messages", "显示更早的消息"), show_earlier, "plain")
    earlier = ft.Container(more if first else None, alignment=ft.Alignment.CENTER)
    listed = [rows[entry.id] for entry in entries]
    if scrolling.seam:
        listed.insert(scrolling.seam - first, ft.Container(height=1, key=scroll_key(_SEAM)))
    view = ft.ListView(
        [earlier, *listed],
        cache_extent=_ALL if measuring else None,
        padding=ft.Padding(14, 4, 14, 8),
        auto_scroll=not held,
        auto_scroll_animation=0,
        on_scroll=scrolling.on_scroll,
        scroll_interval=50,
        ref=scrolling.view,
    )
    down = widgets.row(
        _ToEnd(window, chat, scrolling), alignment=ft.MainAxisAlignment.CENTER, bottom=8, left=0, right=0
    )
    return ft.Stack([view, down], fit=ft.StackFit.EXPAND)


@component
def _ToEnd(window: BaseWindow, chat: Chat, scrolling: _Scrolling) -> ft.Control | None:
    """The button that shows while the end is out of sight."""
    if not chat.use_model(lambda: scrolling.far_from_end):
        return None
    label = t("Go to the end", "回到底部")
    return widgets.icon_button(ft.Icons.ARROW_DOWNWARD_ROUNDED, label, scrolling.to_end, bgcolor=theme.TINT)


@component
def _EntryRow(
    window: BaseWindow, chat: Chat, conversation: ChatThread, index: int, scrolling: _Scrolling, *, key: str
) -> ft.Control:
    """It is in the list even while it shows nothing, because a lazy list builds anew every row that changes place."""
    entry = conversation.entries[index]
    retried = chat.use_model(lambda: entry.retried)
    content: ft.Control | None
    # An entry never changes its kind, so each render runs the same hooks.
    match entry:
        case UserMessage():
            content = user_message(entry)
        case Reply():
            content = use_reply(window, chat, conversation, index, entry)
        case ToolCall():
            content = use_call(window, chat, conversation, index, entry, scrolling.follow)
        case QuestionEntry():
            content = use_question_card(chat, conversation, entry, scrolling.follow)
        case Notice():
            content = use_notice(chat, entry, scrolling.follow)
    if retried or not content:
        return centred(None)
    if not isinstance(entry, ToolCall | QuestionEntry):
        return centred(content, padding=ft.Padding.symmetric(vertical=5))
    # A card that waits is scrolled to.
    top = ft.Container(height=5, key=scroll_key(entry.id))
    return centred(widgets.column(top, content, spacing=0), padding=ft.Padding.only(bottom=5))
