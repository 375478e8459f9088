"""A sentence that both a person and an agent may read."""

import errno
from typing import Self


class Text(str):
    """A string in English, for agents and logs, that also holds its Chinese for a screen to show.

    Pass it on whole, or as an exception's only argument. Formatting it into another string keeps only the English.
    """

    chinese: str

    def __new__(cls, english: str, chinese: str = "") -> Self:
        text = super().__new__(cls, english)
        text.chinese = chinese or str(english)
        return text


_SYSTEM = {
    errno.ENOSPC: "磁盘已满",
    errno.EDQUOT: "磁盘配额已用完",
    errno.EACCES: "没有权限",
    errno.EPERM: "没有权限",
    errno.EROFS: "磁盘为只读",
    errno.ENOENT: "文件或文件夹不存在",
    errno.EISDIR: "这是一个文件夹",
    errno.EADDRINUSE: "端口已被占用",
}


def text_of(problem: object) -> Text:
    """Both wordings of a string or an exception. One that has no Chinese has its English in both places."""
    if isinstance(problem, Text):
        return problem
    if isinstance(problem, OSError) and problem.errno and problem.strerror:
        return Text(problem.strerror, _SYSTEM.get(problem.errno, ""))
    if isinstance(problem, BaseException) and len(problem.args) == 1 and isinstance(problem.args[0], Text):
        return problem.args[0]
    return Text(str(problem))
