"""Chat as a whole: what its screens draw, and everything that they can ask for."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from mobile_shell.chat import attachments
from mobile_shell.chat.agent import Agent
from mobile_shell.chat.asking import QuestionHandler
from mobile_shell.chat.calls import CallRunner
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.endpoints import Endpoint, origin
from mobile_shell.chat.entries import Attachment, Notice, QuestionEntry, ToolCall, UserMessage
from mobile_shell.chat.history import History
from mobile_shell.chat.library import Library, Tool
from mobile_shell.chat.model import Model
from mobile_shell.chat.results import clip
from mobile_shell.chat.saved import Saved
from mobile_shell.chat.sources import Source
from mobile_shell.model.apps import App
from mobile_shell.model.storage import FileStore
from mobile_shell.words import t
from pagewire.backend import Backend
from pagewire.signals import Signal
from pagewire.wire.tokens import random_id

logger = logging.getLogger("pagewire")


class Host:
    """The MCP host behind the Chat screen. It has one open conversation, and runs at most one turn at a time."""

    def __init__(self, store: FileStore, workspace: Callable[[Callable[[App], Awaitable[bool]]], Backend]) -> None:
        self._store = store
        saved = store.read("chat", Saved.model_validate)
        self._saved = saved.model_dump()
        self.changed = Signal()
        """It fires for each piece of a streaming answer too."""
        self._turn: asyncio.Task[None] | None = None
        self._stops: set[asyncio.Task[None]] = set()
        self.endpoint, self.confirm_writes = saved.endpoint, saved.confirm_writes
        self.agent_at_work = False
        """Unlike `busy`, it is false while the user runs a tool by hand."""
        self.turns = 0
        """How many the user has started."""
        self.attached: list[Attachment] = []
        self.history = History(store.folder / "chat.sqlite")
        asking = QuestionHandler(lambda: self.conversation, lambda: self.model)
        self.library = Library(workspace(self._confirm_app), saved.library, asking, self._changed)
        self.conversation = ChatThread(saved.open or random_id(), self.history, lambda entry: self.changed())

    @property
    def model(self) -> Model | None:
        return Model(self.endpoint) if self.endpoint else None

    @property
    def busy(self) -> bool:
        return self._turn is not None

    @property
    def can_send(self) -> bool:
        """A message may take the place of an answer, but must not cancel a write that is under way."""
        entries = self.conversation.entries
        writing = any(isinstance(e, ToolCall) and e.write and e.state in ("running", "waiting") for e in entries)
        return bool(self.endpoint) and (not self.busy or (self.conversation.needs_user and not writing))

    async def send(self, text: str) -> None:
        if not self.can_send or not (text.strip() or self.attached):
            return
        await self.stopped()
        said, self.attached = UserMessage(text=text.strip(), attachments=self.attached), []
        self.conversation.add(said)
        self.resume()

    def resume(self) -> None:
        """Ask the model, with all that has happened. No call is replayed."""

        async def work(model: Model, calls: CallRunner) -> None:
            async with model.connected():
                await Agent(self.conversation, self.library, model, calls).work()

        if (model := self.model) and not self.busy:
            self.conversation.drop_failed_step()
            self._start(partial(work, model))
            self.agent_at_work = True

    def run_by_hand(self, tool: Tool) -> None:
        async def run(calls: CallRunner) -> None:
            about = clip(tool.definition.description or "", 600)
            form = QuestionEntry(
                style="run", asker=tool.place, message=tool.title, detail=about, form=tool.definition.input_schema
            )
            if (arguments := await self.conversation.ask(form)) is not None:
                call = ToolCall(name=tool.name, title=tool.title, app=tool.place, arguments=arguments)
                await calls.run(self.conversation.add(call), tool)

        self._start(run)

    async def attach(self, source: Source, offer: attachments.Offer, values: dict[str, str]) -> None:
        """Raises ValueError, in words for the user."""
        try:
            self.attached.append(await attachments.fetch(source, offer, values))
        except Exception as trouble:
            raise ValueError(source.explain(trouble)) from None
        self.changed()

    def detach(self, attachment: Attachment) -> None:
        self.attached = [each for each in self.attached if each is not attachment]
        self.changed()

    def stop(self) -> None:
        if self._turn and not self._turn.cancelling():
            self._turn.cancel()

    async def stopped(self) -> None:
        self.stop()
        if self._turn:
            await asyncio.wait([self._turn])

    async def open(self, chat_id: str | None) -> None:
        """A past chat, or with None a new one."""
        await self.stopped()
        self.conversation.wind_up("The user left.")
        self.conversation = ChatThread(chat_id or random_id(), self.history, lambda entry: self.changed())
        self._changed()

    async def delete(self, chat_id: str) -> None:
        if chat_id == self.conversation.id:
            await self.open(None)
        self.history.delete(chat_id)

    def typed_endpoint(self, url: str, model: str, key: str) -> Endpoint:
        """An empty key means the stored one, but never for another provider. Raises ValueError."""
        if not key.strip() and self.has_key_for(url) and self.endpoint:
            key = self.endpoint.key
        return Endpoint.typed(url, model, key)

    def has_key_for(self, url: str) -> bool:
        return bool(self.endpoint and self.endpoint.key and origin(url) == origin(self.endpoint.url))

    def configure(self, endpoint: Endpoint | None, *, confirm_writes: bool = True) -> None:
        self.endpoint, self.confirm_writes = endpoint, confirm_writes
        self._changed()

    async def close(self) -> None:
        await self.stopped()
        await asyncio.gather(*self._stops)
        await self.library.close()
        self.history.close()

    def _start(self, work: Callable[[CallRunner], Awaitable[None]]) -> None:
        if self._turn:
            return
        conversation = self.conversation
        calls = CallRunner(conversation, self.library, lambda: self.confirm_writes)

        async def turn() -> None:
            await work(calls)

        def ended(task: asyncio.Task[None]) -> None:
            self._turn, self.agent_at_work = None, False
            conversation.wind_up("The user pressed Stop." if task.cancelled() else "Pagewire had an error.")
            if not task.cancelled() and (trouble := task.exception()):
                logger.error("A chat turn failed", exc_info=trouble)
                words = t("Something went wrong in Pagewire.", "Pagewire 出错了。")
                conversation.add(Notice(text=words, detail=type(trouble).__name__, then="retry"))
            for source in calls.interrupted:
                self._stops.add(stop := asyncio.create_task(source.stop()))
                stop.add_done_callback(self._stops.discard)
            self.changed()

        self.turns += 1
        self._turn = asyncio.create_task(turn())
        self._turn.add_done_callback(ended)
        self._changed()

    async def _confirm_app(self, app: App) -> bool:
        ask = t("Open this address? It is not one of your apps.", "打开这个地址吗？它不在你的应用列表中。")
        return await self.conversation.ask(QuestionEntry(style="consent", message=ask, detail=app.url)) is not None

    def _changed(self) -> None:
        library, chat = self.library.snapshot(), self.conversation.id
        state = Saved(
            endpoint=self.endpoint, confirm_writes=self.confirm_writes, library=library, open=chat
        ).model_dump()
        if state != self._saved:
            self._store.save("chat", state, secret=True)
            self._saved = state
        self.changed()
