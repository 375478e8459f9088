"""The conversation as a list that stays at its end."""

import asyncio

import flet as ft

from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import Entry, Notice, QuestionEntry, Reply, ToolCall, UserMessage
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.cards import use_call_card, use_question_card
from mobile_shell.ui.chat.layout import centred
from mobile_shell.ui.chat.rows import use_notice, use_reply, user_message
from mobile_shell.ui.chat.state import Chat
from mobile_shell.ui.components import component
from mobile_shell.ui.window import Window
from mobile_shell.ui.workarounds.scrolling import SETTLE, resume_auto_scroll
from mobile_shell.words import t

PAGE = 300
_NEAR = 40
_AWAY = 400


class _Scrolling:
    """Follows a growing answer, and holds still once the reader scrolls up."""

    def __init__(self, chat: Chat) -> None:
        self.view = ft.Ref[ft.ListView]()
        self.far_from_end = False
        self._chat = chat
        self._following = True
        self._moving: asyncio.Task[None] | None = None

    def to_end(self, after: float = 0) -> None:
        self._let_go()
        self._following = True
        self._moving = asyncio.create_task(resume_auto_scroll(self.view, after))

    def stay_at_end(self) -> None:
        if self._following:
            self.to_end(SETTLE)

    def on_scroll(self, event: ft.OnScrollEvent) -> None:
        left = event.max_scroll_extent - event.pixels
        if event.direction == ft.ScrollDirection.FORWARD and event.max_scroll_extent:
            self._let_go()
        elif event.event_type == ft.ScrollType.END and left < _NEAR:
            self._following = True
        if self.far_from_end != (far := left > _AWAY):
            self.far_from_end = far
            self._chat.redraws.request()

    def _let_go(self) -> None:
        self._following = False
        if self._moving:
            self._moving.cancel()


@component
def Feed(window: Window, chat: Chat, conversation: ChatThread, *, key: str) -> ft.Control:
    """The newest entries, and earlier ones on request."""
    count, turns = chat.use_model(lambda: (len(conversation.entries), chat.host.turns))
    first, set_first = ft.use_state(max(0, count - PAGE))
    scrolling = ft.use_memo(lambda: _Scrolling(chat), [])
    ft.use_effect(scrolling.stay_at_end, [count])
    ft.use_effect(scrolling.to_end, [turns])
    # Flet skips a component that it is given again, so a new entry costs little however long the conversation is.
    rows: dict[str, ft.Control] = ft.use_memo(dict, [])
    entries = conversation.entries[first:count]
    for entry in entries:
        if entry.id not in rows:
            rows[entry.id] = _EntryRow(window, chat, entry, scrolling, key=entry.id)
    more = widgets.button(
        t("Show earlier messages", "显示更早的消息"), lambda: set_first(max(0, first - PAGE)), "plain"
    )
    earlier = ft.Container(more if first else None, alignment=ft.Alignment.CENTER)
    view = ft.ListView(
        [earlier, *(rows[entry.id] for entry in entries)],
        padding=ft.Padding(14, 4, 14, 8),
        auto_scroll=True,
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
def _ToEnd(window: Window, chat: Chat, scrolling: _Scrolling) -> ft.Control | None:
    """The button that shows while the end is out of sight."""
    if not chat.use_model(lambda: scrolling.far_from_end):
        return None
    label = t("Go to the end", "回到底部")
    return widgets.icon_button(ft.Icons.ARROW_DOWNWARD_ROUNDED, label, scrolling.to_end, bgcolor=theme.TINT)


@component
def _EntryRow(window: Window, chat: Chat, entry: Entry, scrolling: _Scrolling, *, key: str) -> ft.Control:
    """It is in the list even while it shows nothing, because a lazy list builds anew every row that changes place."""
    retried = chat.use_model(lambda: entry.retried)
    content: ft.Control | None
    # An entry never changes its kind, so each render runs the same hooks.
    match entry:
        case UserMessage():
            content = user_message(entry)
        case Reply():
            content = use_reply(window, chat, entry)
        case ToolCall():
            content = use_call_card(window, chat, entry, scrolling.stay_at_end)
        case QuestionEntry():
            content = use_question_card(chat, entry, scrolling.stay_at_end)
        case Notice():
            content = use_notice(chat, entry, scrolling.stay_at_end)
    shown = None if retried else content
    return centred(shown, padding=ft.Padding.symmetric(vertical=5 if shown else 0))
