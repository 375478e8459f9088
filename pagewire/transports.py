"""The transport that a Python app and the shell use."""

from pagewire.clock import SystemClock
from pagewire.fallback import FallbackTransport
from pagewire.https import HttpsTransport
from pagewire.timeouts import Timeouts
from pagewire.transport import Transport
from pagewire.websocket import WebSocketTransport


def relay_transport(relay: str, timeouts: Timeouts, authorities: str = "") -> Transport:
    """A WebSocket, or plain HTTPS where none gets through. `authorities` is PEM to trust beside the system's."""
    socket, https = WebSocketTransport(relay, authorities), HttpsTransport(relay, authorities, timeouts)
    return FallbackTransport(socket, https, SystemClock(), timeouts)
