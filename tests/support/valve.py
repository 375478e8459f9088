"""A way to a server on loopback that a test can shut, so that requests hang as they do on a frozen one."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


class Valve:
    def __init__(self, port, headers, edit):
        self.url, self._port, self._headers, self._edit = "", port, headers, edit
        self.asked = asyncio.Event()
        """A request has come since it was shut."""
        self._flowing = asyncio.Event()
        self.tasks = set()
        self.open()

    def open(self):
        self._flowing.set()

    def shut(self):
        self._flowing.clear()
        self.asked.clear()

    async def _pump(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                self.asked.set()
                await self._flowing.wait()
                if data.startswith(b"HTTP/"):
                    data = self._edit(data.replace(b"\r\n", b"\r\n" + self._headers, 1))
                writer.write(data)
        writer.close()

    async def serve(self, reader, writer):
        self.tasks.add(asyncio.current_task())
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))
        writer.close()
        far_writer.close()


@asynccontextmanager
async def valve(url, headers=b"", edit=bytes):
    """`headers` are added to each response, and `edit` may change its first piece."""
    made = Valve(urlsplit(url).port, headers, edit)
    server = await asyncio.start_server(made.serve, "127.0.0.1", 0)
    made.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield made
    finally:
        server.close()
        for task in made.tasks:
            task.cancel()
