"""A TCP proxy that is as slow as a bad mobile network, with a deep queue, and that can stall or die without a sign."""

import asyncio
import contextlib
import math
import time
from dataclasses import dataclass

from pagewire.web_server import listen

_PACKET = 4096


@dataclass
class Direction:
    carried: int = 0
    """Bytes."""
    free_at: float = 0


class SlowLink:
    """`delay` is seconds each way, and `rate` bytes a second each way, over all connections. It begins fast."""

    def __init__(self, port: int) -> None:
        self._port = port
        self.make_fast()
        self.up, self.down = Direction(), Direction()
        self._stalled_until = 0.0
        self._generation = 0
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> "SlowLink":
        listener = listen("127.0.0.1", 0)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._server = await asyncio.start_server(self._accept, sock=listener)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def make_fast(self) -> None:
        self.delay, self.rate = 0.0, math.inf

    def make_slow(self) -> None:
        self.delay, self.rate = 0.15, 200_000

    def stall(self, seconds: float) -> None:
        """Nothing arrives for this long, and nothing is lost. A later call replaces an earlier one."""
        self._stalled_until = time.monotonic() + seconds

    def die(self) -> None:
        """The connections that are open carry nothing any more, and neither end is told. New ones work."""
        self._generation += 1

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._join(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _join(self, from_app: asyncio.StreamReader, to_app: asyncio.StreamWriter) -> None:
        with contextlib.closing(to_app), contextlib.suppress(OSError):
            from_relay, to_relay = await asyncio.open_connection("127.0.0.1", self._port)
            with contextlib.closing(to_relay):
                await asyncio.gather(
                    self._carry(from_app, to_relay, self.up), self._carry(from_relay, to_app, self.down)
                )

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, way: Direction) -> None:
        queue, generation = asyncio.Queue[tuple[float, bytes]](), self._generation

        async def read() -> None:
            with contextlib.suppress(OSError):
                while data := await reader.read(_PACKET if self.rate < math.inf else 2**18):
                    queue.put_nowait((time.monotonic(), data))
            queue.put_nowait((time.monotonic(), b""))

        async def write() -> None:
            while True:
                sent, data = await queue.get()
                while (left := self._stalled_until - time.monotonic()) > 0:
                    await asyncio.sleep(min(left, 0.05))
                way.free_at = max(way.free_at, sent, self._stalled_until - self.delay) + len(data) / self.rate
                await asyncio.sleep(way.free_at + self.delay - time.monotonic())
                if generation != self._generation:
                    await asyncio.Event().wait()
                if not data or writer.is_closing():
                    return writer.close()
                way.carried += len(data)
                writer.write(data)

        await asyncio.gather(read(), write())
