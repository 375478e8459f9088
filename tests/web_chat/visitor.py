"""A visitor with no browser: it speaks to the chat's server as the page and Flet's client do."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx2
import msgpack
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from mobile_shell.web_chat.sockets import PROTOCOL
from tests.support.host import eventually

REGISTER, EVENT, UPDATE, INVOKE = 1, 3, 4, 5
PAGE = {"route": "/", "web": True, "width": 390, "height": 844, "platform": "android"}


async def post(url, path, **fields):
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as http:
        return await http.post(url + path, data=fields)


async def enter(url, token, **fields):
    """The key of a new visit."""
    response = await post(url, "enter", token=token, **fields)
    assert response.is_success, response.text
    return response.json()["key"]


def socket_to(url, *protocols, **options):
    address = f"ws{url.removeprefix('http')}ws"
    return connect(address, subprotocols=protocols or None, proxy=None, max_size=None, ping_interval=None, **options)


class Screen:
    """`received` is all that the server has sent on this socket."""

    def __init__(self, socket):
        self.socket, self.received, self.session, self._field = socket, b"", None, None
        self.controls = []
        """Each control's properties, as they first came."""
        self.answers_calls = True

    async def see(self, text, seconds=30):
        await eventually(lambda: text.encode() in self.received, seconds)

    async def say(self, text):
        field = await eventually(lambda: self._field)
        await self.send(UPDATE, id=field, props={"value": text})
        await self.send(EVENT, target=field, name="submit", data=text)

    async def control(self, kind, text=""):
        """The id of the last of this kind that mentions `text`."""
        found = await eventually(lambda: [each for each in self.controls if each["_c"] == kind and text in str(each)])
        return found[-1]["_i"]

    async def closed(self):
        await asyncio.wait_for(self.socket.wait_closed(), 30)
        return self.socket.close_reason

    async def send(self, action, **body):
        await self.socket.send(b"\0" + msgpack.packb([action, body]))

    async def read(self):
        def note(value):
            if "_c" in value:
                self.controls.append(value)
            if value.get("_c") == "TextField":
                self._field = value["_i"]
            return value

        with suppress(ConnectionClosed):
            async for frame in self.socket:
                self.received += frame
                action, body = msgpack.unpackb(frame[1:], object_hook=note, strict_map_key=False)
                if action == REGISTER:
                    self.session = body["session_id"]
                elif action == INVOKE and self.answers_calls:
                    call = {name: body[name] for name in ("control_id", "call_id")}
                    await self.send(INVOKE, **call, result=None, error=None)


@asynccontextmanager
async def screen(url, key, session=None, **options):
    """`session` is the id of the Flet session to ask for again."""
    async with socket_to(url, PROTOCOL, key, **options) as socket:
        shown = Screen(socket)
        reading = asyncio.create_task(shown.read())
        await shown.send(REGISTER, session_id=session, page_name="", page=PAGE)
        await eventually(lambda: shown.session)
        try:
            yield shown
        finally:
            reading.cancel()
