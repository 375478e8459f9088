"""How the socket handlers and the gateway treat apps."""

import asyncio
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from pagewire.wire.frames import BadFrame, pack, unpack
from relay_lambda import addresses
from relay_lambda.keys import Secret
from relay_lambda.local import gateway
from relay_lambda.origins import Origins
from tests.relay.puppet import Puppet, modern, said
from tests.support.host import eventually

HELLO = b'{"t":"hello","v":1,"rev":9}\n'
ROW = b'{"resume":"' + b"a" * 22 + b'","load":"a","kind":"page","shares":%b}'


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"", "header line"),
        (b"hello\n", "not JSON"),
        (b"[" * 1500 + b"\n", "not JSON"),
        (b"{}\n", "type"),
        (b'{"t":"req"}\n', "sends only"),
        (b'{"t":"res","x":"a.1"}\n', '"to"'),
        (b'{"t":"res","x":"a.1","to":"front a 99999999999 tag"}\n', "reply address"),
        (b'{"t":"res"}\n' + b"x" * 30_000, "30000 bytes"),
        (b'{"t":"hello","v":1,"rev":-1}\n{}', '"rev"'),
        (HELLO + b"[]", "not a JSON object"),
        (HELLO + (ROW % b"{}").replace(b"a" * 22, b"short"), '"resume"'),
        (HELLO + ROW % b'{"a":0}', '"shares"'),
        (HELLO + ROW % (b'{"' + b"a" * 22 + b'":NaN}'), '"shares"'),
        (HELLO + ROW % b"{}", "one session"),
        (b'{"t":"code","id":{},"resume":"a","share":"b"}\n', '"id"'),
    ],
    ids=lambda value: value[:30] if isinstance(value, bytes) else None,
)
async def test_a_malformed_frame_is_told_its_fault_and_the_socket_lives(puppet, frame, cause):
    await puppet.socket.send(frame, text=True)
    error, _ = await puppet.expect("error")
    assert (error["why"], cause in error["message"]) == ("frame", True)
    assert (await puppet.hello())["t"] == "welcome"


@pytest.mark.parametrize(
    ("message", "text", "code"),
    [
        (b"binary", False, 1003),
        ("x" * (32 * 1024 + 1), None, 1009),
        (["x" * 32_000] * 5, None, 1009),
        (b"\xff", True, 1007),
    ],
    ids=["binary", "frame", "message", "not UTF-8"],
)
async def test_the_gateway_closes_on_what_aws_closes_on(puppet, message, text, code):
    with pytest.raises(ConnectionClosed) as closed:
        await puppet.socket.send(message, text=text)
        await puppet.socket.recv()
    assert closed.value.rcvd.code == code


async def test_a_message_in_fragments_is_joined(puppet):
    await puppet.socket.send(['{"t":', '"who"}', "\n"])
    assert (await puppet.expect("you"))[0]["connection"]


async def test_another_version_is_refused(puppet):
    await puppet.send({"t": "hello", "v": 2, "rev": 5}, b"{}")
    assert (await puppet.expect("error"))[0]["why"] == "version"


async def test_a_late_hello_cannot_undo_a_newer_one(http, puppet):
    shares, puppet.rev = puppet.row["shares"], 10
    await puppet.hello(shares={})
    puppet.rev = 5
    assert await puppet.hello(shares=shares) == {"t": "stale", "rev": 11}
    assert (await http.post(puppet.url, **modern())).status_code == 404


async def test_a_load_that_is_taken_over_is_told_and_its_late_disconnect_clears_nothing(http, usual, puppet):
    old = puppet.socket
    await puppet.dial(load="second")
    assert unpack(await old.recv(decode=False))[0] == {"t": "replaced", "rev": 2}
    await old.close()
    await puppet.hello()

    sent = asyncio.create_task(http.post(puppet.url, **modern()))
    await puppet.answer(await puppet.request())
    assert said(await sent) == "done"


async def test_a_disconnect_deletes_nothing(usual, puppet):
    await puppet.socket.close()
    await eventually(lambda: usual.store.session(puppet.session).connection is None)
    assert usual.store.session(puppet.session).has(puppet.digest)


async def test_a_reply_address_is_useless_from_another_socket_or_for_another_exchange(http, usual, puppet, start):
    other = await start(Puppet(usual.url))
    sent = [asyncio.create_task(http.post(puppet.url, **modern())) for _ in range(2)]
    first, second = await puppet.request(), await puppet.request()

    await other.answer(first, "from another session")
    await other.hello()
    await puppet.answer(first | {"x": second["x"]}, "for another exchange")
    assert "reply address" in (await puppet.expect("error"))[0]["message"]

    await puppet.answer(first)
    await puppet.answer(second)
    assert [said(response) for response in await asyncio.gather(*sent)] == ["done", "done"]


def test_a_reply_address_expires(monkeypatch):
    signing = Secret.fixed(["secret"])
    address = addresses.write_address(signing, "front", "app", "a.1")
    assert addresses.read_address(signing, address, "a.1") == ("front", "app")
    later = time.time() + addresses.LIFETIME + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(BadFrame, match="expired"):
        addresses.read_address(signing, address, "a.1")


async def test_an_origin_off_the_list_is_refused_and_health_says_so(http, usual):
    with pytest.raises(InvalidStatus, match="403"):
        await Puppet(usual.url, origin="https://site.example").dial()
    health = await http.get(f"{usual.url}/health", headers={"origin": "https://site.example"})
    assert (health.json()["originAllowed"], health.headers["access-control-allow-origin"]) == (False, "*")


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("https://a.example", ["https://a.example"], ["http://a.example", "https://a.example:1", "https://aXexample"]),
        (" HTTPS://A.example:443/app/ ", ["https://a.example"], ["https://a.example.org"]),
        ("https://*.a.example", ["https://x.y.a.example"], ["https://a.example", "https://xa.example"]),
        ("http://intranet:*", ["http://intranet", "http://intranet:8080"], ["http://intranet.example"]),
        ("https://例子.example", ["https://xn--fsqu00a.example"], []),
        ("app://*", ["app://.", "app://main"], ["https://app", "null"]),
        ("file:", ["file://", "null"], ["https://file"]),
        ("loopback", ["http://[::1]:1", "https://a.localhost"], ["http://127.0.0.1.example", "null", ""]),
    ],
)
def test_origin_patterns_admit_what_they_name(pattern, allowed, refused):
    assert list(filter(Origins([pattern]).allow, allowed + refused)) == allowed


async def test_the_join_key_opens_a_session_and_nothing_else(http, own_relay, start):
    relay = await own_relay(keys=["new", "old"])
    for key, cause in ((None, "needs a join key"), ("wrong", "is wrong")):
        stranger = await start(Puppet(relay.url, key=key))
        assert (stranger.greeting["why"], cause in stranger.greeting["message"]) == ("key", True)
        assert (await http.post(stranger.url, **modern())).status_code == 404
    for key in ("new", "old\n"):
        assert (await start(Puppet(relay.url, key=key))).greeting["t"] == "welcome"
    assert (await http.post(f"{relay.url}/mcp", headers={"authorization": "Bearer new"})).status_code == 404


async def test_a_flood_of_control_frames_is_dropped_while_others_are_served(http, usual, url, puppet):
    before = usual.operations["store"]
    frame = pack({"t": "code", "id": "1", "resume": puppet.row["resume"], "share": "unknown"})
    for _ in range(5000):
        await puppet.socket.send(frame, text=True)
    assert said(await http.post(url, **modern())) == "seen"
    await puppet.send({"t": "who"})
    await puppet.expect("you")
    assert usual.operations["store"] - before < 2500


@pytest.mark.parametrize("limit", ["IDLE", "LIFETIME"])
async def test_the_gateway_cuts_idle_and_old_sockets(own_relay, start, monkeypatch, limit):
    puppet = await start(Puppet((await own_relay(timeouts={"body": 1})).url))
    monkeypatch.setattr(gateway, limit, 0)
    await puppet.socket.wait_closed()
    assert puppet.socket.close_code == 1001
