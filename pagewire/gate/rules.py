"""What a share's level and the company's policy together say of a call."""

from typing import Literal

from pagewire.backend import NAME_KEY
from pagewire.gate.call import Call
from pagewire.wire.access import Access, is_read_only, verdict
from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message, member
from pagewire.wire.policy import Policy, wrapped_names
from pagewire.wire.tickets import SUFFIX


def ruling(policy: Policy, access: Access, call: Call) -> Literal["run", "ask"]:
    """Raises `Failure` if the call may not run at all."""
    target = call.target
    if policy.names_tools and policy.denies(*_names(call)):
        reason = f"{policy.by or 'The company'} does not allow this tool."
        raise Failure("denied", reason, advice="The user cannot allow it either.")
    by_level = (
        "run" if target and target.free else verdict(policy.lower(access), call.method, target.tool if target else None)
    )
    if by_level == "refuse":
        raise Failure("read_only", "This share is read-only.", advice="Ask the user for a share that can write.")
    return "ask" if must_ask(policy, call) else by_level


def must_ask(policy: Policy, call: Call) -> bool:
    if not policy.ask:
        return False
    tool = call.target.tool if call.target else {}
    # Redeeming a ticket only fetches the result of a call that was approved.
    redeems = str(tool.get("name")).endswith(SUFFIX) and is_read_only(tool)
    return not redeems and policy.always_asks(*_names(call))


def is_listed(policy: Policy, access: Access, tool: object) -> bool:
    if not isinstance(tool, dict) or (access == "read" and not is_read_only(tool)):
        return False
    return not policy.denies(*names_of(tool))


def names_of(tool: Message) -> list[str]:
    """A definition's name, and the one that it had before it was shortened."""
    return [name for name in (tool.get("name"), member(tool, "_meta").get(NAME_KEY)) if isinstance(name, str)]


def _names(call: Call) -> list[str]:
    if call.method != "tools/call":
        return []
    tool, aliases = (call.target.tool, call.target.aliases) if call.target else ({}, ())
    return [call.name, *wrapped_names(call.name, call.arguments), *names_of(tool), *aliases]
