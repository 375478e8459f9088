"""The badge and a tab's shares in Firefox and WebKit."""

import pytest

from tests.apps.kinds import page_with_tools
from tests.support.engines import firefox, webkit
from tests.support.host import eventually, text_of

BADGE = "document.querySelector('pagewire-badge')?.shadowRoot"


@pytest.mark.full
@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_a_share_is_made_approved_above_a_modal_kept_and_held(engine, relay, site, agent, tmp_path):
    async with engine(tmp_path) as browser:

        async def press(selector):
            element = f"{BADGE}?.querySelector('{selector}:enabled')"
            await eventually(lambda: browser.evaluate(f"!!{element}"))
            await browser.evaluate(f"({element}.scrollIntoView(), 0)")
            await browser.click(element)

        await browser.goto(page_with_tools(site, relay))
        await press(".badge")
        await eventually(lambda: browser.evaluate(f"!!{BADGE}.querySelector('.tool')"))
        await press("form > button")
        url = await eventually(lambda: browser.evaluate(f"{BADGE}.querySelector('textarea')?.value ?? null"))
        await press(".shut")

        await browser.evaluate("(document.body.appendChild(document.createElement('dialog')).showModal(), 0)")
        call = agent.call(url, "write", {"note": "서울 👨‍👩‍👧\u202e"})
        shown = await eventually(lambda: browser.evaluate(f"{BADGE}.querySelector('dd')?.textContent ?? null"))
        assert shown == "서울 👨‍👩‍👧\\u{202e}"
        await press(".answers .main")
        assert text_of(await call).startswith("wrote")
        assert await browser.evaluate("document.querySelector('dialog').open")

        await browser.goto(page_with_tools(site, relay, "/second"))
        assert text_of(await agent.call(url, "look")) == "seen"
        await browser.evaluate("(setTimeout(() => location.reload()), window.old = true)")
        await eventually(lambda: browser.evaluate("!window.old && !!window.log"))
        assert text_of(await agent.call(url, "look")) == "seen"

        await browser.evaluate("(document.cookie = 'session=bob')")
        assert "confirm" in text_of(await agent.call(url, "look"))
        await press(".badge")
        await press(".held button")
        assert text_of(await agent.call(url, "look")) == "seen"
