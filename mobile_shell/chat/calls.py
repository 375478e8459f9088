"""One tool call, from the user's confirmation to its result."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from mobile_shell.chat import fates, repeats
from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import CallState, ToolCall
from mobile_shell.chat.library import Library, Tool
from mobile_shell.chat.reasons import reason
from mobile_shell.chat.results import clip, digest
from mobile_shell.chat.rules import CurrentPolicy, Forbidden, check_call
from mobile_shell.chat.sources import Destination, Offline, Source, first_cause
from mobile_shell.words import local
from pagewire.activity import ActivityLog, Outcome
from pagewire.questions import AWAITING_APPROVAL
from pagewire.wire.exact import parse, stringify, well_formed
from pagewire.wire.failures import Code, Failure, Fate
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy, wrapped_names
from pagewire.wire.values import flaw_in
from pagewire.wording import Text, text_of

_MAX_STORED_SCHEMA = 20_000
_OUTCOMES: dict[Code | None, Outcome] = {None: "ok", "denied": "denied", "cancelled": "cancelled"}


def parse_arguments(written: str) -> Message:
    """Raises ValueError, in words for the model."""
    try:
        arguments = parse(written.strip() or "{}")
    except (ValueError, RecursionError) as mistake:
        raise ValueError(f"The arguments are not valid JSON ({mistake}): {clip(written, 500)}") from None
    if not isinstance(arguments, dict):
        raise ValueError(f"The arguments must be a JSON object, not: {clip(written, 500)}")
    if flaw := flaw_in(arguments):
        raise ValueError(f"The arguments cannot be sent ({well_formed(flaw[1:]).decode()}): {clip(written, 500)}")
    return arguments


class CallRunner:
    """Confirms and sends the calls of one turn. A write that may have run is sent again only on the user's word."""

    def __init__(
        self,
        conversation: ChatThread,
        library: Library,
        confirm_writes: Callable[[], bool],
        activity: ActivityLog | None,
        policy: CurrentPolicy = Policy,
    ) -> None:
        self._conversation, self._library, self._confirm_writes = conversation, library, confirm_writes
        self._activity, self._policy = activity, policy
        self._same_writes: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._not_again: set[str] = set()
        self.interrupted: set[Source] = set()
        """Sources at which a call was cancelled."""

    def may_offer(self, tool: Tool) -> bool:
        """Whether the model is told of a tool."""
        policy = self._policy()
        writes = tool.writes and policy.access == "read"
        return tool.on and not writes and not policy.denies(tool.definition.name, tool.name)

    def succeed(self, call: ToolCall, text: str) -> None:
        self._end(call, "done", "ran", text)

    def skip(self, call: ToolCall, failure: Failure, note: str) -> None:
        """End a call that was never sent. `failure` is for the model, and `note` for the user."""
        self._end(call, "skipped", "not_run", str(failure), note)

    def _fail(self, call: ToolCall, known: fates.CallFate, text: str, note: str = "") -> Code:
        if known.named and known.code and known.code != "app_error":
            note = reason(known.code, clip(text, 400))
        state: CallState = "done" if known.fate == "ran" else "unknown"
        failed = not call.write or known.by_app or known.fate == "not_run"
        self._end(call, "failed" if failed else state, known.fate, f"Error: {text}", note)
        return known.code or ("app_error" if known.by_app else "lost")

    def _end(self, call: ToolCall, state: CallState, fate: Fate, text: str, note: str = "") -> None:
        call.state, call.fate, call.text, call.note, call.progress = state, fate, text, note, None
        call.preview = None
        if len(stringify(call.input_schema)) > _MAX_STORED_SCHEMA:
            call.input_schema = {}
        self._conversation.save(call)

    async def run(self, call: ToolCall, tool: Tool) -> None:
        call.tool, call.input_schema = f"{tool.source.id}__{tool.definition.name}", tool.definition.input_schema
        call.write = repeats.identity(call) if tool.writes else ""
        logged = self._activity.begin_chat(call.name, local(call.app), local(call.title)) if self._activity else None
        code: Code | None = "cancelled"
        try:
            # Of two equal writes in one step, the second is judged by the first one's fate.
            async with self._same_writes[call.write or call.id]:
                code = await self._send(call, tool) if await self._cleared(call, tool) else "denied"
        except Offline as trouble:
            self.skip(call, Failure(code := "unavailable", str(trouble)), text_of(trouble))
        except Forbidden as ruled:
            code = ruled.failure.code
            self.skip(call, ruled.failure, ruled.note)
        except Failure as refusal:
            self.skip(call, refusal.with_fate("not_run"), reason(code := refusal.code, refusal.reason))
        finally:
            if self._activity and logged:
                fate = call.fate or ("unknown" if call.state in ("running", "waiting") else "not_run")
                self._activity.end(logged, _OUTCOMES.get(code, "error"), fate, code)

    async def _cleared(self, call: ToolCall, tool: Tool) -> bool:
        """A policy that came while the call waited judges it again."""
        while True:
            policy = self._policy()
            allowed = await self._allowed(call, tool, policy)
            if not allowed or self._policy() == policy:
                return allowed

    async def _allowed(self, call: ToolCall, tool: Tool, policy: Policy) -> bool:
        source, name = tool.source, tool.definition.name
        aliases = await source.aliases(name, call.arguments) if policy.names_tools else ()
        names = [name, tool.name, *wrapped_names(name, call.arguments), *aliases]
        check_call(policy, names, writes=False)
        must_ask = policy.always_asks(*names)
        found = await source.destination(name, call.arguments) if tool.writes or must_ask else None
        if not (found and tool.writes):
            call.write = ""
            if not must_ask:
                return self._still_on(call, tool)
        check_call(policy, names, writes=bool(call.write))
        where = found or Destination()
        earlier = None if call.errand or not call.write else repeats.sent_before(self._conversation.entries, call)
        mark = tool.mark(where.origin, where.user)
        if where.user is not None and source.choices.always.get(name) == tool.mark(where.origin, None):
            # Given with no user named, as in release 0.1.0, it goes to the first who is.
            self._library.always(tool, mark)
        decision: object
        call.can_always = tool.can_always and not must_ask
        always = call.can_always and source.choices.always.get(name) == mark
        confirms = must_ask or policy.access != "full" or self._confirm_writes()
        if earlier or (call.reply and confirms and not always):
            decision = "deny" if call.write in self._not_again else await self._ask(call, where, earlier)
        elif call.reply:
            return self._still_on(call, tool)
        else:
            # The user has just filled in its form.
            decision = "once"
        if decision not in ("once", "always"):
            self._refuse(call, earlier)
            return False
        # The page may have gone elsewhere, or to another login, while the user was deciding.
        await source.fresh()
        if source.status != "online":
            raise Offline(source.problem)
        if source.tools.get(name) != tool.definition or await source.destination(name, call.arguments) != found:
            changed = "The page" if where.preview else "The tool"
            raise Failure("tool_changed", f"{changed} changed while the user was deciding.")
        if decision == "always" and call.can_always:
            self._library.always(tool, mark)
        return self._still_on(call, tool)

    async def _ask(self, call: ToolCall, where: Destination, earlier: ToolCall | None) -> object:
        call.state, call.unlisted, call.repeats = "confirming", where.unlisted, earlier
        call.user, call.preview = where.user or "", where.preview
        decision = await self._conversation.decision(call)
        call.state, call.unlisted, call.repeats = "drafting", {}, None
        self._conversation.show(call)
        return decision

    def _refuse(self, call: ToolCall, earlier: ToolCall | None) -> None:
        if not earlier:
            refused = Failure("denied", "The user did not allow this call.", advice="Do not try it another way.")
            self.skip(call, refused, Text("You did not allow it.", "你没有允许此操作。"))
            return
        # A model that insists does not get to ask again in this turn.
        self._not_again.add(call.write)
        reason = "This same call was already sent, and the user chose that it is not repeated."
        note = Text("It was already sent, so it was not repeated.", "此操作已发送过，未重复执行。")
        self._end(call, "skipped", "not_run", f"{reason} Its outcome was: {earlier.text}", note)

    def _still_on(self, call: ToolCall, tool: Tool) -> bool:
        if call.reply and not tool.on:
            raise Offline(Text("The tool is switched off.", "该工具已关闭。"))
        return True

    async def _send(self, call: ToolCall, tool: Tool) -> Code | None:
        """Returns why it failed, if it did."""

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            if call.state in ("running", "waiting"):
                waiting = message == AWAITING_APPROVAL
                call.state, call.note = ("waiting", "") if waiting else ("running", clip(message or "", 200))
                call.progress = min(max(progress / total, 0), 1) if total and not waiting else None
                self._conversation.show(call)

        # Saved first, so that after a crash the history knows that the call may have run.
        call.state, seal = "running", call.preview.seal if call.preview else None
        self._conversation.save(call)
        try:
            result = await tool.source.call(tool.definition.name, call.arguments, on_progress, seal)
        except asyncio.CancelledError:
            self.interrupted.add(tool.source)
            raise
        except Offline:
            raise
        except Exception as group:
            trouble = first_cause(group)
            why, known = tool.source.explain(trouble), fates.of_exception(trouble)
            # An error that names its fate has it in its sentence too.
            text = why if known.named or known.by_app else str(Failure("lost", why, known.fate))
            return self._fail(call, known, text, why)
        text, call.parts = await asyncio.to_thread(digest, result.content, result.structured_content)
        if not result.is_error:
            self.succeed(call, text or "Done.")
            return None
        return self._fail(call, fates.of_result(result, from_share=tool.source.is_share), text)
