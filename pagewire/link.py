"""The app's socket to the relay. It reconnects for ever, and keeps the relay's row up to date."""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Callable
from typing import Literal

import httpx2
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from pagewire.timing import Timing
from pagewire.wire.frames import BadFrame, Header, count, pack, unpack
from pagewire.wire.jsonrpc import Message, dumps
from pagewire.wire.limits import VERSION
from pagewire.wire.tokens import random_id

logger = logging.getLogger("pagewire")

State = Literal["connecting", "connected", "reconnecting", "closed"]

_LONGEST_PAUSE = 5


class RelayError(ConnectionError):
    """The relay cannot be reached, or refuses this app."""


class Link:
    def __init__(
        self,
        relay: str,
        timing: Timing,
        row: Callable[[], Message],
        receive: Callable[[Header, bytes], None],
        changed: Callable[[], None],
    ) -> None:
        self._relay, self._timing, self._row, self._receive, self._changed = relay, timing, row, receive, changed
        self.state: State = "connecting"
        self.problem: str | None = None
        self._outgoing: asyncio.Queue[bytes] | None = None
        self._news = asyncio.Event()
        self._nudge = asyncio.Event()
        self._rev = self._written = 0
        self._heard = 0.0
        self._wanted = 1
        """The row is up to date once a revision at least this high is written."""
        self._answers: dict[str, Header | None] = {}

    def send(self, frame: bytes) -> None:
        """Frames sent while there is no socket are dropped: whoever waits for them asks again."""
        if self._outgoing:
            self._outgoing.put_nowait(frame)

    def announce(self) -> None:
        """Rewrite the row now, which also tells whether the socket is alive."""
        self._wanted = self._rev + 1
        self._nudge.set()

    async def written(self, timeout: float | None = None) -> None:
        """Wait until the row holds what was last announced."""
        wanted = self._wanted
        await self._until(lambda: self._written >= wanted, timeout or self._timing.patience)

    async def request(self, header: Header) -> Header:
        """Send a control frame until it is answered."""
        name = random_id()
        self._answers[name] = None
        give_up = time.monotonic() + self._timing.patience
        try:
            while not (answer := self._answers[name]):
                self.send(pack(header | {"id": name}))
                try:
                    await self._until(lambda: self._answers[name] is not None, self._timing.repeat)
                except RelayError:
                    if self.state == "closed" or time.monotonic() > give_up:
                        raise
        finally:
            del self._answers[name]
        if answer["t"] == "error":
            raise RelayError(str(answer.get("message")))
        return answer

    async def _until(self, ready: Callable[[], bool], timeout: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not ready() and self.state != "closed":
                    await self._news.wait()
        if not ready():
            raise RelayError(self.problem or f"The relay at {self._relay} did not answer.")

    def _report(self, state: State, problem: str | None = None) -> None:
        if (state, problem) != (self.state, self.problem):
            self.state, self.problem = state, problem
            self._changed()
        self._news.set()
        self._news = asyncio.Event()

    async def run(self) -> None:
        pause = 0.0
        try:
            while True:
                try:
                    await self._hold(await self._socket_url())
                    continue
                except (OSError, WebSocketException, httpx2.HTTPError) as trouble:
                    if isinstance(trouble, RelayError):
                        return self._report("closed", str(trouble))
                    pause = 0.05 if self.state == "connected" else min(pause * 1.6 + 0.05, _LONGEST_PAUSE)
                    problem = f"Cannot reach the relay at {self._relay}: {str(trouble) or 'it does not answer'}"
                    self._report("connecting" if self.state == "connecting" else "reconnecting", problem)
                await self._rest(pause * random.uniform(0.5, 1))
        finally:
            if self.state != "closed":
                self._report("closed", "The session is closed.")

    async def _rest(self, seconds: float) -> None:
        self._nudge.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._nudge.wait()

    async def _socket_url(self) -> str:
        async with httpx2.AsyncClient(timeout=self._timing.patience) as client:
            response = await client.get(f"{self._relay}/health")
        try:
            return str(response.json()["socket"])
        except (ValueError, LookupError, TypeError):
            raise OSError(f"/health answered {response.status_code}, and not as a Pagewire relay does") from None

    async def _hold(self, url: str) -> None:
        """Use one socket until it is old. Raises if it fails sooner."""
        async with connect(url, compression=None, ping_interval=None, close_timeout=1, max_queue=64) as socket:
            self._outgoing = outgoing = asyncio.Queue[bytes]()
            jobs = [asyncio.create_task(job) for job in (self._read(socket), _write(socket, outgoing), self._beat())]
            try:
                done, _ = await asyncio.wait(jobs, timeout=self._timing.renew, return_when=asyncio.FIRST_COMPLETED)
                for job in done:
                    job.result()
            finally:
                self._outgoing = None
                for job in jobs:
                    job.cancel()
                await asyncio.gather(*jobs, return_exceptions=True)
                # The last words of an app that is leaving end its hosts' calls at once.
                with contextlib.suppress(WebSocketException, TimeoutError):
                    async with asyncio.timeout(1):
                        while not outgoing.empty():
                            await socket.send(outgoing.get_nowait(), text=True)

    async def _beat(self) -> None:
        while True:
            self._wanted = self._rev + 1
            self._heard = time.monotonic()
            while self._written < self._wanted:
                if time.monotonic() > self._heard + self._timing.silence:
                    raise TimeoutError
                self._rev = max(self._rev + 1, int(time.time() * 1000))
                self.send(pack({"t": "hello", "v": VERSION, "rev": self._rev}, dumps(self._row())))
                await self._rest(self._timing.repeat)
            await self._rest(self._timing.heartbeat * (1 if self._row()["shares"] else 4))

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            frame = await socket.recv(decode=False)
            try:
                header, payload = unpack(frame)
                if header["t"] in ("req", "ack", "cancel"):
                    self._receive(header, payload)
                else:
                    self._control(header)
            except BadFrame as fault:
                logger.warning("The relay sent a malformed frame: %s", fault)

    def _control(self, header: Header) -> None:
        kind = header["t"]
        if kind == "welcome":
            self._heard = time.monotonic()
            was_behind = self._written < self._wanted
            self._written = max(self._written, count(header, "rev"))
            if was_behind and self._written >= self._wanted:
                self._nudge.set()
            self._report("connected")
        elif kind == "stale" and count(header, "rev") > self._rev:
            self._rev = header["rev"]
            self.announce()
        elif kind == "replaced" and count(header, "rev") > self._rev:
            raise RelayError("Another copy of this app took over the session.")
        elif kind == "error" and header.get("why") in ("key", "version"):
            raise RelayError(str(header.get("message")))
        elif str(header.get("id")) in self._answers:
            self._answers[header["id"]] = header
            self._report(self.state, self.problem)


async def _write(socket: ClientConnection, outgoing: asyncio.Queue[bytes]) -> None:
    while True:
        await socket.send(await outgoing.get(), text=True)
