"""The three ways to hand a share over: URL, QR code and six-character code."""

import asyncio
import io
import json
import re
from subprocess import PIPE
from urllib.parse import quote

import httpx2
import pytest
import zxingcpp
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from PIL import Image
from playwright.async_api import expect

from pagewire.addresses import mcp_url
from pagewire.pairing import PairingFailed, redeem
from tests.support.processes import command


async def look_through(server):
    async with Client(server) as client:
        return (await client.call_tool("look", {})).content[0].text


async def type_code(page, relay, code):
    await page.goto(f"{relay}/pair")
    await page.get_by_role("textbox").fill(code)
    await page.keyboard.press("Enter")


async def test_the_url_and_a_copied_set_up_both_reach_the_page(tab, context):
    await context.grant_permissions(["clipboard-read"])
    url = await tab.share_by_hand()
    assert await look_through(url) == "seen"

    await tab.panel.get_by_label("Host").select_option("Cursor")
    await tab.press("Copy")
    await expect(tab.panel.get_by_role("button", name="Copied")).to_be_focused()
    server = json.loads(await tab.page.evaluate("navigator.clipboard.readText()"))["mcpServers"]["pagewire"]
    async with httpx2.AsyncClient(headers=server["headers"]) as http:
        assert await look_through(streamable_http_client(server["url"], http_client=http)) == "seen"


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_a_qr_code_read_off_the_screen_opens_a_page_that_uses_nothing_up(tab, context, relay, agent, scheme):
    await tab.page.emulate_media(color_scheme=scheme)
    url = await tab.share_by_hand()
    await tab.press("QR code")
    await expect(tab.panel.get_by_role("img", name="QR code")).to_be_visible()
    address = zxingcpp.read_barcode(Image.open(io.BytesIO(await tab.page.screenshot()))).text
    token = url.split("/")[-2]
    assert address == f"{relay}/pair#{token}"

    preview = await agent.http.get(address)
    assert preview.status_code == 200
    phone = await context.new_page()
    sent = []
    phone.on("request", lambda request: sent.append(request.url.partition("#")[0] + str(request.headers)))
    await phone.goto(address)
    await phone.reload()
    link = await phone.get_by_role("link", name="Open in the Pagewire app").get_attribute("href")
    assert link == f"pagewire://chat?url={quote(url, safe='')}"
    assert mcp_url(link) == await phone.get_by_label("Set-up").input_value() == url
    assert sent
    assert not any(token in request for request in sent)
    assert await look_through(url) == "seen"


async def test_a_link_that_was_cut_short_says_so_and_one_with_additions_still_works(tab, context, relay):
    url = await tab.share()
    phone = await context.new_page()
    await phone.goto(f"{relay}/pair#{'a' * 43}")
    await expect(phone.get_by_role("alert")).to_contain_text("cut short")
    await phone.goto(f"{relay}/pair?from=chat#{url.split('/')[-2]}?from=chat")
    await expect(phone.get_by_label("Set-up")).to_have_value(url)


async def test_a_sloppily_typed_code_gives_the_url_once_and_only_after_the_user_confirms(tab, context, relay):
    url = await tab.share_by_hand()
    code = await tab.code()
    sloppy = "".join(chr(ord(c) + 0xFEE0) for c in code.replace("0", "O").replace("1", "L").lower())
    phone = await context.new_page()
    await type_code(phone, relay, f"\u3000{sloppy} ")

    check = await phone.get_by_role("status").inner_text()
    assert re.fullmatch(r"\d{4}", check)
    await expect(tab.question.locator(".code")).to_have_text(check)
    await expect(tab.question).to_contain_text(re.compile(r"Assistant.*127\.0\.0\.1"))
    await expect(tab.panel.get_by_text(code)).to_be_hidden()
    await expect(phone.get_by_label("Set-up")).to_be_hidden()

    await tab.press("Confirm")
    await expect(phone.get_by_label("Set-up")).to_have_value(url)
    assert await look_through(url) == "seen"
    await type_code(phone, relay, code)
    await expect(phone.get_by_role("alert")).to_contain_text("code")
    await expect(tab.question).to_be_hidden()


@pytest.mark.full
async def test_a_denied_code_gives_nothing_and_says_so_in_chinese(tab, browser, relay):
    await tab.share()
    async with await browser.new_context(locale="zh-CN") as profile:
        phone = await profile.new_page()
        await type_code(phone, relay, await tab.code())
        await tab.press("Deny")
        await expect(phone.get_by_role("alert")).to_contain_text("对方拒绝了")
        await phone.keyboard.press("Enter")
        await expect(phone.get_by_role("alert")).to_contain_text("已使用")


async def test_the_pair_page_says_when_the_relay_cannot_be_reached(context, relay):
    phone = await context.new_page()
    await phone.goto(f"{relay}/pair")
    await context.set_offline(True)
    await phone.get_by_role("textbox").fill("ABC123")
    await phone.keyboard.press("Enter")
    await expect(phone.get_by_role("alert")).to_contain_text("did not answer")
    await expect(phone.get_by_role("textbox")).to_have_value("ABC123")


async def test_the_pair_command_shows_the_same_check_number_and_prints_the_url(tab, relay):
    url = await tab.share()
    async with command("pair", await tab.code(), "--relay", relay, stderr=PIPE) as process:
        check = await tab.question.locator(".code").inner_text()
        await tab.press("Confirm")
        output = b"".join(await process.communicate()).decode()
    assert process.returncode == 0
    assert url in output
    assert check in output.replace(url, "")


async def test_two_who_race_for_one_code_give_one_question_and_one_winner(tab, relay):
    url = await tab.share()
    code = await tab.code()
    racers = [asyncio.create_task(redeem(relay, code, lambda _: None)) for _ in range(2)]
    (loser,), (winner,) = await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
    assert isinstance(loser.exception(), PairingFailed)
    await tab.press("Confirm")
    assert await winner == url
    await expect(tab.question).to_be_hidden()


async def test_a_code_dies_with_its_share(tab, relay):
    await tab.share()
    pairing = asyncio.create_task(redeem(relay, await tab.code(), lambda _: None))
    await expect(tab.question).to_be_visible()
    await tab.press("Revoke")
    with pytest.raises(PairingFailed):
        await pairing
    await expect(tab.question).to_be_hidden()
