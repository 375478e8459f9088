"""What one share may send to its backend, and what it may see of the answers."""

import asyncio
from functools import partial

from pagewire.activity import MAX_NAME
from pagewire.backend import SEAL_KEY, Backend, Inspection, Peer, Target
from pagewire.gate.call import Call
from pagewire.gate.context import GateContext
from pagewire.gate.handles import Handles
from pagewire.gate.params import check_headers
from pagewire.gate.rules import is_listed, must_ask, ruling
from pagewire.questions import AWAITING_APPROVAL, MAX_WAITING, Approval, has_too_many
from pagewire.shares import Share
from pagewire.wire import jsonrpc
from pagewire.wire.access import READS, fingerprint, verdict
from pagewire.wire.exact import parse, stringify
from pagewire.wire.failures import FATE_KEY, Failure, as_app_error, is_failure, marks_of
from pagewire.wire.jsonrpc import Message, RequestId, member
from pagewire.wire.values import refusal_of_values, with_structure

_LISTS = frozenset({"tools/list", "prompts/list", "resources/list", "resources/templates/list"})
_RENEWALS = 10
"""A call waits a second for each."""


class _NullPeer(Peer):
    def deliver(self, message: Message, related: RequestId | None = None) -> None:
        """Nothing answers a notification."""

    def lost(self, reason: str) -> None:
        """A server that is gone holds no state."""


class Guard:
    """One share's access rules. Each request passes `admit` on its way in, and each response `release`."""

    def __init__(self, share: Share, backend: Backend, context: GateContext) -> None:
        self.share, self.backend, self.context = share, backend, context
        self.handles = Handles(self._abandon)

    def admits_at_once(self, call: Call) -> bool:
        """True if `admit` would pass the request on as it is, without waiting for anything."""
        plain = call.params.get("requestState") is None and call.method != "tools/call"
        plain = plain and call.envelope.policy <= self.context.revision
        runs = plain and not self._is_paused(call) and verdict(self.share.access, call.method) == "run"
        return runs and (call.housekeeping or not refusal_of_values(call.request))

    async def admit(self, call: Call) -> Message:
        """The request to send to the server. Raises `Failure`."""
        if call.envelope.policy > self.context.revision:
            await self._renew_policy(call.envelope.policy)
        self.check_open(call)
        request, approved = call.request, None
        # What a page would change, such as a long id, only some other servers would.
        is_delicate = refusal_of_values(request, in_page=True) is not None
        if is_delicate and (refusal := refusal_of_values(request)):
            raise refusal
        call.target = target = await self._target(call) if call.method == "tools/call" else None
        if target and call.activity:
            # The user wants to read which tool ran, even if it was reached through another.
            call.activity.name = str(target.tool.get("name"))[:MAX_NAME]
            call.activity.app, call.activity.title = target.app, target.title
        if target and target.origin:
            call.exchange.attribute(target.origin, target.user)
        # A tool reached through another's arguments has no headers of its own.
        if call.modern and target and target.arguments is call.arguments:
            check_headers(target.tool.get("inputSchema"), call.arguments, call.envelope.params or {})
        if call.params.get("requestState") is not None:
            if not (parked := self.handles.redeem(call, self.context.clock.now())):
                reason = "This requestState is unknown, used, expired or for another call."
                raise Failure("bad_state", reason, "unknown", rpc_code=jsonrpc.INVALID_PARAMS)
            params = {key: value for key, value in call.params.items() if key != "requestState"}
            request = request | {"params": params | ({} if parked.state is None else {"requestState": parked.state})}
            approved = parked.approved

        call.ruled = policy = self.context.policy
        asks = False
        if ruling(policy, self.share.access, call) == "ask":
            call.approved = _fingerprint(call, target)
            if call.approved == approved:
                call.exchange.approved = "once"
            elif self.share.allows_always(_lasting(call, target)) and not must_ask(policy, call):
                call.exchange.approved = "always"
            else:
                asks = True
        found = await target.check() if (is_delicate or asks) and target and target.check else None
        if asks:
            await self._ask(call, target, found or Inspection())
            call.exchange.approved = "once"
            if found and found.preview:
                meta = member(call.params, "_meta") | {SEAL_KEY: found.preview.seal}
                request = request | {"params": request["params"] | {"_meta": meta}}
        return request

    async def _renew_policy(self, revision: int) -> None:
        context = self.context
        for _ in range(_RENEWALS):
            woken = asyncio.Event()
            timer, unsubscribe = context.clock.call_later(1, woken.set), context.policy_changed.subscribe(woken.set)
            try:
                context.renew()
                await woken.wait()
            finally:
                timer.cancel()
                unsubscribe()
            if context.revision >= revision:
                return
        raise Failure("unavailable", "The app could not get the company's current policy.", advice="Try again.")

    def _is_paused(self, call: Call) -> bool:
        return self.context.paused and not call.housekeeping

    def check_open(self, call: Call) -> None:
        """Raises `Failure` if the call may not start now."""
        if self._is_paused(call):
            raise Failure("paused", "The user has paused agents.", advice="Ask them to resume in the app.")
        if self.share.expired:
            raise Failure("closed", "This share expired.")
        if self.context.clock.now() >= call.deadline:
            raise call.over_time()
        policy = self.context.policy
        if call.ruled is not None and call.ruled is not policy and ruling(policy, self.share.access, call) == "ask":
            approved = call.exchange.approved
            if not approved or (approved == "always" and must_ask(policy, call)):
                raise Failure("denied", "The company's policy changed, and this call now needs the user's approval.")

    async def _target(self, call: Call) -> Target | None:
        try:
            return await self.backend.target(call.name, call.arguments, fresh=self.share.access != "full")
        except Failure as failure:
            access, policy = self.share.access, self.context.policy
            if access == "full" and not policy.names_tools:
                return None
            if access != "read" and not (failure.code == "no_tool" and policy.names_tools):
                raise
            # The backend's reason may name tools that this share does not list.
            raise Failure("no_tool", "This share has no such tool.", advice="List the tools again.") from None

    async def _ask(self, call: Call, target: Target | None, found: Inspection) -> None:
        questions = self.context.questions
        if has_too_many(questions.waiting, self.share):
            raise Failure("busy", f"{MAX_WAITING} calls already wait for the user's approval.")
        call.say(AWAITING_APPROVAL)
        question = _approval(self.share, call, target, found)
        self._review(call, question)
        unsubscribe = self.context.policy_changed.subscribe(partial(self._on_policy, call, question))
        try:
            decision = await questions.ask(question)
        finally:
            unsubscribe()
        if decision == "lapsed":
            raise Failure("lapsed", "The user did not answer in time.", advice="Ask them to watch the app first.")
        if decision == "deny":
            raise Failure("denied", "The user did not allow this.")
        now = await self._target(call) if target else None
        moved = target and (not now or (now.app, now.user) != (target.app, target.user))
        if moved or (target and _fingerprint(call, now) != call.approved):
            reason = "The tool changed while the user was deciding."
            raise Failure("tool_changed", reason, advice="List the tools again.")
        if decision == "always" and target and question.can_always and call.approved:
            self.share.allow_always(_lasting(call, target), target.terms)
            self.context.save()

    def _review(self, call: Call, question: Approval) -> None:
        """Fit a question to the policy. Raises `Failure` if no answer could let the call run."""
        ruling(self.context.policy, self.share.access, call)
        question.can_always = question.can_always and not must_ask(self.context.policy, call)

    def _on_policy(self, call: Call, question: Approval) -> None:
        try:
            self._review(call, question)
        except Failure as failure:
            question.fail(failure)

    def release(self, call: Call, response: Message) -> Message:
        """The server's response as the host may see it."""
        if is_failure(response) and call.method not in READS and FATE_KEY not in marks_of(response):
            response = as_app_error(response)
        result = response.get("result")
        if not isinstance(result, dict):
            return response
        if result.get("resultType") == "input_required" and (call.approved or "requestState" in result):
            handle = self.handles.mint(call, result.get("requestState"), self.context.clock.now())
            return response | {"result": result | {"requestState": handle}}
        if call.method == "tools/call":
            return response | {"result": with_structure(result, _client_of(call))}
        if call.method not in _LISTS:
            return response
        policy, access = self.context.policy, self.share.access
        if (access == "read" or policy.names_tools) and isinstance(tools := result.get("tools"), list):
            result = result | {"tools": [tool for tool in tools if is_listed(policy, access, tool)]}
        if call.modern:
            # A host may have no stream on which to hear of a change, and each share has lists of its own.
            result = result | {"ttlMs": 0, "cacheScope": "private"}
        return response | {"result": result}

    def _abandon(self, state: object) -> None:
        channel = self.backend.open(_NullPeer())
        channel.send(jsonrpc.notification("notifications/pagewire/abandoned", {"requestState": state}))
        channel.close()


def _approval(share: Share, call: Call, target: Target | None, found: Inspection) -> Approval:
    """It holds copies, so that whoever draws it cannot change what runs."""
    if not target:
        return Approval(share, call.method, parse(stringify(call.params)), can_always=False)
    description = target.tool.get("description")
    return Approval(
        share,
        str(target.tool.get("name")),
        parse(stringify(target.arguments)),
        target.origin,
        target.can_always,
        schema=parse(stringify(member(target.tool, "inputSchema"))),
        app=target.app,
        title=target.title,
        description=description if isinstance(description, str) else "",
        user=target.user,
        unlisted=found.unlisted,
        preview=found.preview,
    )


def _client_of(call: Call) -> Message:
    if call.modern:
        return member(member(call.params, "_meta"), jsonrpc.CLIENT_KEY)
    return member(call.envelope.init or {}, "clientInfo")


def _fingerprint(call: Call, target: Target | None) -> str:
    return fingerprint([target.origin, target.tool] if target else call.method)


def _lasting(call: Call, target: Target | None) -> str:
    """What "always" binds. A form's definition also holds its record's present values, which each call may change."""
    if not target or "pagewire/form" not in member(target.tool, "_meta"):
        return call.approved or ""
    fields = sorted(member(member(target.tool, "inputSchema"), "properties"))
    bound = {key: value for key, value in target.tool.items() if key.startswith("pagewire/")}
    return fingerprint([target.origin, target.tool["name"], target.tool.get("description"), fields, bound])
