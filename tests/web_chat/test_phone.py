"""What phones and their networks do to the chat's page."""

import asyncio
import io
import random
import re
import shutil
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import date

import pytest
import segno
from PIL import Image
from playwright.async_api import expect

from tests.chat.scripted_model import says
from tests.network.authorities import Authority, tls_front
from tests.support.browser import LOOPBACK_ONLY
from tests.support.flet_ui import PATIENCE
from tests.support.host import eventually
from tests.web_chat.phone import open_chat, press_chat_now
from tests.web_chat.rig import running_chat, token_of
from tests.web_chat.visitor import enter

pytestmark = pytest.mark.full


@asynccontextmanager
async def proxy(port, prefix=b""):
    """A reverse proxy that strips `prefix` from paths. `cut` drops its connections, as a locked phone does."""
    writers = []

    async def copy(reader, writer, edit):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(edit(data))
                await writer.drain()
        writer.close()

    def strip(data):
        """A path outside the prefix is led astray, as it would be by a real proxy."""
        if line := re.match(rb"(GET|POST) (/\S*)", data):
            path = line[2].removeprefix(prefix) if line[2].startswith(prefix + b"/") else b"/outside"
            return b"%b %b%b" % (line[1], path, data[line.end() :])
        return data

    async def serve(reader, writer):
        answers, upstream = await asyncio.open_connection("127.0.0.1", port)
        writers.extend((writer, upstream))
        await asyncio.gather(copy(reader, upstream, strip), copy(answers, writer, bytes))

    def cut():
        while writers:
            writers.pop().transport.abort()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1], cut
    finally:
        server.close()
        cut()


def photo_of(text):
    """Twelve noisy megapixels, far more than a socket's message may hold."""
    photo = Image.frombytes("L", (4000, 3000), random.Random(1).randbytes(12_000_000)).point(
        lambda grey: 96 + grey // 4
    )
    segno.make(text).save(code := io.BytesIO(), "png", scale=30)
    photo.paste(Image.open(code), (1200, 700))
    photo.save(out := io.BytesIO(), "jpeg", quality=95)
    assert out.tell() > 4_000_000
    return {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": out.getvalue()}


async def heading(phone, text):
    await expect(phone.page.get_by_role("heading")).to_have_text(text, timeout=PATIENCE)


async def test_on_plain_http_a_photo_adds_an_app_although_the_socket_dropped_meanwhile(context, model):
    async with AsyncExitStack() as stack:

        async def public(port):
            nonlocal cut
            outer, cut = await stack.enter_async_context(proxy(port))
            return f"http://chat.test:{outer}/"

        cut = None
        rig = await stack.enter_async_context(running_chat(model.endpoint, public=public))
        calendar, rooms, cars = [
            await stack.enter_async_context(rig.app(name)) for name in ("Calendar", "Rooms", "Cars")
        ]
        phone = await open_chat(context, (await calendar.session.share()).pair_url)
        assert not await phone.page.evaluate("isSecureContext")
        await phone.fill(re.compile(".*"), "Half a sentence")
        await phone.click("Scan a QR code")
        await phone.see("Take a photo of the code")
        async with phone.page.expect_file_chooser() as choosing:
            await phone.click("Choose a picture")
        await (await choosing.value).set_files({"name": "a.png", "mimeType": "image/png", "buffer": b"text"})
        await phone.see("This is not a PNG")

        async with phone.page.expect_file_chooser() as choosing:
            await phone.click("Choose a picture")
        async with phone.page.expect_websocket() as reconnecting:
            cut()
        await (await reconnecting.value).wait_for_event("framereceived")
        await (await choosing.value).set_files(photo_of((await rooms.session.share()).pair_url))
        await phone.see("Rooms: Online")

        await phone.click("Add an app")
        await phone.fill("Code or address", await (await cars.session.share()).code())
        await phone.click("Add")
        await phone.see("Cars: Online")
        model.will(says("Heard"))
        await phone.click("Send")
        await phone.see("Heard")
        assert model.requests[0]["messages"][-1]["content"] == "Half a sentence"
        assert not phone.errors


async def test_it_works_behind_a_tls_proxy_under_a_path_and_in_chinese(browser, model):
    async with AsyncExitStack() as stack:

        async def public(port):
            inner, _ = await stack.enter_async_context(proxy(port, b"/chat"))
            certificate = Authority("Test").server("chat.test")
            return f"https://chat.test:{await stack.enter_async_context(tls_front(certificate, inner))}/chat"

        rig = await stack.enter_async_context(running_chat(model.endpoint, public=public))
        share = await (await stack.enter_async_context(rig.app())).session.share()
        context = await stack.enter_async_context(await browser.new_context(ignore_https_errors=True, locale="zh-CN"))
        phone = await open_chat(context, share.pair_url)
        model.will(says("好的"))
        await phone.say("你好")
        await phone.see("好的")
        await phone.click("离开")
        await phone.click("离开并删除")
        await heading(phone, "你已离开")
        assert len(rig.visits) == 0 and not phone.errors
        assert [line for line in phone.requests if "/chat/static/" in line and "notosanssc " in line]
        assert not [
            line for line in phone.requests if "chat.test" in line.split()[0] and "/chat/" not in line.split()[0]
        ]


async def test_the_first_load_is_under_six_megabytes_and_a_second_tab_takes_over_without_loading_it(
    rig, share, playwright, tmp_path
):
    weight = "performance.getEntriesByType('resource').reduce((sum, each) => sum + each.transferSize, 0)"
    # A profile on disk, since one in memory caches no file this large.
    options = {"executable_path": shutil.which("chromium-headless-shell"), "args": LOOPBACK_ONLY}
    async with await playwright.chromium.launch_persistent_context(tmp_path, **options) as context:
        first = await open_chat(context, share.pair_url)
        await first.see("What shall I do")
        assert 1_000_000 < await first.page.evaluate(weight) < 6_000_000
        # It gets a copy of the first tab's storage, as a duplicated tab does.
        async with first.page.expect_popup() as opening:
            await first.page.evaluate("void open(location.href)")
        await heading(first, "This chat is open in another tab")
        assert await (await opening.value).evaluate(weight) < 20_000
        assert len(rig.visits) == 1


@pytest.mark.parametrize("rig", [{"visitors": 1}], indirect=True)
async def test_whoever_is_refused_is_told_why_before_flutter_loads(rig, share, context):
    key = await enter(rig.url, token_of(share))
    phone = await press_chat_now(context, share.pair_url)
    await heading(phone, "The chat is full")
    assert not [line for line in phone.requests if "main.dart" in line]
    rig.visits.find(key).end("left")
    await phone.button("Try again").click()
    await eventually(lambda: len(rig.visits))

    phone.page = await context.new_page()
    await phone.page.goto(rig.url)
    await heading(phone, "Scan a code to chat")


@pytest.mark.parametrize("rig", [{"recheck": 0.05, "closed": 0}], indirect=True)
async def test_closing_the_tab_ends_the_visit(rig, share, context):
    phone = await open_chat(context, share.pair_url)
    await phone.see("What shall I do")
    await phone.page.close(run_before_unload=True)
    await eventually(lambda: len(rig.visits) == 0)


async def test_a_tool_runs_by_hand_with_a_date_from_the_picker(rig, calendar, share, context):
    """The chat takes only some of the changes that Flet's client sends."""

    @calendar.server.tool()
    def book(day: date, note: str) -> str:
        return f"Booked {day:%d} for {note}"

    phone = await open_chat(context, share.pair_url)
    await phone.click("Calendar: Online")
    await phone.click("Run Book")
    await phone.fill(re.compile("^Note"), "lunch")
    for day in (14, 15):
        await phone.click("Pick Day")
        await phone.click(f"{day}, ", exact=False)
        await phone.click("OK")
        await phone.gone("Select date")
    await phone.click("Run")
    await phone.see("Booked 15 for lunch")


async def test_back_closes_a_sheet_and_keeps_the_chat(rig, share, context):
    phone = await open_chat(context, share.pair_url)
    for button, words in (("Add an app", "Type the six-character code"), ("Leave", "Leave this chat?")):
        await phone.click(button)
        await phone.see(words)
        await phone.page.evaluate("history.back()")
        await phone.gone(words)
    assert phone.page.url == rig.url and not phone.errors
    await phone.page.go_back()
    await phone.button("Chat now").wait_for()


async def test_a_phone_that_lost_its_network_says_so_until_it_is_back(context, model):
    async with AsyncExitStack() as stack:

        async def public(port):
            nonlocal cut
            outer, cut = await stack.enter_async_context(proxy(port))
            return f"http://127.0.0.1:{outer}/"

        cut = None
        rig = await stack.enter_async_context(running_chat(model.endpoint, public=public))
        phone = await open_chat(context, (await (await stack.enter_async_context(rig.app())).session.share()).pair_url)
        await phone.see("What shall I do")
        await context.set_offline(True)
        cut()
        await expect(banner := phone.page.get_by_text("Reconnecting…")).to_be_visible(timeout=PATIENCE)
        await context.set_offline(False)
        await expect(banner).to_have_count(0, timeout=PATIENCE)
        await phone.see("What shall I do")
