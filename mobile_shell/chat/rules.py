"""What a company's policy lets chat do. No gate stands before chat's calls, so chat applies it itself."""

from collections.abc import Callable, Sequence

from mobile_shell.chat.endpoints import PRESETS, origin, preset_of
from mobile_shell.model.company_policy import decider, denial, not_allowed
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
        return model_limits(policy)
    why = not_allowed(policy, f"the model at {origin(url)}", f"使用 {origin(url)} 上的模型")
    return Text(f"{why} Choose another.", f"{why.chinese}请选择其他模型。")


def providers(policy: Policy) -> dict[str, str]:
    """The addresses to offer, by name. One with a wildcard is left for the user to type."""
    if policy.endpoints is None:
        return dict(PRESETS)
    offered = {name: url for name, url in PRESETS.items() if policy.allows_endpoint(url)}
    covered = {origin(url) for url in offered.values()}
    others = (url for url in policy.endpoints if "*" not in url and origin(url) not in covered)
    return offered | {url.partition("//")[2]: url for url in others}


def provider_of(policy: Policy, url: str) -> str:
    """The name in `providers` for an address, or ""."""
    offered = providers(policy)
    exact = next((name for name, address in offered.items() if address == url.strip()), "")
    return exact or (preset if (preset := preset_of(url)) in offered else "")


def model_limits(policy: Policy) -> Text | None:
    if policy.endpoints is None:
        return None
    if not policy.endpoints:
        return not_allowed(policy, "models in chat", "在对话中使用模型")
    who, listed = decider(policy), ", ".join(policy.endpoints)
    return Text(f"{who} allows only the models at {listed}", f"{who.chinese}只允许使用以下地址的模型：{listed}")


def write_limits(policy: Policy) -> Text | None:
    """Why the user cannot turn the confirmation of writes off."""
    if policy.access == "read":
        return not_allowed(policy, "agents to change anything", "智能体做任何更改")
    return (
        not_allowed(policy, "writes that you have not confirmed", "未经你确认的写入")
        if policy.access == "ask"
        else None
    )


def check_call(policy: Policy, names: Sequence[str], *, writes: bool) -> None:
    """`names` are all that the tool goes by. Raises `Forbidden`."""
    if policy.denies(*names):
        raise Forbidden(denial(policy))
    if writes and policy.access == "read":
        raise Forbidden(Failure("read_only", write_limits(policy) or ""))
