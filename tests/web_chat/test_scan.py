"""From the badge's QR code to a record, in real browsers of a phone's size."""

import io
import re
from urllib.parse import urlsplit

import pytest
import zxingcpp
from PIL import Image
from playwright.async_api import expect

from pagewire_cli.demo.apps import sample_apps
from tests.chat.scripted_model import KEY, calls, named, says
from tests.conftest import new_profile
from tests.sharing.tab import Tab
from tests.support.engines import webkit
from tests.support.flet_ui import MARK_HEARD_FIELDS, PATIENCE, PHONE
from tests.support.host import eventually
from tests.web_chat.phone import open_chat

pytestmark = pytest.mark.full

SENTENCE = "I am in Shenzhen from 2 to 4 March."
NOTICE = {"start": "2027-03-02", "end": "2027-03-04", "message": "In Shenzhen"}
# As a provider might, it answers with a picture and a link on another host.
ANSWER = "Your notice is set. ![x](http://pictures.test/x.png) [More](http://links.test/)"


async def scan(tab, url):
    """Shares the app by hand, and reads the QR code off the screen."""
    await tab.page.goto(url)
    await tab.share_by_hand(access="Full access")
    await tab.press("QR code")
    await (code := tab.panel.get_by_role("img", name="QR code")).scroll_into_view_if_needed()
    await expect(code).to_be_visible()
    return zxingcpp.read_barcode(Image.open(io.BytesIO(await tab.page.screenshot()))).text


@pytest.fixture
async def desk(rig, context, model):
    """The demo's out-of-office app in its owner's tab, and the address in its badge's QR code."""
    model.will(lambda request: calls((named(request, "set_notice"), NOTICE)), says(ANSWER))
    async with sample_apps(relay=rig.relay) as apps:
        tab = Tab(await context.new_page())
        tab.address = await scan(tab, apps.away.url)
        tab.records = apps.away.records
        yield tab


async def test_chromium_scans_says_one_sentence_and_finds_the_record(rig, desk, browser, model, caplog):
    token = desk.address.partition("#")[2]
    async with new_profile(browser) as first, new_profile(browser) as second:
        phone = await open_chat(first, desk.address)
        await phone.see("30 messages left")
        await phone.see(re.compile("Online"))
        await phone.say(SENTENCE)
        await phone.click(re.compile("^Allow "))
        await phone.see("Your notice is set.")
        assert [record["message"] for record in desk.records] == ["In Shenzhen"]
        assert model.requests[0]["messages"][-1]["content"] == SENTENCE

        other = await open_chat(second, desk.address)
        await other.see("What shall I do for you?")
        await other.see("29 messages left")
        assert b"Shenzhen" in phone.received and b"Shenzhen" not in other.received

        await phone.reload()
        await phone.see("Your notice is set.")
        await phone.see("29 messages left")
        history = await (await first.new_cdp_session(phone.page)).send("Page.getNavigationHistory")
        assert {entry["url"] for entry in history["entries"]} - {"about:blank"} == {f"{rig.relay}/pair", rig.url}

        await desk.press("Revoke")
        for each in (phone, other):
            await expect(each.page.get_by_role("heading")).to_have_text("This share has ended", timeout=PATIENCE)
            assert await each.page.evaluate("sessionStorage.getItem('pagewire:chat:token:1')") is None
            assert KEY.encode() not in each.received and not each.errors
            assert not [line for line in each.requests if token in line]
            assert each.hosts == {urlsplit(rig.relay).netloc, urlsplit(rig.url).netloc}
    assert len(rig.visits) == 0
    assert token not in caplog.text + "".join(rig.relay_log)


async def test_webkit_scans_says_one_sentence_and_finds_the_record(rig, desk, tmp_path):
    def named_element(role, name):
        return (
            f"[...document.querySelectorAll('{role}')].findLast((each) => each.ariaDisabled !== 'true' && "
            f"/{name}/.test(each.ariaLabel || each.textContent))"
        )

    async with webkit(tmp_path) as phone:

        async def there(element):
            await eventually(lambda: phone.evaluate(f"!!{element}"), 90)
            return element

        await phone.command("/window/rect", **PHONE)
        await phone.goto(desk.address)
        await phone.click(await there(named_element("button", "^Chat now$")))
        # A script that runs as its page unloads never returns.
        await eventually(lambda: len(rig.visits))
        await phone.evaluate(f"{await there('document.querySelector(`flt-semantics-placeholder`)')}.click()")
        await phone.evaluate(f"(() => {{ {MARK_HEARD_FIELDS} }})()")
        await there(named_element("[role=button]", "Online"))
        assert await phone.evaluate("innerWidth") < 500
        await phone.click(field := await there("document.querySelector('textarea')"))
        await there(f"{field}.heard")
        await phone.evaluate("(async () => { for (let n = 4; n--; ) await new Promise(requestAnimationFrame) })()")
        keys = [{"type": kind, "value": letter} for letter in SENTENCE for kind in ("keyDown", "keyUp")]
        await phone.command("/actions", actions=[{"type": "key", "id": "keys", "actions": keys}])
        for name in ("^Send$", "^Allow "):
            await phone.evaluate(f"{await there(named_element('[role=button]', name))}.click()")
        await there("/Your notice is set/.test(document.querySelector('flt-semantics-host').innerHTML)")
        assert [record["message"] for record in desk.records] == ["In Shenzhen"]
        assert await phone.evaluate("location.href") == rig.url

        await desk.press("Revoke")
        await there(named_element("h1", "This share has ended"))
