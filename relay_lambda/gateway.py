"""How handlers reach a WebSocket. API Gateway stands behind this on AWS, and `local.gateway` on one machine."""

from collections.abc import Sequence
from typing import Literal, Protocol

Posted = Literal["sent", "unsure", "gone", "refused"]
"""A frame that was `sent` may still be lost. One that met `gone` or `refused` has not arrived, and never will."""


class Gateway(Protocol):
    """Sends frames to WebSockets by their connection ids. It never sends one twice."""

    def post(self, connection: str, frame: bytes) -> Posted:
        """May block."""

    async def post_all(self, connection: str, frames: Sequence[bytes]) -> list[Posted]: ...
