"""How long an app waits for things. Tests scale these; programs have no reason to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timeouts:
    """All in seconds."""

    tick: float = 1
    """Between checks of every deadline."""
    heartbeat: float = 60
    """Between heartbeats while there are shares. It is four times as long without."""
    renew: float = 100 * 60
    """The age at which a socket is replaced."""
    repeat: float = 2
    """Before an unanswered control frame is sent again."""
    silence: float = 10
    """Before a socket that answers nothing is replaced."""
    quiet: float = 15
    """Before a socket that has brought nothing is pinged. With `silence`, it is less than a front waits."""
    fallback: float = 2
    """Before plain HTTPS is tried beside a socket that has brought nothing."""
    relay: float = 20
    """Before an attempt to connect, `share` or `code` gives up on the relay."""
    lapse: float = 50
    """Before a question to the user becomes a refusal. Hosts give up and retry at 60."""
