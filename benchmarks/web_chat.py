"""The memory of `pagewire chat` with fifty visitors at once, each with a share and a Flet session of their own.

They speak Flet's protocol with no browser. For each message the scripted model reads 20 events, and writes a paragraph.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

import httpx2

import pagewire
from benchmarks.processes import child, python, resident
from benchmarks.report import figure, heading, row
from mobile_shell.chat.visitors.limits import Limits
from tests.chat.desk import Calendar
from tests.chat.scripted_model import calls, named, scripted_model
from tests.support.host import eventually
from tests.support.processes import printed, relay_process
from tests.web_chat.rig import token_of
from tests.web_chat.visitor import enter, post, screen

MOST_MEMORY = 400e6
PATIENCE = 300
PARAGRAPH = "You have **twenty** meetings, and the afternoon of the last day is free. " * 6


class Reading(NamedTuple):
    visitors: int
    memory: int
    """Resident bytes."""
    refused: str = ""
    """What one more visitor was told."""


def answer(request: Any) -> Any:
    if request["messages"][-1]["role"] != "tool":
        return calls((named(request, "list_events"), {}))
    question = next(each["content"] for each in reversed(request["messages"]) if each["role"] == "user")
    return [{"delta": {"content": f"{PARAGRAPH}Answered {question}."}, "finish_reason": "stop"}]


async def load_page(http: httpx2.AsyncClient, url: str) -> None:
    """The server keeps each file that it has compressed. These are the large ones, for both kinds of browser."""
    root = re.findall(r"static/\w+/", (await http.get(url)).text)[0]
    engines = ("canvaskit/canvaskit.wasm", "canvaskit/chromium/canvaskit.wasm", "canvaskit/skwasm.wasm")
    for name in ("main.dart.js", "main.dart.wasm", *engines, "fonts/notosanssc"):
        (await http.get(url + root + name)).raise_for_status()


async def talk(shown: Any, messages: int) -> None:
    for number in range(messages):
        await shown.say(f"question {number}")
        await shown.see(f"Answered question {number}.", PATIENCE)


async def crowd(waves: int, messages: int) -> AsyncIterator[Reading]:
    """A reading with nobody there, and one for each wave once all its visitors have their answers."""
    calendar = Calendar()
    calendar.events = [{"title": f"Meeting {n}", "start": "2027-03-02", "end": "2027-03-02"} for n in range(20)]
    async with AsyncExitStack() as stack:
        relay = await stack.enter_async_context(relay_process(stderr=asyncio.subprocess.DEVNULL))
        model = await stack.enter_async_context(scripted_model())
        http = await stack.enter_async_context(httpx2.AsyncClient(trust_env=False, timeout=PATIENCE))
        session = await stack.enter_async_context(pagewire.connect(calendar.server, relay))
        options = ("--relay", relay, "--model-url", model.url, "--model", "scripted", "--port", 0)
        chat = await stack.enter_async_context(
            child(*python("pagewire_cli", "chat", *options, "--messages-per-hour", 10**6))
        )
        url = await printed(chat, "Chat")

        async def present() -> int:
            return int((await http.get(f"{url}health")).json()["visitors"])

        async def empty() -> bool:
            return not await present()

        await load_page(http, url)
        yield Reading(await present(), resident(chat.pid))
        for _ in range(waves):
            model.will(*[answer] * (2 * messages * Limits.visitors))
            shares = [await session.share() for _ in range(Limits.visitors)]
            async with AsyncExitStack() as wave:
                screens = [await wave.enter_async_context(screen(url, await enter(url, token_of(s)))) for s in shares]
                await asyncio.gather(*(talk(shown, messages) for shown in screens))
                one_more = (await post(url, "enter", token=token_of(shares[0]))).json()
                yield Reading(await present(), resident(chat.pid), one_more.get("why", ""))
                for share in shares:
                    await share.revoke()
                await eventually(empty, PATIENCE)


async def run() -> None:
    heading(f"`pagewire chat` (target: {MOST_MEMORY / 1e6:.0f} MB)", "who is there", "memory")
    wave = 0
    async for reading in crowd(waves=3, messages=10):
        who = f"{reading.visitors} visitors with ten messages each, wave {wave}" if wave else "nobody"
        row(who, figure(reading.memory / 1e6, "MB"))
        wave += 1
