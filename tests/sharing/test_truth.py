"""What the badge and the pair page say of shares, codes and calls is so."""

import asyncio
import re
import time

import pytest
from playwright.async_api import expect

from pagewire.pairing import PairingFailed, redeem
from relay_lambda.local.relay import local_relay
from relay_lambda.settings import RelayTimeouts
from tests.apps.kinds import python_app

QUIET = {"log": lambda _: None, "timeouts": RelayTimeouts(grace=0)}


@pytest.fixture
def context(either_context):
    return either_context


async def test_before_sharing_the_panel_lists_the_tools_and_what_the_level_makes_of_each(tab):
    await tab.page.evaluate("register('book', book, { title: 'Book a trip', description: 'Reserves a seat.' })")
    await tab.open_panel()
    tools = tab.panel.get_by_role("group", name="What the agent can do here")
    await expect(tools).to_contain_text(re.compile("Book a tripasks you firstReserves a seat."))
    await expect(tools).to_contain_text("lookonly reads")
    await tab.panel.get_by_label("Access").select_option(label="Read only")
    await expect(tools).to_contain_text("Book a tripnot shared")
    await tab.page.evaluate("register('later', book)")
    await expect(tools).to_contain_text("later")


async def test_a_live_link_names_its_app_level_and_expiry_and_leaves_no_token_in_the_history(tab, context, site, relay):
    url = await tab.share("read", expiresIn=3650 * 24 * 3600)
    year, token = str(time.localtime(time.time() + 3650 * 24 * 3600).tm_year), url.split("/")[-2]
    await tab.open_panel()
    await expect(tab.panel).to_contain_text(year)
    phone = await context.new_page()
    await phone.goto(f"{relay}/pair#{token}")
    for _ in range(2):
        await expect(phone.get_by_role("heading", level=1)).to_have_text("Trips was shared with you")
        await expect(phone.get_by_role("definition")).to_contain_text([site.url[7:], "Read only", year])
        history = await (await context.new_cdp_session(phone)).send("Page.getNavigationHistory")
        assert not any(token in entry["url"] for entry in history["entries"])
        await phone.reload()

    await tab.press("Revoke")
    await expect(tab.badge).to_have_text("Share with AI")
    for link in (token, "a" * 44):
        await phone.goto("about:blank")
        await phone.goto(f"{relay}/pair#{link}")
        await expect(phone.get_by_role("heading")).to_have_text("This share has ended")


@pytest.mark.full
async def test_a_link_to_a_program_names_it_and_says_when_it_is_away(context):
    async with local_relay(**QUIET) as relay, python_app(relay.url) as app:
        share = await app.session.share(access="full", expires_in=None)
        phone = await context.new_page()
        await phone.goto(share.pair_url)
        await expect(phone.get_by_role("heading", level=1)).to_have_text("tools was shared with you")
        await expect(phone.get_by_role("definition")).to_have_text(["Full access", "Its owner ends it"])
        session = relay.store.session(app.session.session_id)
        relay.store.clear_connection(session.session, session.connection)
        await phone.reload()
        await expect(phone.get_by_text("not online now")).to_be_visible()


@pytest.mark.full
async def test_a_new_code_voids_the_last_and_its_url_outlasts_a_reload(tab, context, relay):
    url = await tab.share()
    old, new = [await tab.page.evaluate("session.shares[0].code()") for _ in range(2)]
    with pytest.raises(PairingFailed, match="wrong, used or expired"):
        await redeem(relay, old, print)
    phone = await context.new_page()
    await phone.goto(f"{relay}/pair")
    await phone.get_by_role("textbox").fill(new)
    await phone.keyboard.press("Enter")
    await tab.press("Confirm")
    await expect(phone.get_by_label("Set-up")).to_have_value(url)
    await phone.reload()
    await expect(phone.get_by_label("Set-up")).to_have_value(url)
    await phone.get_by_role("button", name="Type another code").click()
    await phone.reload()
    await expect(phone.get_by_role("heading")).to_have_text("Type the code")


@pytest.mark.full
async def test_a_code_goes_with_its_relay_and_one_that_works_comes_with_the_next(open_tab):
    async with local_relay(**QUIET) as relay:
        tab = await open_tab(relay=relay.url)
        url = await tab.share()
        await tab.code()
    await expect(tab.panel).to_contain_text("once the connection is back")
    await expect(tab.panel.locator(".code")).to_have_count(0)
    async with local_relay(relay.port, **QUIET):
        pairing = asyncio.create_task(redeem(relay.url, await tab.panel.locator(".code").inner_text(), print))
        await tab.press("Confirm")
        assert await pairing == url


@pytest.mark.full
async def test_sharing_offline_shows_no_url_and_its_error_goes_once_the_relay_is_back(context, open_tab):
    await context.clock.install()
    async with local_relay(**QUIET) as relay:
        tab = await open_tab(relay=relay.url)
    await tab.open_panel()
    await tab.press("Share")
    await context.clock.run_for(2000)
    await expect(tab.panel.get_by_role("button", name="Connecting…")).to_be_disabled()
    assert await tab.panel.get_by_role("button", name="URL").count() == 0
    await context.clock.fast_forward(21_000)
    await expect(tab.panel.get_by_role("button", name="Share", exact=True)).to_be_enabled()
    await expect(tab.panel.get_by_role("alert")).to_contain_text("Cannot reach the relay")
    async with local_relay(relay.port, **QUIET):
        await context.clock.fast_forward(6000)
        await expect(tab.panel.get_by_role("alert", include_hidden=True)).to_have_text("")


@pytest.mark.full
async def test_activity_tells_a_lapse_and_a_pause_from_a_refusal(context, open_tab, agent):
    await context.clock.install()
    tab = await open_tab()
    url = await tab.share()
    call = agent.call(url, "book")
    await expect(tab.question).to_be_visible()
    await context.clock.fast_forward(51_000)
    await call
    await tab.open_panel()
    await tab.press("Stop")
    await agent.call(url, "pay")
    await tab.panel.get_by_text("Activity").click()
    await expect(tab.panel.get_by_role("listitem")).to_contain_text(["paused, did not run", "not answered in time"])


@pytest.mark.full
async def test_a_long_question_on_a_phone_held_sideways_keeps_its_buttons(tab, agent):
    await tab.page.set_viewport_size({"width": 667, "height": 331})
    await tab.page.evaluate("register('book', book, { title: 'Book '.repeat(99), description: 'Why. '.repeat(999) })")
    call = agent.call(await tab.share(name="W" * 60), "book", {f"field{n}": "word " * 50 for n in range(30)})
    for name in ("Deny", "Always for this tool", "Allow once"):
        await expect(tab.question.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    await expect(tab.question.get_by_text("scroll to read it all")).to_be_in_viewport()
    await tab.press("Deny")
    await call
