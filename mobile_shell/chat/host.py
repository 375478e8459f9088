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
from mobile_shell.chat.entries import Attachment, Notice, QuestionEntry, Reply, ToolCall, UserMessage
from mobile_shell.chat.history import History
from mobile_shell.chat.library import Library, Tool, redeem_code
from mobile_shell.chat.model import Model
from mobile_shell.chat.names import Names
from mobile_shell.chat.remote import Remote
from mobile_shell.chat.results import clip
from mobile_shell.chat.rules import CurrentPolicy, endpoint_refusal
from mobile_shell.chat.saved import Saved
from mobile_shell.chat.sources import Source
from mobile_shell.model.apps import App
from mobile_shell.model.settling import Settling
from mobile_shell.model.storage import FileStore
from mobile_shell.words import t
from mobile_shell.workspace.policy import Confirm
from pagewire.activity import ActivityLog
from pagewire.backend import Backend
from pagewire.signals import Signal
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy
from pagewire.wire.tokens import random_id
from pagewire.wording import Text

logger = logging.getLogger("pagewire")

# Why a turn was cut short, as the model is told.
_STOP = "The user pressed Stop."
_TYPED = "The user wrote a message instead, which follows."
_LEFT = "The user left this chat."
_CLOSED = "The shell was closed."


class Host:
    """The MCP host behind the Chat screen. It has one open conversation, and runs at most one turn at a time."""

    shares_only = False
    """Whether its sources can only be shares of one relay."""

    def __init__(
        self,
        store: FileStore | None,
        workspace: Callable[[Confirm], Backend] | None,
        names: Names | None = None,
        activity: ActivityLog | None = None,
        policy: CurrentPolicy = Policy,
    ) -> None:
        """With no store nothing is saved, and with no workspace the only sources are those that are added."""
        self.policy = policy
        self._store, self.names, self._activity = store, names or Names(), activity
        saved = store.read("chat", Saved.model_validate) if store else Saved()
        self._saved = saved.model_dump()
        self.changed = Signal()
        """It fires for each piece of a streaming answer too."""
        self._turn: asyncio.Task[None] | None = None
        self._why_stopped = _STOP
        self.swapping = Settling(self.changed)
        """Send and Stop take each other's place, so the second half of a double tap would undo the first."""
        self._stops: set[asyncio.Task[None]] = set()
        self.endpoint, self.confirm_writes = saved.endpoint, saved.confirm_writes
        self.agent_at_work = False
        """Unlike `busy`, it is false while the user runs a tool by hand."""
        self.turns = 0
        """How many the user has started."""
        self.attached: list[Attachment] = []
        self.history = History(store.folder / "chat.sqlite", store.cipher) if store else History(None)
        asking = QuestionHandler(lambda: self.conversation, lambda: self.model)
        backend = workspace(self._confirm_app) if workspace else None
        self.library = Library(backend, saved.library, asking, self._changed)
        self.conversation = ChatThread(saved.open or random_id(), self.history, self.changed)

    @property
    def model(self) -> Model | None:
        return Model(self.endpoint, self.policy) if self.endpoint else None

    @property
    def busy(self) -> bool:
        return self._turn is not None

    @property
    def can_send(self) -> bool:
        """A message may take the place of an answer, but must not cancel a write that is under way."""
        return bool(self.endpoint) and (not self.busy or (self.conversation.needs_user and not self.writing))

    @property
    def writing(self) -> bool:
        return any(call.write for call in self.conversation.running)

    @property
    def mid_task(self) -> bool:
        """Leaving the chat now would cut work short, and not merely drop a question."""
        return self.writing or (self.agent_at_work and not self.conversation.needs_user)

    def refusal(self, text: str = "") -> str:
        """Why a limit keeps this message from being sent, for the user, or nothing."""
        return ""

    async def send(self, text: str) -> None:
        if not self.can_send or self.refusal(text) or not (text.strip() or self.attached):
            return
        said, self.attached = UserMessage(text=text.strip(), attachments=self.attached), []
        self.swapping.begin()
        if self.busy:
            self.conversation.replace_questions()
        await self.stopped(_TYPED)
        self.conversation.add(said)
        self.resume()

    def resume(self) -> None:
        """Ask the model, with all that has happened. No call is replayed."""

        async def work(model: Model, calls: CallRunner) -> None:
            async with model.connected():
                await Agent(self.conversation, self.library, model, calls, self.names).work()

        if (model := self.model) and not self.busy:
            self.conversation.drop_failed_step()
            self._start(partial(work, model))
            self.agent_at_work = True

    def ask_again(self, reply: Reply) -> None:
        """Replace the last answer. The calls before it stay, and the model is told their outcomes again."""
        if self.endpoint and not self.busy and reply is self.conversation.last_reply:
            reply.state = "cut"
            self.resume()

    def run_by_hand(self, tool: Tool, draft: Message | None = None) -> None:
        """`draft` is what the form starts with."""

        async def run(calls: CallRunner) -> None:
            form = QuestionEntry(
                style="run",
                asker=self.names.app_of(tool),
                message=tool.title,
                detail=clip(tool.definition.description or "", 600),
                form=tool.definition.input_schema,
                answer=draft or {},
            )
            if (arguments := await self.conversation.ask(form)) is not None:
                self.names.describe(call := ToolCall(name=tool.name, arguments=arguments), tool)
                await calls.run(self.conversation.add(call), tool)

        self._start(run)

    async def correct(self, call: ToolCall) -> None:
        """Open the form of a call that was run by hand again, as it was filled in. Raises ValueError."""
        # The call itself may have changed the tool, as it does a form that it fills in.
        listed = self.library.tools().get(call.name)
        await (listed.source.fresh() if listed else self.library.refresh())
        if not (tool := self.library.tools().get(call.name)):
            raise ValueError(
                t(f"Open {call.app} first: it does not offer this now.", f"请先打开 {call.app}：它目前不提供此工具。")
            )
        self.run_by_hand(tool, call.arguments)

    async def add_source(self, address: str, token: str = "") -> Remote:
        """Raises ValueError. If it is cancelled, nothing was added."""
        before = [*self.library.remotes]
        try:
            return await self.library.add(address, token)
        except asyncio.CancelledError:
            for source in [each for each in self.library.remotes if each not in before]:
                await self.library.remove(source)
            raise

    async def redeem(self, relay: str, code: str, on_check: Callable[[str], object]) -> str:
        """The MCP URL behind a six-character code. Raises ValueError."""
        return await redeem_code(relay, code, on_check)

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

    def stop(self, why: str = _STOP) -> None:
        if self._turn and not self._turn.cancelling():
            self._why_stopped = why
            self._turn.cancel()

    async def stopped(self, why: str = _STOP) -> None:
        self.stop(why)
        if self._turn:
            await asyncio.wait([self._turn])

    async def open(self, chat_id: str | None) -> None:
        """A past chat, or with None a new one."""
        await self.stopped(_LEFT)
        self.conversation.wind_up(_LEFT)
        self.conversation = ChatThread(chat_id or random_id(), self.history, self.changed)
        self._changed()

    async def delete(self, chat_id: str) -> None:
        if chat_id == self.conversation.id:
            await self.open(None)
        self.history.delete(chat_id)

    def typed_endpoint(self, url: str, model: str, key: str) -> Endpoint:
        """An empty key means the stored one, but never for another provider. Raises ValueError."""
        if not key.strip() and self.has_key_for(url) and self.endpoint:
            key = self.endpoint.key
        endpoint = Endpoint.typed(url, model, key)
        if refusal := endpoint_refusal(self.policy(), endpoint.url):
            raise ValueError(refusal)
        return endpoint

    def has_key_for(self, url: str) -> bool:
        return bool(self.endpoint and self.endpoint.key and origin(url) == origin(self.endpoint.url))

    def configure(self, endpoint: Endpoint | None, *, confirm_writes: bool = True) -> None:
        self.endpoint, self.confirm_writes = endpoint, confirm_writes
        self._changed()

    async def close(self) -> None:
        await self.stopped(_CLOSED)
        await asyncio.gather(*self._stops)
        await self.library.close()
        self.history.close()

    def _start(self, work: Callable[[CallRunner], Awaitable[None]]) -> None:
        if self._turn:
            return
        conversation = self.conversation
        calls = CallRunner(conversation, self.library, lambda: self.confirm_writes, self._activity, self.policy)

        async def turn() -> None:
            await work(calls)

        def ended(task: asyncio.Task[None]) -> None:
            by_agent, self._turn, self.agent_at_work = self.agent_at_work, None, False
            conversation.wind_up(self._why_stopped if task.cancelled() else "Pagewire had an error.")
            if task.cancelled():
                if by_agent and self._why_stopped != _TYPED:
                    conversation.add(Notice(text=Text("Stopped.", "已停止。"), then="continue", calm=True))
            elif trouble := task.exception():
                logger.error("A chat turn failed", exc_info=trouble)
                words = Text("Something went wrong in Pagewire.", "Pagewire 出错了。")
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
        ask = Text("Open this address? It is not one of your apps.", "打开这个地址吗？它不在你的应用列表中。")
        return await self.conversation.ask(QuestionEntry(style="consent", message=ask, detail=app.url)) is not None

    def _changed(self) -> None:
        library, chat = self.library.snapshot(), self.conversation.id
        state = Saved(
            endpoint=self.endpoint, confirm_writes=self.confirm_writes, library=library, open=chat
        ).model_dump()
        if self._store and state != self._saved:
            self._store.save("chat", state, secret=True)
            self._saved = state
        self.changed()
