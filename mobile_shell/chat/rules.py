"""What a company's policy lets chat do. No gate stands before chat's calls, so chat applies it itself."""

from collections.abc import Callable, Sequence

from mobile_shell.chat.endpoints import origin
from mobile_shell.model.company_policy import denial, not_allowed
from pagewire.wire.failures import Failure
from pagewire.wire.policy import Policy
from pagewire.wording import Text

CurrentPolicy = Callable[[], Policy]
"""It is asked before each request and each call, so a change holds for a chat that is under way."""


class Forbidden(Exception):
    """The policy rules a call out. `failure` is for the model, and `note` tells the user who decided."""

    def __init__(self, failure: Failure) -> None:
        self.failure, self.note = failure, failure.reason


def endpoint_refusal(policy: Policy, url: str) -> Text | None:
    if policy.allows_endpoint(url):
        return None
    if not policy.endpoints:
        return not_allowed(policy, "models in chat", "在对话中使用模型")
    why = not_allowed(policy, f"the model at {origin(url)}", f"使用 {origin(url)} 上的模型")
    return Text(f"{why} Choose another.", f"{why.chinese}请选择其他模型。")


def check_call(policy: Policy, names: Sequence[str], *, writes: bool) -> None:
    """`names` are all that the tool goes by. Raises `Forbidden`."""
    if policy.denies(*names):
        raise Forbidden(denial(policy))
    if writes and policy.access == "read":
        raise Forbidden(Failure("read_only", not_allowed(policy, "agents to change anything", "智能体做任何更改")))
