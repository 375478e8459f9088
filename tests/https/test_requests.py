"""`POST /link`, request by request, on one machine and on the Lambdas' code."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest

from pagewire.wire.batches import MAX_BATCH, BatchReader, Beat, Bye, Find, Open, Poll, Send, join
from pagewire.wire.frames import pack, unpack
from pagewire.wire.headers import Hello, Ping, Res
from pagewire.wire.tokens import digest, new_token, random_id, session_id
from relay_lambda.front.link.handles import read_handle
from relay_lambda.keys import Secret
from relay_lambda.local import local_relay
from relay_lambda.settings import RelayTimeouts
from tests.faults.cloud import Faults
from tests.faults.stack import faulty_relay
from tests.https.networks import KEY
from tests.support.host import eventually, plain_host

ORIGIN = "http://127.0.0.1:5173"


@pytest.fixture(scope="module", params=["one machine", pytest.param("lambdas", marks=pytest.mark.full)])
async def relay(request):
    if request.param == "lambdas":
        async with faulty_relay(Faults(hidden_disconnect=1), timeouts="grace=0") as stack:
            yield stack.url
    else:
        async with local_relay(keys=[KEY], log=lambda lines: None) as local:
            yield local.url


class App:
    """Speaks the transport by hand, on a new connection for each request, so that any front may get it."""

    def __init__(self, relay, origin=ORIGIN, key=KEY):
        self.relay, self.origin, self.secret, resume = relay, origin, random_id(), random_id()
        self.session = session_id(resume)
        self.token = new_token(self.session)
        self.row = {"resume": resume, "load": "load", "kind": "page", "key": key, "shares": {digest(self.token): 0}}

    @property
    def hello(self):
        return Hello(1, 1).pack(json.dumps(self.row).encode())

    def client(self, origin):
        return httpx2.AsyncClient(timeout=60, headers={"Origin": origin} if origin else {})

    async def post(self, request, *frames, origin=ORIGIN):
        async with self.client(origin) as http:
            body = request if isinstance(request, bytes) else join([request.pack(), *frames])
            return await http.post(f"{self.relay}/link", content=body)

    async def ask(self, request, *frames):
        response = await self.post(request, *frames)
        assert response.status_code == 200, response.text
        return [unpack(frame)[0] for frame in BatchReader().feed(response.content)]

    @asynccontextmanager
    async def held(self, confirmed=True):
        """The headers that the stream brings after `held`."""

        async def headers():
            reader = BatchReader()
            async for piece in response.aiter_bytes():
                for frame in reader.feed(piece):
                    yield unpack(frame)[0]

        body = join([Open(self.secret).pack(), self.hello])
        async with (
            self.client(self.origin) as http,
            http.stream("POST", f"{self.relay}/link", content=body) as response,
        ):
            self.handle = (await anext(stream := headers()))["handle"]
            if confirmed:
                await self.post(Send(self.handle), Beat().pack(), origin=self.origin)
            yield stream
            await self.post(Send(self.handle), Bye().pack(), origin=self.origin)


async def next_of(kind, stream):
    return await anext(header async for header in stream if header["t"] == kind)


@pytest.mark.parametrize(
    ("change", "answer"),
    [({"key": "guess"}, "error"), ({"key": None, "expect": True}, "error"), ({"shares": {}}, "welcome")],
)
async def test_nothing_is_held_without_the_key_or_without_a_share(relay, change, answer):
    app = App(relay)
    app.row |= change
    assert [header["t"] for header in await app.ask(Open(app.secret), app.hello)] == [answer, "rest"]
    assert await app.ask(Find(app.secret), app.hello) == []


async def test_a_page_of_another_origin_is_refused(relay):
    app = App(relay)
    assert (await app.post(Open(app.secret), app.hello, origin="https://elsewhere.test")).status_code == 403


async def test_a_handle_works_only_unchanged_and_from_its_own_origin(relay):
    async with (app := App(relay)).held() as stream, (other := App(relay)).held():
        swapped = f"{other.handle.split()[0]} {app.handle.partition(' ')[2]}"
        for handle, origin in ((app.handle, "http://127.0.0.1:9"), (app.handle, None), (swapped, ORIGIN), ("", ORIGIN)):
            for request in (Send(handle), Poll(handle, 1)):
                assert (await app.post(request, origin=origin)).status_code == 403
        await app.ask(Send(app.handle), Ping().pack())
        await next_of("pong", stream)


async def test_a_handle_serves_only_its_own_session(relay):
    def reply(text):
        result = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"from": text}})
        return Res(request["x"], request["to"], 0, end="ok").pack(result.encode())

    app, other = App(relay), App(relay)
    async with app.held() as stream, other.held() as others, plain_host(f"{relay}/{app.token}/mcp") as host:
        asking = asyncio.create_task(host.request("tools/list"))
        request = await next_of("req", stream)
        await other.ask(Send(other.handle), reply("other"), app.hello)
        assert (await next_of("error", others))["message"] == "a socket serves one session"
        await app.ask(Send(app.handle), reply("app"))
        assert (await asking)["result"] == {"from": "app"}


async def test_a_stream_brings_only_beats_until_the_app_answers_one(relay):
    """More could fill a proxy's buffer, and the app would take a stream that is held back for one that works."""
    async with (app := App(relay)).held(confirmed=False) as stream:
        assert [(await anext(stream))["t"] for _ in range(2)] == ["beat", "beat"]
        await app.ask(Send(app.handle), Beat().pack())
        await next_of("welcome", stream)


async def test_polls_get_what_waited_for_the_stream_and_only_the_opener_finds_the_handle(relay):
    async with (app := App(relay)).held(confirmed=False):
        assert await app.ask(Find(random_id()), app.hello) == []
        assert (await app.post(Find(app.secret), app.hello, origin="http://127.0.0.1:9")).content == b"\n"
        assert await app.ask(Find(app.secret), app.hello) == [{"t": "held", "handle": app.handle}]
        assert (await app.ask(Poll(app.handle, 1)))[0]["t"] == "welcome"
        await app.ask(Poll(app.handle, 2, now=True))
        waiting = asyncio.create_task(app.ask(Poll(app.handle, 3)))
        await app.ask(Send(app.handle), Ping().pack())
        assert {"t": "pong"} in await waiting
        assert await app.ask(Poll(app.handle, 2)) == []
    assert (await app.post(Poll(app.handle, 4))).status_code == 410
    assert (await app.post(Send(app.handle), Ping().pack())).status_code == 410


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "1 to 33 frames"),
        (Send("h").pack(), 400, "0x1E"),
        (join([Send("h").pack(), *[Ping().pack()] * (MAX_BATCH + 1)]), 400, "1 to 33 frames"),
        (join([Send("h").pack(), b"x" * 30_001]), 400, "30000 bytes"),
        (join([Send("h").pack(), b"\xff"]), 400, "UTF-8"),
        (join([b"[]\n"]), 400, "not an object"),
        (join([pack({"t": "send", "handle": 1})]), 400, '"handle" must be a string'),
        (join([Poll("h", 0).pack()]), 400, "n from 1"),
        (join([Open("short").pack(), Ping().pack()]), 400, "with an id"),
        (join([Open(random_id()).pack(), Hello(1, 1).pack(b'{"resume": 1}')]), 400, "not a hello"),
        (b"x" * (2**20 + 1), 413, "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_malformed_request_is_refused_with_its_cause(relay, body, status, words):
    response = await App(relay).post(body)
    assert response.status_code == status
    assert words in response.text


@pytest.mark.full
@pytest.mark.parametrize(("confirmed", "timeouts", "patience"), [(False, "", 10), (True, "away=9,keep_alive=1", 28)])
async def test_on_lambda_a_holder_notices_by_itself_that_its_app_is_gone(confirmed, timeouts, patience):
    async with faulty_relay(Faults(hidden_disconnect=1), fronts=1, sockets=1, timeouts=timeouts) as stack:
        app = App(stack.url)
        body, began = join([Open(app.secret).pack(), app.hello]), time.monotonic()
        async with app.client(None) as http, http.stream("POST", f"{stack.url}/link", content=body) as response:
            handle = unpack(BatchReader().feed(await anext(response.aiter_bytes()))[0])[0]["handle"]
            if confirmed:
                await app.post(Send(handle), Beat().pack(), origin=None)
        await eventually(lambda: not stack.cloud.sockets, 60)
        assert time.monotonic() - began > patience


@pytest.mark.full
async def test_a_hold_ends_when_its_last_share_expires_though_the_app_says_nothing_of_it():
    timeouts = RelayTimeouts(grace=0, keep_alive=0.3, brief=0.1)
    async with local_relay(keys=[KEY], timeouts=timeouts, log=lambda lines: None) as local:
        app = App(local.url)
        app.row["shares"] = {digest(app.token): time.time() + 2}
        async with app.held() as stream:
            assert [header["t"] async for header in stream][-2:] == ["beat", "rest"]


@pytest.mark.full
async def test_a_hello_that_was_overtaken_does_not_prolong_a_hold():
    timeouts = RelayTimeouts(grace=0, brief=0.1)
    async with local_relay(keys=[KEY], timeouts=timeouts, log=lambda lines: None) as local:
        app = App(local.url)
        app.row |= {"shares": {}, "expect": True}
        async with app.held() as stream, asyncio.timeout(20):
            later = Hello(1, 2).pack(json.dumps(app.row | {"expect": False}).encode())
            await app.ask(Send(app.handle), later, app.hello)
            await next_of("rest", stream)


@pytest.mark.full
async def test_of_many_holds_for_one_session_only_the_last_lasts():
    timeouts = RelayTimeouts(grace=0, keep_alive=0.3)
    async with local_relay(keys=[KEY], timeouts=timeouts, log=lambda lines: None) as local, AsyncExitStack() as stack:
        app = App(local.url)
        *earlier, last = [await stack.enter_async_context(app.held()) for _ in range(5)]
        async with asyncio.timeout(20):
            for stream in earlier:
                assert "rest" not in [header["t"] async for header in stream]
            await app.ask(Send(app.handle), Ping().pack())
            await next_of("pong", last)


@pytest.mark.full
async def test_a_front_that_was_idle_while_the_secret_was_replaced_makes_handles_that_others_take():
    async with faulty_relay(Faults(hidden_disconnect=1), fronts=1, sockets=1, timeouts="grace=0,probe=0.2") as stack:
        stack.cloud.secrets["signing"] = "the-secret-after-two-rotations"
        await asyncio.sleep(0.2)
        async with (app := App(stack.url)).held(confirmed=False):
            assert read_handle(Secret.fixed([stack.cloud.secrets["signing"]]), app.handle, ORIGIN)
