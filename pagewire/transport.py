"""What the link needs of a network: connections that carry frames, and may lose, repeat or reorder them."""

from typing import Literal, Protocol

TransportName = Literal["websocket", "https-stream", "https-polling"]


class Connection(Protocol):
    def send(self, frame: bytes) -> None: ...

    def close(self) -> None:
        """Frames that were sent still go out if they can. The listener hears nothing more."""


class Listener(Protocol):
    """Hears of one connection, and never before `connect` has returned."""

    def opened(self) -> None:
        """It comes again when the connection has moved to another path, which the relay must be told of."""

    def received(self, frame: bytes) -> None: ...

    def closed(self, problem: str, *, final: bool = False) -> None:
        """It failed to open, or broke. `problem` is a sentence for the user. `final` means that no retry can help."""


class Transport(Protocol):
    @property
    def name(self) -> TransportName:
        """What its last connection runs over."""

    @property
    def timed_out(self) -> str:
        """A sentence for the user, about a relay that does not answer."""

    def connect(self, listener: Listener) -> Connection: ...

    async def wait_closed(self) -> None:
        """Wait until the connections that were closed have sent their last frames."""
