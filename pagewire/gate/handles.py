"""Single-use stand-ins for `requestState`. The SDKs accept a replayed state and run the write again."""

from collections.abc import Callable
from dataclasses import dataclass

from pagewire.gate.call import Call
from pagewire.wire.access import fingerprint
from pagewire.wire.tokens import random_id

LIFETIME = 600
MAX_HANDLES = 1000


@dataclass(frozen=True)
class Parked:
    """A call that waits for its host to come back with input."""

    state: object
    """The server's own `requestState`, or None."""
    approved: str | None
    """The fingerprint of the tool for which the user allowed this call."""
    host: str | None
    binding: str
    expires: float


def _binding(call: Call) -> str:
    params = call.params
    return fingerprint([call.method, params.get("name"), params.get("uri"), params.get("arguments") or {}])


class Handles:
    """One share's handles. `abandon` hears of each state that no host will come back with."""

    def __init__(self, abandon: Callable[[object], None]) -> None:
        self._abandon = abandon
        self._parked: dict[str, Parked] = {}

    def mint(self, call: Call, state: object, now: float) -> str:
        if len(self._parked) >= MAX_HANDLES:
            self._drop(next(iter(self._parked)))
        handle = random_id()
        self._parked[handle] = Parked(state, call.approved, call.envelope.host, _binding(call), now + LIFETIME)
        return handle

    def redeem(self, call: Call, now: float) -> Parked | None:
        handle = call.params["requestState"]
        parked = self._parked.get(handle) if isinstance(handle, str) else None
        return (
            self._parked.pop(handle) if parked and parked.binding == _binding(call) and now < parked.expires else None
        )

    def abandon(self, chosen: Callable[[Parked], bool] = lambda parked: True) -> None:
        for handle in [handle for handle, parked in self._parked.items() if chosen(parked)]:
            self._drop(handle)

    def _drop(self, handle: str) -> None:
        if (state := self._parked.pop(handle).state) is not None:
            self._abandon(state)
