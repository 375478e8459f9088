"""What a company's policy means for the shell's tools, and the words that say who decided."""

from mobile_shell.model.company import UNKNOWN
from pagewire.wire.failures import Failure
from pagewire.wire.policy import Policy
from pagewire.wording import Text

_SIGN_IN_FIRST = Text(
    "Sign in with your company account first, under Settings. Until then Pagewire cannot know what is allowed.",
    "请先在“设置”中使用公司账号登录。在此之前，Pagewire 无法得知哪些操作获得允许。",
)


def decider(policy: Policy) -> Text:
    return Text(policy.by or "Your company", policy.by or "你的公司")


def not_allowed(policy: Policy, english: str, chinese: str) -> Text:
    """A sentence that says who does not allow something."""
    if policy == UNKNOWN:
        return _SIGN_IN_FIRST
    who = decider(policy)
    return Text(f"{who} does not allow {english}.", f"{who.chinese}不允许{chinese}。")


def denial(policy: Policy) -> Failure:
    return Failure("denied", not_allowed(policy, "this tool", "使用此工具"), advice="The user cannot allow it either.")


def no_teaching(policy: Policy) -> Text:
    return not_allowed(policy, "teaching tools, or adding your own", "教学工具或自行添加工具")
