"""A relay that knows a chat's address, that chat, and apps to share."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import pagewire
from mobile_shell.chat.visitors.limits import Limits
from mobile_shell.chat.visitors.visits import Visits
from mobile_shell.web_chat.server import serving_chat
from pagewire.web_server import listen
from relay_lambda.local.relay import local_relay
from tests.chat.desk import Calendar


@dataclass
class Rig:
    relay: str
    url: str
    visits: Visits
    relay_log: list[str]

    @asynccontextmanager
    async def app(self, name="Calendar"):
        calendar = Calendar(name)

        async def confirm(question):
            return "once"

        async with pagewire.connect(calendar.server, self.relay, ask=confirm) as calendar.session:
            yield calendar


@asynccontextmanager
async def running_chat(endpoint, *, public=None, **limits):
    """`public` is an async function from the chat's port to its address behind a proxy."""
    log = []
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        url = await public(port) if public else f"http://127.0.0.1:{port}/"
        async with (
            local_relay(chat_url=url, log=log.extend) as relay,
            serving_chat(listener, relay.url, endpoint, Limits(**limits)) as visits,
        ):
            yield Rig(relay.url, url, visits, log)


def token_of(share):
    return share.url.split("/")[-2]
