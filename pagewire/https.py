"""The transport over plain HTTPS: a streamed response or polls down, and POSTs up. docs/protocol.md describes it."""

import asyncio
import contextlib
import itertools
import logging
import math
import time
from collections import deque
from collections.abc import Coroutine, Sequence
from typing import Any

import httpx2

from pagewire.health import read_health, unreachable
from pagewire.network import http_client, http_transport
from pagewire.network.problems import not_a_relay
from pagewire.timeouts import Timeouts
from pagewire.transport import Connection, Listener, TransportName
from pagewire.wire.batches import BatchReader, Beat, Bye, Find, Open, Poll, Rest, Send, join, next_batch
from pagewire.wire.frames import BadFrame, unpack
from pagewire.wire.headers import Header
from pagewire.wire.tokens import random_id

logger = logging.getLogger("pagewire")

_SMALL = 4096
"""No proxy refuses a request of this many bytes for its size."""
_CLOSING_TIME = 1
_STREAM_TIME = 0.25
"""How long a stream may lag behind the answer to `find`, and not count as held back."""
_SHORTEST_HOLD = 1
_TEXT = {"content-type": "text/plain;charset=UTF-8"}
_BEAT, _REST = Beat().pack(), Rest().pack()
_HELD, _HELLO = b'{"t":"held"', b'{"t":"hello"'
_FAILURES = (OSError, httpx2.HTTPError, BadFrame)


class HttpsTransport:
    def __init__(self, relay: str, authorities: str, timeouts: Timeouts) -> None:
        self.relay, self.authorities, self.timeouts = relay, authorities, timeouts
        self.name: TransportName = "https-stream"
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def timed_out(self) -> str:
        return unreachable(TimeoutError(), self.relay)

    def connect(self, listener: Listener) -> Connection:
        return _Connection(self, listener)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait_closed(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)


class _Connection:
    """A series of holds. While nothing is shared there is none, and each `hello` is a request of its own."""

    def __init__(self, transport: HttpsTransport, listener: Listener) -> None:
        self._transport, self._listener = transport, listener
        self._http = http_client(authorities=transport.authorities, timeout=None)
        self._posts = http_transport(transport.authorities)
        """A client would log a line for each call, at the level that MCP servers print."""
        self._headers = httpx2.Headers({**self._http.headers, **_TEXT})
        self._url, self._handle = httpx2.URL(), ""
        self._hello = b""
        self._outbox: deque[bytes] = deque()
        """A frame stays here until its POST is answered."""
        self._room = math.inf
        """The bytes that a POST may carry. A proxy may refuse a large one, with any status or by hanging up."""
        self._filled = asyncio.Event()
        self._closed = False
        self._task = transport.spawn(self._run())

    def send(self, frame: bytes) -> None:
        if frame.startswith(_HELLO):
            self._hello = frame
        self._outbox.append(frame)
        self._filled.set()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._task.cancel()
            self._transport.spawn(self._finish())

    async def _finish(self) -> None:
        await asyncio.wait([self._task])
        async with contextlib.aclosing(self._http), contextlib.aclosing(self._posts):
            await self._say_bye()

    async def _say_bye(self) -> None:
        handle, self._handle = self._handle, ""
        if handle:
            outbox, self._outbox = self._outbox, deque()
            outbox.append(Bye().pack())
            with contextlib.suppress(*_FAILURES):
                async with asyncio.timeout(_CLOSING_TIME):
                    while outbox:
                        await self._send_batch(handle, outbox)

    async def _run(self) -> None:
        relay = self._transport.relay
        try:
            self._url = httpx2.URL(f"{relay}/").join(await read_health(self._http, relay, "link"))
            self._listener.opened()
            while True:
                await self._wait_for_frames()
                await self._hold()
        except Exception as error:
            if not isinstance(error, _FAILURES):
                logger.exception("The connection to the relay failed")
            if not self._closed:
                self._listener.closed(unreachable(error, relay))

    async def _wait_for_frames(self) -> None:
        while not self._outbox:
            self._filled.clear()
            await self._filled.wait()

    async def _hold(self) -> None:
        """Returns if another hold may follow. Raises if the relay is out of reach."""
        # What else waits here is asked for again, or repeated, once the relay has the new connection.
        self._outbox.clear()
        self._room = math.inf
        secret, hello, began = random_id(), self._hello, time.monotonic()
        stream = asyncio.create_task(self._stream(secret, hello))
        tasks = [stream, asyncio.create_task(self._find_and_poll(secret, hello, stream))]
        tasks.append(asyncio.create_task(self._send_all()))
        try:
            rests = await _first_result(tasks)
        except _FAILURES:
            if not self._handle or time.monotonic() < began + _SHORTEST_HOLD:
                raise
            rests = False
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if rests:
            self._handle = ""
        else:
            await self._say_bye()
            self._listener.opened()

    async def _stream(self, secret: str, hello: bytes) -> bool:
        body = join([Open(secret).pack(), hello])
        async with self._http.stream("POST", self._url, content=body, headers=_TEXT) as response:
            if response.status_code == 200:
                reader = BatchReader()
                async for piece in response.aiter_bytes():
                    for frame in reader.feed(piece):
                        if frame.startswith(_HELD):
                            self._take_handle(frame, "https-stream")
                        elif frame == _BEAT:
                            self.send(_BEAT)
                        if self._deliver(frame):
                            return True
        raise not_a_relay(response)

    async def _find_and_poll(self, secret: str, hello: bytes, stream: asyncio.Task[bool]) -> bool:
        """Takes over from a stream that a proxy holds back."""
        held: list[bytes] = []
        for attempt in itertools.count(1):
            await asyncio.sleep(_STREAM_TIME * (1 if held else min(attempt, 4)))
            if self._handle:
                await asyncio.Future()
            if held:
                break
            held = await self._ask(Find(secret), [hello])
        stream.cancel()
        self._take_handle(held[0], "https-polling")
        for n in itertools.count(1):
            if any(map(self._deliver, await self._ask(Poll(self._handle, n)))):
                break
        return True

    def _take_handle(self, held: bytes, name: TransportName) -> None:
        self._handle, self._transport.name = str(unpack(held)[0].get("handle")), name
        self._filled.set()

    def _deliver(self, frame: bytes) -> bool:
        """True if it is the hold's last."""
        # The link ignores the transport's own frames, and takes any as a sign of life.
        if not self._closed:
            self._listener.received(frame)
        return frame == _REST

    async def _send_all(self) -> bool:
        """One POST at a time, so that frames keep their order."""
        while True:
            await self._filled.wait()
            self._filled.clear()
            while self._handle and self._outbox:
                async with asyncio.timeout(self._transport.timeouts.relay):
                    await self._send_batch(self._handle, self._outbox)

    async def _send_batch(self, handle: str, outbox: deque[bytes]) -> None:
        """Raises if the hold is of no more use."""
        frames = next_batch(outbox, self._room)
        try:
            _require_ok(await self._post(Send(handle), frames))
        except _FAILURES:
            size = sum(map(len, frames))
            if len(frames) > 1:
                self._room = size / 2
                return
            if size <= _SMALL:
                raise
            # It is left out, so that other calls go on. If the hold has ended, its stream or the next POST says so.
            logger.warning("A request of %d bytes did not reach the relay. A proxy must allow 32 kB.", size)
        for _ in frames:
            outbox.popleft()

    async def _ask(self, request: Header, frames: Sequence[bytes] = ()) -> list[bytes]:
        _require_ok(response := await self._post(request, frames))
        return BatchReader().feed(response.content)

    async def _post(self, request: Header, frames: Sequence[bytes]) -> httpx2.Response:
        post = httpx2.Request("POST", self._url, content=join([request.pack(), *frames]), headers=self._headers)
        async with contextlib.aclosing(await self._posts.handle_async_request(post)) as response:
            response.request = post
            await response.aread()
        return response


def _require_ok(response: httpx2.Response) -> None:
    if response.status_code != 200:
        raise not_a_relay(response)


async def _first_result(tasks: Sequence[asyncio.Task[bool]]) -> bool:
    """The outcome of the first to end, unless it was cancelled."""
    waiting = set(tasks)
    while True:
        done, waiting = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            if task in done and not task.cancelled():
                return task.result()
