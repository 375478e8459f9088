"""What state a page is in, and how long to wait before saying so."""

from collections.abc import Callable
from dataclasses import dataclass

from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.model.document import Document


@dataclass(frozen=True)
class TabTimeouts:
    """How long a tab waits, in seconds. Tests scale these."""

    load: float = 20
    """For a page to load."""
    grace: float = 3
    """For a loaded page to register tools and declare its user."""
    quiet: float = 0.1
    """For more tools after the last one."""
    answer: float = 5
    """For a sign of life, or a list."""


def delay_for(document: Document, timeouts: TabTimeouts, awaits_login: Callable[[str], bool]) -> float:
    """How long the page must say nothing new before `state_of` counts."""
    if not document.revision or not (document.loaded or document.tools):
        return timeouts.load
    conclusive = document.tools or document.asks_password or (document.declared and not document.user)
    unconfirmed = document.tools and not document.declared and awaits_login(document.origin)
    return timeouts.quiet if conclusive and document.loaded and not unconfirmed else timeouts.grace


def state_of(document: Document) -> Diagnosis:
    if document.outdated:
        return Diagnosis("needs_login" if document.asks_password else "login_changed", document.origin)
    if document.tools:
        return Diagnosis("ready")
    if document.asks_password or (document.declared and not document.user):
        return Diagnosis("needs_login", document.origin)
    return Diagnosis("no_tools" if document.revision else "silent", document.origin)
