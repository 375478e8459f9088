"""The calls that only find, open or close apps. A run of them is told in one line."""

from collections.abc import Sequence

from mobile_shell.chat.entries import Entry, Reply, ToolCall
from mobile_shell.words import t

ERRANDS = ("list_apps", "open_app", "close_app")


def is_folded(entry: Entry) -> bool:
    """An errand that failed, or needs the user, has a card like any other call."""
    return isinstance(entry, ToolCall) and entry.errand and entry.state in ("drafting", "running", "done")


def run_at(entries: Sequence[Entry], index: int) -> list[ToolCall]:
    """The folded errands that follow each other from `index` on. Empty unless the first of them is there."""
    before = (entries[n] for n in reversed(range(index)) if not _is_hidden(entries[n]))
    if (previous := next(before, None)) and is_folded(previous):
        return []
    run = []
    for entry in (entries[n] for n in range(index, len(entries)) if not _is_hidden(entries[n])):
        if not (isinstance(entry, ToolCall) and is_folded(entry)):
            break
        run.append(entry)
    return run


def summary(run: Sequence[ToolCall]) -> str:
    return " · ".join(dict.fromkeys(map(_phrase, run)))


def _is_hidden(entry: Entry) -> bool:
    return entry.retried or (isinstance(entry, Reply) and not entry.text.strip())


def _phrase(call: ToolCall) -> str:
    app, done = call.app, call.state == "done"
    if call.name.endswith("open_app"):
        return t(f"Opened {app}", f"已打开 {app}") if done else t(f"Opening {app}…", f"正在打开 {app}…")
    if call.name.endswith("close_app"):
        return t(f"Closed {app}", f"已关闭 {app}") if done else t(f"Closing {app}…", f"正在关闭 {app}…")
    return t("Looked at your apps", "已查看你的应用") if done else t("Looking at your apps…", "正在查看你的应用…")
