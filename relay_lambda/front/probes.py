"""When to ask a silent app how far it is, and when to give up. Times are seconds on any one clock."""

from relay_lambda.settings import RelayTimeouts

_LEAST_PROBES = 3
_SLOWEST = 3


class ProbeSchedule:
    """The times of one delivery's probes. They grow rarer while the app is at work or silent."""

    def __init__(self, timeouts: RelayTimeouts, now: float, *, stream: bool) -> None:
        self._timeouts, self._stream = timeouts, stream
        self._longest = max(
            timeouts.probe, min(timeouts.probe * (15 if stream else 4), timeouts.away / (2 if stream else 6))
        )
        self._interval = timeouts.probe
        self._retry = timeouts.probe / 50
        self._unanswered = 0
        self._heard = self.doubted_at = now
        self.probe_at = now + timeouts.probe
        self.in_doubt = False
        """The app may be elsewhere, so the next probe needs a row that was read after `doubted_at`."""
        self.blocked = False
        """The page has said that it waits in a dialog of the browser, so its silence means nothing."""

    def heard(self, now: float, *, progress: bool, settled: bool) -> None:
        # A page that answers a probe is in no dialog, though its word of that may be lost.
        self.blocked &= not self._unanswered
        self._heard, self._unanswered, self.in_doubt = now, 0, False
        if progress:
            self._retry = self._timeouts.probe / 50
        self._interval = min(self._interval * 2, self._longest) if settled and not progress else self._timeouts.probe
        # Repeats must not put off the probe that would fill a gap.
        self.probe_at = now + self._interval if progress or settled else min(self.probe_at, now + self._interval)

    def probed(self, now: float) -> None:
        if self._stream and not self._unanswered:
            # A stream is probed rarely, and the time before the probe was not silence.
            self._heard = now
        self._unanswered += 1
        # Silence may be overload, which probes at a fixed rate would feed.
        pause = self._timeouts.probe * min(self._unanswered, _SLOWEST)
        left = self._heard + self._timeouts.away - now
        if not self.blocked:
            pause = min(pause, max(left, self._timeouts.probe))
        self.in_doubt, self.doubted_at, self.probe_at = True, now, now + pause

    def undelivered(self, now: float) -> None:
        """A frame did not find the app. A reloading page is back within moments, so the first retries are quick."""
        self.in_doubt, self.doubted_at, self.probe_at = True, now, min(self.probe_at, now + self._retry)
        self._retry = min(self._retry * 1.5, self._timeouts.probe)

    def hurry(self, since: float, now: float) -> None:
        """The app is expected on another socket. The longer that takes, the less often it is looked for."""
        if (soon := now + max(self._timeouts.probe / 50, (now - since) / 4)) < self.probe_at:
            self.in_doubt, self.doubted_at, self.probe_at = True, now, soon

    def found(self, now: float) -> None:
        """The app is on a new socket, and gets a few probes there however long it was silent."""
        self._unanswered, self.probe_at = min(self._unanswered, 1), now + self._timeouts.probe
        self.blocked = False

    def exhausted(self, now: float) -> bool:
        # A front that was frozen has heard nothing because it has asked nothing.
        return not self.blocked and now >= self._heard + self._timeouts.away and self._unanswered >= _LEAST_PROBES
