"""`POST /link`: the four requests of a link over plain HTTPS."""

import asyncio
import contextlib
from collections.abc import Sequence

from pagewire.wire.batches import MAX_BATCH, BatchReader, Beat, Bye, Find, Open, Poll, Send, join
from pagewire.wire.failures import Failure
from pagewire.wire.frames import BadFrame, unpack
from pagewire.wire.headers import by_type, read
from pagewire.wire.limits import MIB
from relay_lambda.addresses import read_address
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError
from relay_lambda.front.link.connection import Dialer
from relay_lambda.front.link.handles import read_handle
from relay_lambda.front.link.holder import UP, HelloFrame, Holder, beat_interval, read_hello_frame, unavailable
from relay_lambda.front.link.polls import Fetch, fetch, link_ended
from relay_lambda.front.request import Request
from relay_lambda.front.response import TEXT, Response
from relay_lambda.store import StoreError

_REQUESTS = by_type(Open, Find, Send, Poll)
_OWN = {"beat": Beat().pack(), "bye": Bye().pack()}
_BYES = 5
_SECRET = range(16, 65)


class LinkHandler:
    """Serves apps whose network lets no WebSocket through. Only `open` keeps state, so any front takes any request."""

    def __init__(self, dispatcher: Dispatcher, dialer: Dialer) -> None:
        self._dispatcher, self._dialer = dispatcher, dialer

    async def serve(self, request: Request, response: Response) -> None:
        """Raises `HttpError`."""
        dispatcher, origin = self._dispatcher, request.header(b"origin")
        body = await request.body(dispatcher.timeouts.body, _admit)
        down: list[bytes] = []
        try:
            first, *frames = _read_frames(body)
            match read(_REQUESTS, unpack(first)[0]), frames:
                case Send(handle), _:
                    await self._send(read_handle(dispatcher.signing, handle, origin), frames)
                    # On one machine, the host that waits for this reply is then answered before the app is.
                    await asyncio.sleep(0)
                case Poll(handle, n, now), [] if n:
                    connection = read_handle(dispatcher.signing, handle, origin)
                    down = await fetch(
                        dispatcher, connection, Fetch(n=n, now=now), 2 * beat_interval(dispatcher.timeouts)
                    )
                case Open(secret), [hello] if len(secret) in _SECRET:
                    holder = Holder(dispatcher, response, secret, read_hello_frame(hello), origin, request.source)
                    return await holder.run(self._dialer)
                case Find(secret), [hello] if len(secret) in _SECRET:
                    down = await self._find(secret, read_hello_frame(hello), origin)
                case _:
                    raise BadFrame("it must be open or find with an id and a hello, send, or poll with an n from 1")
        except BadFrame as fault:
            dispatcher.log.count("BadFrames")
            raise HttpError(400, f"The request is malformed: {fault}.") from None
        except StoreError:
            # A handle's check may fetch the secret.
            dispatcher.log.count("StoreErrors")
            raise unavailable() from None
        return await response.whole(200, join(down) or b"\n", TEXT)

    async def _send(self, connection: str, frames: Sequence[bytes]) -> None:
        """A reply goes straight to the front that asked. The rest goes by the holder to the socket handler."""
        dispatcher = self._dispatcher
        posts: dict[str, list[bytes]] = {}
        for frame in frames:
            header = unpack(frame)[0]
            if header["t"] in ("res", "got", "no") and (
                front := self._front_of(connection, header.get("x"), header.get("to"))
            ):
                posts.setdefault(front, []).append(frame)
            else:
                posts.setdefault(connection, []).append(UP + _OWN.get(header["t"], frame))
        own = posts.pop(connection, [])
        for front, replies in posts.items():
            if {"refused", "unsure"}.intersection(await dispatcher.gateway.post_all(front, replies)):
                dispatcher.log.count("Throttles")
        if UP + _OWN["bye"] in own:
            await self._end(connection, own)
        elif own and "gone" in await dispatcher.gateway.post_all(connection, own):
            raise link_ended()

    def _front_of(self, connection: str, x: object, to: object) -> str | None:
        """None for a reply that must not pass. The socket handler says why."""
        with contextlib.suppress(BadFrame):
            if isinstance(x, str) and isinstance(to, str):
                route = read_address(self._dispatcher.signing, to, x)
                return route.front if route.app == connection else None
        return None

    async def _end(self, connection: str, frames: Sequence[bytes]) -> None:
        """The app cannot repeat its last word, and a holder that missed it would take calls that nobody runs."""
        for attempt in range(_BYES):
            if "gone" in await self._dispatcher.gateway.post_all(connection, frames):
                return
            frames = [UP + _OWN["bye"]]
            await asyncio.sleep(self._dispatcher.timeouts.probe / 50 * 2**attempt)

    async def _find(self, secret: str, hello: HelloFrame, origin: str | None) -> list[bytes]:
        """Nothing, and at once, unless that very `hello` has written the session's row."""
        dispatcher = self._dispatcher
        with contextlib.suppress(Failure, HttpError):
            row = await dispatcher.directory.run_blocking(dispatcher.directory.store.session, hello.session)
            if row and row.connection and (row.rev, row.origin) == (hello.rev, origin):
                return await fetch(
                    dispatcher, row.connection, Fetch(id=secret, origin=origin), dispatcher.timeouts.probe
                )
        return []


def _admit(size: int) -> None:
    if size > MIB:
        raise HttpError(413, "The request is over the limit of 1 MiB.")


def _read_frames(body: bytes) -> list[bytes]:
    try:
        body.decode()
    except UnicodeDecodeError:
        raise BadFrame("it is not UTF-8") from None
    frames = (reader := BatchReader()).feed(body)
    if reader.unfinished or not 0 < len(frames) <= 1 + MAX_BATCH:
        raise BadFrame(f"it must have 1 to {1 + MAX_BATCH} frames, each followed by the byte 0x1E")
    return frames
