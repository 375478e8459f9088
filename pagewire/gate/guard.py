"""What one share may send to its backend, and what it may see of the answers."""

from collections.abc import Callable
from dataclasses import dataclass

from pagewire.backend import Backend, Target
from pagewire.gate.call import Call
from pagewire.gate.handles import Handles
from pagewire.questions import MAX_WAITING, Approval, Questions, crowded
from pagewire.shares import Share
from pagewire.wire import jsonrpc
from pagewire.wire.access import fingerprint, is_read_only, verdict
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, RequestId

_LISTS = frozenset({"tools/list", "prompts/list", "resources/list", "resources/templates/list"})


@dataclass
class Refused(Exception):
    """The request does not reach the server. With a `code`, the host broke the protocol."""

    text: str
    code: int | None = None


class _Nobody:
    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        """Nothing answers a notification."""

    def lost(self, reason: str) -> None:
        """A server that is gone holds no state."""


class Guard:
    def __init__(self, share: Share, backend: Backend, questions: Questions, save: Callable[[], None]) -> None:
        self.share, self.backend, self._questions, self._save = share, backend, questions, save
        self.handles = Handles(self._abandon)

    def waves_through(self, call: Call) -> bool:
        """True if `admit` would pass the request on as it is, without waiting for anything."""
        plain = "requestState" not in call.params and call.method != "tools/call"
        return plain and verdict(self.share.access, call.method) == "run"

    async def admit(self, call: Call) -> Message:
        """The request to send to the server. Raises `Refused`."""
        request, approved = call.request, None
        target = await self._target(call) if call.method == "tools/call" else None
        if target and call.activity:
            # The user wants to read which tool ran, even if it was reached through another.
            call.activity.name = str(target.tool.get("name"))[:200]
        if target and target.origin:
            call.exchange.attribute(target.origin, target.user)
        # A tool reached through another's arguments has no headers of its own.
        if call.modern and target and target.arguments is call.arguments:
            _check_headers(call, target.tool.get("inputSchema"))
        if call.params.get("requestState") is not None:
            if not (parked := self.handles.redeem(call)):
                text = "This requestState is unknown, used, expired or for another call. Nothing ran. Start over."
                raise Refused(text, jsonrpc.INVALID_PARAMS)
            params = {key: value for key, value in call.params.items() if key != "requestState"}
            request = request | {"params": params | ({} if parked.state is None else {"requestState": parked.state})}
            approved = parked.approved

        tool = target.tool if target else None
        ruling = "run" if target and target.free else verdict(self.share.access, call.method, tool)
        if ruling == "refuse":
            raise Refused("This share is read-only, so the call did not run. Ask the user for a share that can write.")
        if ruling == "ask":
            call.approved = _mark(call, target)
            if call.approved != approved and call.approved not in self.share.always:
                await self._ask(call, target)
        return request

    async def _target(self, call: Call) -> Target | None:
        limited = self.share.access != "full"
        try:
            found = await self.backend.target(str(call.params.get("name")), call.arguments, fresh=limited)
        except Failure as failure:
            found = str(failure)
        if isinstance(found, Target):
            return found
        if not limited:
            return None
        # The backend's sentence may name tools that a read-only share does not list.
        raise Refused(found if self.share.access == "ask" else "This share has no such tool. List the tools again.")

    async def _ask(self, call: Call, target: Target | None) -> None:
        if crowded(self._questions.waiting, self.share):
            raise Refused(f"{MAX_WAITING} calls already wait for the user's approval, so this one did not run.")
        call.say("Waiting for the user's approval")
        question = (
            Approval(self.share, str(target.tool.get("name")), target.arguments, target.origin)
            if target
            else Approval(self.share, call.method, call.params, can_always=False)
        )
        reply = await self._questions.ask(question)
        if reply == "lapsed":
            raise Refused("The user did not answer in time, so the call did not run. Ask them to watch the app first.")
        if reply == "deny":
            raise Refused("The user did not allow this call, so it did not run.")
        if target and _mark(call, await self._target(call)) != call.approved:
            raise Refused(
                "The tool changed while the user was deciding, so the call did not run. List the tools again."
            )
        if reply == "always" and target and call.approved:
            self.share.always.append(call.approved)
            self._save()

    def release(self, call: Call, response: Message) -> Message:
        """The server's response as the host may see it."""
        result = response.get("result")
        if not isinstance(result, dict):
            return response
        if result.get("resultType") == "input_required" and (call.approved or "requestState" in result):
            handle = self.handles.mint(call, result.get("requestState"))
            return response | {"result": result | {"requestState": handle}}
        if call.method == "tools/list" and self.share.access == "read":
            result = result | {"tools": [tool for tool in result.get("tools", ()) if is_read_only(tool)]}
        if call.modern and call.method in _LISTS:
            # A host may have no stream on which to hear of a change, and each share has lists of its own.
            result = result | {"ttlMs": 0, "cacheScope": "private"}
        return response | {"result": result}

    def _abandon(self, state: object) -> None:
        channel = self.backend.open(_Nobody())
        channel.send(jsonrpc.notification("notifications/pagewire/abandoned", {"requestState": state}))
        channel.close()


def _check_headers(call: Call, schema: object) -> None:
    if "x-mcp-header" in repr(schema):
        # Few tools have such headers, and importing `mcp` would add half a second to the shell's start.
        from mcp.shared.inbound import validate_mcp_param_headers

        headers = {f"mcp-param-{name}": value for name, value in call.envelope.get("params", {}).items()}
        if mismatch := validate_mcp_param_headers(schema, call.arguments, headers):
            raise Refused(mismatch.message, mismatch.code)


def _mark(call: Call, target: Target | None) -> str:
    return fingerprint([target.origin, target.tool] if target else call.method)
