"""How a poll, which may land on any front, gets frames from the holder. They travel as the chunks of a reply."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from pagewire.wire.headers import Header, Res
from relay_lambda.front.dispatcher import Dispatcher
from relay_lambda.front.errors import HttpError
from relay_lambda.front.mailbox import Mailbox


@dataclass(slots=True)
class Fetch(Header):
    """From a front to a holder: answer the app's poll `n`, or its `find` for `id`, on the connection `front`."""

    x: str = ""
    front: str = ""
    n: int = 0
    now: bool = False
    id: str = ""
    origin: str | None = None


def link_ended() -> HttpError:
    return HttpError(410, "The link has ended. Open it again.")


async def fetch(dispatcher: Dispatcher, connection: str, request: Fetch, limit: float) -> list[bytes]:
    """The frames that the holder sends within `limit` seconds. Raises `HttpError` if it is gone."""
    request.x = secrets.token_urlsafe(12)
    mailbox = dispatcher.mailboxes[request.x] = Mailbox(dispatcher.timers)
    frames: dict[int, bytes] = {}
    count, give_up, ask_at = None, time.monotonic() + limit, 0.0
    try:
        while len(frames) != count and (now := time.monotonic()) < give_up and not dispatcher.closing:
            if now >= ask_at:
                # The rest of the answer is lost. Whoever waits for those frames asks again.
                if frames:
                    break
                await _ask(dispatcher, connection, request)
                ask_at = time.monotonic() + dispatcher.timeouts.probe
            await mailbox.wait(min(ask_at, give_up))
            while mailbox.frames:
                header, frame = mailbox.frames.popleft()
                if isinstance(header, Res):
                    frames.setdefault(header.i, frame)
                    count = header.i + 1 if header.end else count
                    ask_at = time.monotonic() + dispatcher.timeouts.probe / 4
                else:
                    ask_at = 0
    finally:
        del dispatcher.mailboxes[request.x]
    return [frame for _, frame in sorted(frames.items()) if frame]


async def _ask(dispatcher: Dispatcher, connection: str, request: Fetch) -> None:
    if front := await dispatcher.replies.connection():
        request.front = front
        if await dispatcher.gateway.post_all(connection, [request.pack()]) == ["gone"]:
            raise link_ended()


async def answer(dispatcher: Dispatcher, request: Fetch, frames: Sequence[bytes] = ()) -> bool:
    """False if nothing can have arrived."""
    frames = frames or [b""]
    chunks = [Res(request.x, "", i, end="ok" if i + 1 == len(frames) else None).pack(f) for i, f in enumerate(frames)]
    return not {"gone", "refused"}.issuperset(await dispatcher.gateway.post_all(request.front, chunks))
