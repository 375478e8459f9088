"""What state a tab's page is in, and why. Screens word each cause for people; the sentences here are for agents."""

from dataclasses import dataclass, field
from typing import Literal

from pagewire.network import Problem

Status = Literal["loading", "ready", "asleep", "login", "no_tools", "refused", "error"]

Cause = Literal[
    "loading",
    "ready",
    "asleep",
    "needs_login",
    "login_elsewhere",
    "login_refuses_frames",
    "login_changed",
    "refuses_frames",
    "no_tools",
    "engine_failed",
    "old_script",
    "no_script",
    "shell_not_listed",
    "not_joined",
    "http_error",
    "unreachable",
    "certificate",
    "load_failed",
    "timed_out",
    "silent",
    "window_closed",
    "browser_closed",
    "not_allowed",
    "left_app",
    "closed",
]

_WINDOW = "The shell's own window (the desktop extra) and the phone app show such pages."
_CAUSES: dict[Cause, tuple[Status, str]] = {
    "loading": ("loading", "The page is loading."),
    "ready": ("ready", "The page is ready."),
    "asleep": ("asleep", "The page was unloaded to save memory. Using it loads it again."),
    "needs_login": ("login", "The page needs a login. The user must sign in to it in the shell."),
    "login_elsewhere": (
        "login",
        "The page went to {origin}, most likely for a login. The user must sign in there, in the shell. "
        'If that site is part of the app, the set-up must list it under "origins".',
    ),
    "login_refuses_frames": (
        "login",
        f"The page needs a login at {{origin}}, which refuses to be shown in a frame. {_WINDOW}",
    ),
    "login_changed": (
        "login",
        "The login changed after the page was loaded. open_app loads it again, and says if it needs a login.",
    ),
    "refuses_frames": (
        "refused",
        f"The page refuses to be shown in a frame, which is how a browser shows it. {_WINDOW}",
    ),
    "no_tools": ("no_tools", "The page is open, but has no tools."),
    "engine_failed": (
        "no_tools",
        "The app's page tools and adapters did not start: {detail}. The user can load the page again in the shell.",
    ),
    "old_script": (
        "no_tools",
        "The page's own Pagewire script is too old for page tools and adapters. The app's owner must update it.",
    ),
    "no_script": ("no_tools", "The page is open, but has no tools: it does not load Pagewire."),
    "shell_not_listed": (
        "no_tools",
        'The page is open, but has no tools: its Pagewire script tag lacks data-shell="{detail}".',
    ),
    "not_joined": (
        "no_tools",
        "The page is open, but has no tools: it does not load Pagewire, its Pagewire script tag lacks "
        'data-shell="{detail}", or it went on to another site for a login.',
    ),
    "http_error": ("error", "{origin} answered {detail}."),
    "unreachable": ("error", "Cannot reach {origin}: {detail}."),
    "certificate": ("error", "The certificate of {origin} is not trusted: {detail}."),
    "load_failed": ("error", "The page did not load: {detail}."),
    "timed_out": ("error", "The page did not load in time."),
    "silent": ("error", "The page does not answer."),
    "window_closed": ("error", "The shell's window is closed. The user must open it in their browser."),
    "browser_closed": ("error", "The user's browser is closed, or its Pagewire extension is off. They must start it."),
    "not_allowed": (
        "refused",
        "The user has not allowed Pagewire on {origin}. They must press the Pagewire icon in their browser's toolbar, "
        'and then "Allow" at the top of its side panel.',
    ),
    "left_app": (
        "login",
        "The tab went from {origin} to another site, most likely for a login. The user must sign in.",
    ),
    "closed": ("error", "{detail}."),
}


@dataclass(frozen=True)
class Diagnosis:
    """A cause with its particulars. `str` of it is the sentence for agents."""

    cause: Cause
    origin: str = ""
    """The site at fault, which after a redirect is not the app's."""
    detail: str = ""
    """An HTTP status, the network's own words, or the shell's origin, as the cause's sentence has it."""
    problem: str = ""
    """A `Problem`, where the network is at fault."""
    title: str = field(default="", compare=False)
    """The title in the HTML of a page that has not joined, and so cannot tell it."""

    @property
    def status(self) -> Status:
        return _CAUSES[self.cause][0]

    def __str__(self) -> str:
        return _CAUSES[self.cause][1].format(origin=self.origin, detail=self.detail.rstrip("."))


def unreachable(origin: str, problem: Problem) -> Diagnosis:
    cause: Cause = "certificate" if problem.cause in ("untrusted", "wrong_name", "expired") else "unreachable"
    return Diagnosis(cause, origin, problem.partition(": ")[2], problem)
