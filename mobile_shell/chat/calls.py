"""One tool call, from the user's confirmation to its result."""

import asyncio
import json
from collections.abc import Callable

from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

from mobile_shell.chat.conversation import MAY_HAVE_RUN, Conversation
from mobile_shell.chat.entries import Call, CallState
from mobile_shell.chat.library import Library, Tool
from mobile_shell.chat.results import clip, digest
from mobile_shell.chat.sources import Offline, Source, first_cause
from mobile_shell.words import t
from pagewire.wire.access import fingerprint
from pagewire.wire.jsonrpc import INTERNAL_ERROR, Message

WAITING = "Waiting for the user's approval"


def parse_arguments(written: str) -> Message:
    """Raises ValueError, in words for the model."""
    try:
        arguments = json.loads(written.strip() or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as mistake:
        raise ValueError(f"The arguments are not valid JSON ({mistake}): {clip(written, 500)}") from None
    if not isinstance(arguments, dict):
        raise ValueError(f"The arguments must be a JSON object, not: {clip(written, 500)}")
    return arguments


class Calls:
    """The calls of one turn."""

    def __init__(self, conversation: Conversation, library: Library, confirm_writes: Callable[[], bool]) -> None:
        self._conversation, self._library, self._confirm_writes = conversation, library, confirm_writes
        self.spent: dict[str, Call] = {}
        """Writes that must not be sent again, by `Call.write`."""
        self.interrupted: set[Source] = set()
        """Sources at which a call was cancelled."""

    def end(self, call: Call, state: CallState, text: str, note: str = "") -> None:
        call.state, call.text, call.note, call.progress = state, text, note, None
        if state == "unknown":
            self.spent[call.write] = call
        self._conversation.save(call)

    async def run(self, call: Call, tool: Tool) -> None:
        if tool.writes:
            call.write = fingerprint([tool.source.id, tool.definition.name, call.arguments])
        try:
            if await self._allowed(call, tool):
                await self._send(call, tool)
        except Offline as trouble:
            self.end(call, "skipped", f"The call did not run. {trouble}", str(trouble))

    async def _allowed(self, call: Call, tool: Tool) -> bool:
        source, name = tool.source, tool.definition.name
        origin = await source.origin_if_guarded(name, call.arguments) if tool.writes else None
        if origin is None:
            call.write = ""
            return self._still_on(call, tool)
        if earlier := self.spent.get(call.write):
            self.end(
                call,
                "skipped",
                f"This same call was already sent, so it was not repeated. Its outcome was: {earlier.text}",
                t("It was sent before, so it was not repeated.", "此操作已发送过，未重复执行。"),
            )
            return False
        mark = tool.mark(origin)
        if call.reply and self._confirm_writes() and source.choices.always.get(name) != mark:
            call.state = "confirming"
            decision = await self._conversation.decision(call)
            if decision not in ("once", "always"):
                refused = "The user did not allow this call, so it did not run. Do not try it another way."
                self.end(call, "skipped", refused, t("You did not allow it.", "你没有允许此操作。"))
                return False
            call.state = "drafting"
            self._conversation.show(call)
            # The page may have gone elsewhere while the user was deciding.
            await source.fresh()
            if source.status != "online":
                raise Offline(source.problem)
            now = source.tools.get(name)
            if now != tool.definition or await source.origin_if_guarded(name, call.arguments) != origin:
                raise Offline(t("The tool changed in the meantime.", "该工具在此期间发生了变化。"))
            if decision == "always":
                self._library.always(tool, mark)
        return self._still_on(call, tool)

    def _still_on(self, call: Call, tool: Tool) -> bool:
        if call.reply and not tool.on:
            raise Offline(t("The tool is switched off.", "该工具已关闭。"))
        return True

    async def _send(self, call: Call, tool: Tool) -> None:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            if call.state in ("running", "waiting"):
                waiting = message == WAITING
                call.state, call.note = ("waiting", "") if waiting else ("running", clip(message or "", 200))
                call.progress = min(max(progress / total, 0), 1) if total and not waiting else None
                self._conversation.show(call)

        # Saved first, so that after a crash the history knows that the call may have run.
        call.state = "running"
        self._conversation.save(call)
        try:
            result = await tool.source.call(tool.definition.name, call.arguments, on_progress)
        except asyncio.CancelledError:
            self.interrupted.add(tool.source)
            raise
        except Offline:
            raise
        except Exception as group:
            trouble = first_cause(group)
            why = tool.source.explain(trouble)
            lost = isinstance(trouble, ConnectionClosedError | RequestTimeoutError)
            refused = isinstance(trouble, MCPError) and not lost and trouble.code != INTERNAL_ERROR
            if call.write and not refused:
                self.end(call, "unknown", f"{why} {MAY_HAVE_RUN}", why)
            else:
                self.end(call, "failed", f"The call failed. {why}", why)
            return
        text, call.parts = await asyncio.to_thread(digest, result.content, result.structured_content)
        if not result.is_error:
            self.end(call, "done", text or "Done.")
        else:
            # A tool error has no field for this, so a relay says it in these words.
            self.end(call, "unknown" if call.write and "may have run" in text else "failed", f"Error: {text}")
