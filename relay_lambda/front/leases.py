"""The front's promises not to answer a host before some time, until which the app may start the call."""

from relay_lambda.settings import RelayTimeouts


class Leases:
    """Those of one delivery. `now` is in seconds on a monotonic clock."""

    __slots__ = ("_length", "_timeouts", "end")

    def __init__(self, timeouts: RelayTimeouts) -> None:
        self._timeouts, self._length = timeouts, timeouts.lease
        self.end = 0.0
        """When the last of them is over."""

    def grant(self, now: float, epoch_now: float) -> int:
        """The `by` of a request that is posted now."""
        self.end = max(self.end, now + self._timeouts.lease)
        return int((epoch_now + self._timeouts.lease) * 1000)

    def renew(self, since: int, now: float) -> int:
        """The `until` for an app that asked at `since` on its own clock, which was before `now`."""
        length = self._length
        self.end = max(self.end, now + length)
        # An app asks again if the answer took longer than the lease.
        self._length = min(2 * length, self._timeouts.away)
        return since + int(length * 1000)
