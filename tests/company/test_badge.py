"""The badge on a company's relay: signing in and out, and the policy."""

import json
import time

import pytest
from playwright.async_api import expect

from pagewire.wire.policy import Policy
from pagewire.wire.tokens import digest, session_of
from relay_lambda.company.signins import read_signin, signin_key
from tests.company.relay import company_relay
from tests.sharing import conftest as sharing
from tests.sharing.tab import Tab
from tests.sharing.test_badge import MARKUP, accessibility_faults
from tests.support.host import eventually, text_of

full = pytest.mark.full
agent, open_tab = sharing.agent, sharing.open_tab

HOURS_8 = 8 * 3600
LIMITS = Policy(access="ask", life=HOURS_8, by="IT Security")
CREDENTIAL = (
    "Object.entries(localStorage).filter(([k]) => k.includes('credential')).map(([, v]) => JSON.parse(v).credential)"
)
TRIED = "(attempt) => attempt().then(() => 'made', (problem) => `${problem.name}: ${problem.message}`)"


@pytest.fixture
async def company(provider):
    """It admits plain-http pages too."""
    async with company_relay(provider, relay={"origins": ["http://*.test:*", "http://127.0.0.1:*"]}) as started:
        yield started


@pytest.fixture
def relay(company):
    return company.url


@pytest.fixture
async def tab(open_tab):
    return await open_tab()


async def open_sign_in(tab, label="Sign in"):
    await tab.open_panel()
    async with tab.page.context.expect_page() as opening:
        await tab.press(label)
    return await opening.value


async def sign_in(tab, provider, account="employee", label="Sign in"):
    # The provider would remember the last person.
    await tab.page.context.clear_cookies()
    await provider.sign_in(await open_sign_in(tab, label), account)
    await signed_in(tab, account)


async def signed_in(tab, account="employee"):
    await tab.open_panel()
    await expect(tab.panel).to_contain_text(f"Signed in as {account.title()}")


async def signed_out(tab):
    await tab.open_panel()
    await expect(tab.panel.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
    await expect(tab.panel.get_by_label("Name")).to_be_hidden()


async def choices(tab, label):
    return await tab.panel.get_by_label(label).locator("option").all_inner_texts()


async def test_under_ask_and_8_hours_no_screen_or_api_makes_a_full_or_longer_share(tab, company, provider, agent):
    company.rules.set_policy(LIMITS)
    await sign_in(tab, provider)
    await expect(tab.panel).to_contain_text("Set by IT Security: at most “Ask before changes”, at most 8 hours.")
    assert await choices(tab, "Access") == ["Read only", "Ask before changes"]
    assert await choices(tab, "Expires in") == ["1 hour", "8 hours"]

    url = await tab.share_by_hand(expiry="1 hour")
    await tab.press("Extend")
    await expect(tab.panel.get_by_role("button", name="Extend")).to_be_hidden()
    for attempt in ("share({access: 'full'})", "share({expiresIn: 28801})", "shares[0].extend(28801)"):
        outcome = await tab.page.evaluate(f"({TRIED})(() => session.{attempt})")
        assert outcome.startswith("RangeError: IT Security allows")
    ((access, expires),) = await tab.page.evaluate(
        "session.shares.map((share) => [share.access, share.expires / 1000])"
    )
    assert (access, HOURS_8 - 120 < expires - time.time() <= HOURS_8) == ("ask", True)

    call = agent.call(url, "book")
    await tab.press("Allow once")
    assert text_of(await call) == "booked"
    assert (await eventually(lambda: company.events("call")))[-1]["approved"] == "once"
    assert await tab.page.evaluate("violations") == []


@full
async def test_a_share_from_before_the_policy_comes_back_within_it(tab, company, provider):
    await sign_in(tab, provider)
    url = await tab.share_by_hand(access="Full access", expiry="7 days")
    address = tab.page.url
    await tab.page.goto("about:blank")
    company.rules.set_policy(LIMITS)
    await tab.page.goto(address)
    await tab.until("window.session?.state === 'connected'")
    kept = await tab.page.evaluate("session.shares.map((s) => [s.url, s.access, s.expires <= Date.now() + 28800000])")
    assert kept == [[url, "ask", True]]


@full
async def test_a_lazy_plain_http_page_signs_in_and_loads_the_chunk_only_then(context, site, company, provider, agent):
    site.add("/", f'<!doctype html><script src="{company.url}/pagewire.js" data-connect></script>')
    tab, asked = Tab(await context.new_page()), []
    tab.page.on("request", lambda request: asked.append(request.url.removeprefix(company.url)))
    await tab.page.goto(f"http://intranet.test:{site.server_port}/")
    await expect(tab.badge).to_have_text("Share with AI")
    assert (await tab.page.evaluate("isSecureContext"), asked[1:]) == (False, ["/pagewire.js"])
    popup = await open_sign_in(tab)
    await provider.sign_in(popup, "employee")
    await signed_in(tab)
    await eventually(popup.is_closed)
    await tab.page.reload()
    await signed_in(tab)
    assert await agent.status(await tab.share_by_hand()) == 200
    assert await tab.page.evaluate("document.cookie") == ""


@full
async def test_a_blocked_pop_up_leaves_a_link(tab, provider):
    await tab.page.evaluate("window.open = () => null; 0")
    await tab.open_panel()
    await tab.press("Sign in")
    await expect(tab.panel).to_contain_text("The browser blocked the sign-in window.")
    async with tab.page.context.expect_page() as opening:
        await tab.panel.get_by_role("link").click()
    await provider.sign_in(await opening.value, "employee")
    await signed_in(tab)


@full
async def test_a_provider_that_cuts_the_opener_off_leaves_a_code_to_paste(tab, provider):
    await provider.set_headers({"Cross-Origin-Opener-Policy": "same-origin"})
    popup = await open_sign_in(tab)
    await provider.sign_in(popup, "employee")
    code = await popup.get_by_label("Sign-in code").input_value()
    assert await popup.evaluate("opener") is None
    field = tab.panel.get_by_label("paste it here")
    await field.fill("mistyped")
    await tab.press("Continue")
    await expect(tab.panel).to_contain_text("That code does not work.")
    assert await accessibility_faults(tab.page) == []
    await field.fill(f" {code} ")
    await field.press("Enter")
    await signed_in(tab)


@full
async def test_the_tabs_of_an_origin_sign_in_and_out_together(open_tab, company, provider, agent):
    first, second = await open_tab(), await open_tab()
    await sign_in(first, provider)
    await signed_in(second)
    url = await second.share()
    (credential,) = await first.page.evaluate(CREDENTIAL)
    await first.press("Sign out")
    await signed_out(second)
    assert await second.page.evaluate("session.shares") == []
    await eventually(lambda: is_gone(agent, url))
    await eventually(lambda: has_ended(company, credential))
    await sign_in(second, provider, "manager")
    await signed_in(first, "manager")
    assert await agent.status(await first.share()) == 200


async def is_gone(agent, url):
    return await agent.status(url) == 404


def has_ended(company, credential):
    kept = read_signin(company.records, signin_key(company.settings, credential))
    return not kept or kept.ended


@full
async def test_the_page_s_next_user_does_not_inherit_the_sign_in(open_tab, company, provider):
    tab = await open_tab(attributes='data-user="ann"')
    await sign_in(tab, provider)
    (credential,) = await tab.page.evaluate(CREDENTIAL)
    await tab.page.evaluate("session.setUser(null)")
    await signed_out(tab)
    await tab.page.evaluate("session.setUser('ann')")
    await signed_in(tab)
    outcome = await tab.page.evaluate(f"({TRIED})(() => (session.setUser('bob'), session.share()))")
    assert outcome == "Error: This relay needs you to sign in with your company account."
    await signed_out(tab)
    assert await tab.page.evaluate(CREDENTIAL) == []
    await eventually(lambda: has_ended(company, credential))


@full
async def test_a_tab_that_still_shows_the_last_user_does_not_end_the_next_one_s_sign_in(open_tab, site, provider):
    tools = {"who": {"description": "Reads.", "steps": [{"get": "/who"}]}}
    user = {"step": {"get": "/who"}, "read": {"select": "b"}}
    site.add("/adapter.json", json.dumps({"version": 1, "name": "Trips", "user": user, "tools": tools}))

    async def tab_of(name):
        site.add("/who", f"<!doctype html><b>{name}</b>")
        # Tabs tell each other who is signed in only within one folder.
        move = f"history.replaceState(null, '', '/{name}/')"
        return await open_tab(attributes='data-page-tools data-adapter="/adapter.json"', server=move)

    stale = await tab_of("ann")
    await sign_in(stale, provider)
    fresh = await tab_of("bob")
    await signed_out(stale)
    await sign_in(fresh, provider, "manager")
    assert await stale.page.evaluate(f"({TRIED})(() => session.share())") != "made"
    assert len(await fresh.page.evaluate(CREDENTIAL)) == 1


@full
async def test_a_lapsed_sign_in_keeps_the_shares_for_their_person_through_a_reload(tab, company, provider, agent):
    await sign_in(tab, provider)
    url = await tab.share()
    await tab.page.evaluate("""() => {
        const key = Object.keys(localStorage).find((key) => key.includes("credential"));
        localStorage[key] = localStorage[key].replace(/"credential":"./, (start) => `${start}x`);
    }""")
    for _ in range(2):
        await tab.page.reload()
        await expect(tab.badge).to_have_text("Sign in again")
    await sign_in(tab, provider, label="Sign in again")
    assert text_of(await agent.call(url, "look")) == "seen"


@full
async def test_the_badge_says_while_shares_are_held(tab, company, provider):
    await sign_in(tab, provider)
    await tab.share()
    (credential,) = await tab.page.evaluate(CREDENTIAL)
    for down, seconds, label in (True, 3601, "On hold"), (False, 31, "Shared"):
        await provider.set_down(down)
        company.age(credential, seconds)
        await tab.page.reload()
        await expect(tab.badge).to_have_text(label)
        await signed_in(tab)
        await expect(tab.panel.get_by_text("sign-in service is out of reach")).to_have_count(int(down))


@full
async def test_the_badge_tells_of_a_revocation_and_of_a_block(tab, company, provider):
    await provider.set_account("employee", name=MARKUP)
    company.rules.set_policy(Policy(access="ask", by=MARKUP))
    await provider.sign_in(await open_sign_in(tab), "employee")
    await expect(tab.panel).to_contain_text(f"Signed in as {MARKUP}")
    await expect(tab.panel).to_contain_text(f"Set by {MARKUP}")
    token = (await tab.share(name="Planner")).split("/")[-2]
    company.rules.revoke(session_of(token), digest(token), "administrator")
    await tab.page.evaluate("dispatchEvent(new Event('online'))")
    await expect(tab.badge).to_have_text("A share was ended")
    await expect(tab.panel).to_contain_text("An administrator revoked “Planner”.")
    assert await accessibility_faults(tab.page) == []

    await tab.share(name="Other")
    await expect(tab.badge).to_have_text("Shared")
    await tab.press("OK")
    company.rules.block(company.person_id("employee"), "administrator")
    await tab.page.evaluate("dispatchEvent(new Event('online'))")
    await expect(tab.panel).to_contain_text("An administrator has blocked you from sharing.")
    assert await tab.page.evaluate("[session.shares, session.refusal]") == [[], "blocked"]


@full
async def test_the_badge_hides_denied_tools_and_takes_always_from_an_open_question(open_tab, company, provider, agent):
    tab = await open_tab(attributes="data-page-tools")
    await sign_in(tab, provider)
    await expect(tab.panel.locator(".tool b")).to_have_count(6)
    url = await tab.share()
    call = agent.call(url, "book")
    always = tab.question.get_by_role("button", name="Always for this tool")
    await expect(always).to_be_visible()
    company.rules.set_policy(Policy(deny=["pay"], ask=["book", "look"], page_tools=False))
    # No other call tells the page of it.
    await expect(always).to_be_hidden(timeout=20_000)
    await expect(tab.question).to_be_visible()
    assert await is_refused(agent, url, "read_page")
    await tab.press("Allow once")
    assert text_of(await call) == "booked"
    listed = await tab.page.evaluate("session.tools().then((all) => all.map((tool) => [tool.name, !!tool.alwaysAsks]))")
    assert sorted(listed) == [["book", True], ["look", True], ["wait", False]]
    assert (await is_refused(agent, url, "pay"), await tab.ran()) == (True, [{}])


async def is_refused(agent, url, tool):
    return "does not allow this tool" in text_of(await agent.call(url, tool))
