"""Chooses between a WebSocket and plain HTTPS, with no I/O. `fallback.ts` is the same machine.

A socket counts as working once a frame has arrived on it, since a proxy may swallow its upgrade or what follows.
"""

from pagewire.clock import Clock, Timer
from pagewire.timeouts import Timeouts
from pagewire.transport import Connection, Listener, Transport, TransportName
from pagewire.wire.headers import Ping


class FallbackTransport:
    """Uses `socket` where it works, and `https` for as long as it does not."""

    def __init__(self, socket: Transport, https: Transport, clock: Clock, timeouts: Timeouts) -> None:
        self.socket, self.https, self.clock, self.timeouts = socket, https, clock, timeouts
        self.used = socket
        """The one that opened last."""

    @property
    def name(self) -> TransportName:
        return self.used.name

    @property
    def timed_out(self) -> str:
        return self.socket.timed_out

    def connect(self, listener: Listener) -> Connection:
        return _Choice(self, listener)

    async def wait_closed(self) -> None:
        await self.socket.wait_closed()
        await self.https.wait_closed()


class _Attempt:
    """One connection of one transport, and its `Listener`."""

    def __init__(self, choice: "_Choice", transport: Transport) -> None:
        self._choice, self.transport = choice, transport
        self.connection = transport.connect(self)

    def opened(self) -> None:
        self._choice.opened(self)

    def received(self, frame: bytes) -> None:
        self._choice.received(self, frame)

    def closed(self, problem: str, *, final: bool = False) -> None:
        self._choice.closed(self, problem, final)


class _Choice:
    """The link's one connection, over at most one attempt of each transport."""

    def __init__(self, owner: FallbackTransport, listener: Listener) -> None:
        self._owner, self._listener, self._timeouts = owner, listener, owner.timeouts
        self._current: _Attempt | None = None
        self._https: _Attempt | None = None
        self._https_tried = self._proven = False
        self._problem = ""
        """Why the socket failed."""
        self._pause = self._timeouts.repeat
        self._socket: _Attempt | None = _Attempt(self, owner.socket)
        head_start = self._timeouts.fallback if owner.used is owner.socket else self._timeouts.fallback / 4
        self._timer: Timer = owner.clock.call_later(head_start, self._try_https)

    def send(self, frame: bytes) -> None:
        if self._current:
            self._current.connection.send(frame)

    def close(self) -> None:
        self._timer.cancel()
        self._drop(self._socket)
        self._drop(self._https)

    def opened(self, attempt: _Attempt) -> None:
        if attempt is self._socket and self._current:
            attempt.connection.send(Ping().pack())
            return
        if attempt is self._https and self._current is not attempt:
            self._retry_later()
        self._use(attempt)

    def received(self, attempt: _Attempt, frame: bytes) -> None:
        if attempt is self._socket and not self._proven:
            self._proven = True
            self._timer.cancel()
            self._drop(self._https)
            if self._current is not attempt:
                self._use(attempt)
        self._listener.received(frame)

    def closed(self, attempt: _Attempt, problem: str, final: bool) -> None:
        was_current = attempt is self._current
        if was_socket := attempt is self._socket:
            self._problem = problem
        self._drop(attempt)
        if final or self._proven or (was_current and not was_socket):
            self._listener.closed(problem, final=final)
        elif not self._https_tried:
            self._try_https()
        elif not (self._socket or self._https):
            self._listener.closed(self._problem)

    def _use(self, attempt: _Attempt) -> None:
        self._current, self._owner.used = attempt, attempt.transport
        self._listener.opened()

    def _drop(self, attempt: _Attempt | None) -> None:
        if not attempt:
            return
        if attempt is self._current:
            self._current = None
        if attempt is self._socket:
            self._socket = None
        else:
            self._https = None
        attempt.connection.close()

    def _try_https(self) -> None:
        self._timer.cancel()
        self._https_tried = True
        self._https = _Attempt(self, self._owner.https)

    def _retry_later(self) -> None:
        self._pause = min(self._pause * 2, self._timeouts.heartbeat)
        self._timer = self._owner.clock.call_later(self._pause, self._retry)

    def _retry(self) -> None:
        self._retry_later()
        self._drop(self._socket)
        self._socket = _Attempt(self, self._owner.socket)
