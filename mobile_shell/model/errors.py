"""The mistakes that a user of the shell can make."""

from pagewire.wording import Text, text_of


class ShellError(ValueError):
    """It names the cause. `str` of it is English, for agents and logs, and `words.local` is the user's language."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(Text(english, chinese))


def because(english: str, chinese: str, cause: object) -> ShellError:
    """What failed, and after a colon the string or exception that says why, in both languages."""
    why = text_of(cause)
    return ShellError(f"{english}: {_ended(why, '.')}", f"{chinese}：{_ended(why.chinese, '。')}")


def _ended(sentence: str, stop: str) -> str:
    return sentence if sentence.endswith(("?", "!", "？", "！", "…")) else sentence.rstrip(".。") + stop
