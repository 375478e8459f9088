"""The body of a `grant` exchange, by which the relay asks a person's shell to let a host in."""

import json
from dataclasses import dataclass

from pagewire.wire import records
from pagewire.wire.jsonrpc import dumps


@dataclass(slots=True)
class GrantRequest:
    """A host that its user has signed in to. The shell answers `{"token": …}` for a new share, or ends `denied`."""

    name: str
    """What the host calls itself. Nobody has checked it."""
    redirect: str
    """Where the browser takes the grant: a site's host, a loopback host, or an app's scheme with its host."""
    local: bool = False
    """`redirect` is a program on the browser's device, and any program there could be it."""
    publisher: str | None = None
    """The site that serves the host's metadata document, if it has one. The relay has checked that."""

    def pack(self) -> bytes:
        return dumps(records.write(self, {}))

    @staticmethod
    def unpack(body: bytes) -> "GrantRequest":
        """Raises `BadRecord`."""
        try:
            data = json.loads(body.decode())
        except (ValueError, RecursionError):
            raise records.BadRecord("the grant request is not JSON") from None
        return GrantRequest(*records.values(GrantRequest, data))
