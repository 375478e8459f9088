"""When to ask a silent app how far it is, and when to give up. Times are seconds on any one clock."""

from relay_lambda.settings import Clocks

_LEAST_PROBES = 3
_SLOWEST = 3


class Pace:
    def __init__(self, clocks: Clocks, now: float, *, stream: bool) -> None:
        self._clocks, self._stream = clocks, stream
        self._longest = max(clocks.probe, min(clocks.probe * (15 if stream else 4), clocks.away / (2 if stream else 6)))
        self._interval = clocks.probe
        self._retry = clocks.probe / 50
        self._unanswered = 0
        self._heard = self.doubted_at = now
        self.probe_at = now + clocks.probe
        self.in_doubt = False
        """The app may be elsewhere, so the next probe needs a row that was read after `doubted_at`."""

    def heard(self, now: float, *, progress: bool, settled: bool) -> None:
        self._heard, self._unanswered, self.in_doubt = now, 0, False
        if progress:
            self._retry = self._clocks.probe / 50
        self._interval = min(self._interval * 2, self._longest) if settled and not progress else self._clocks.probe
        # Repeats must not put off the probe that would fill a gap.
        self.probe_at = now + self._interval if progress or settled else min(self.probe_at, now + self._interval)

    def probed(self, now: float) -> None:
        if self._stream and not self._unanswered:
            # A stream is probed rarely, and the time before the probe was not silence.
            self._heard = now
        self._unanswered += 1
        # Silence may be overload, which probes at a fixed rate would feed.
        pause = self._clocks.probe * min(self._unanswered, _SLOWEST)
        left = self._heard + self._clocks.away - now
        self.in_doubt, self.doubted_at, self.probe_at = True, now, now + min(pause, max(left, self._clocks.probe))

    def bounced(self, now: float) -> None:
        """A frame did not find the app. A reloading page is back within moments, so the first retries are quick."""
        self.in_doubt, self.doubted_at, self.probe_at = True, now, min(self.probe_at, now + self._retry)
        self._retry = min(self._retry * 1.5, self._clocks.probe)

    def found(self, now: float) -> None:
        """The app is on a new socket, and gets a few probes there however long it was silent."""
        self._unanswered, self.probe_at = min(self._unanswered, 1), now + self._clocks.probe

    def exhausted(self, now: float) -> bool:
        # A front that was frozen has heard nothing because it has asked nothing.
        return now >= self._heard + self._clocks.away and self._unanswered >= _LEAST_PROBES
