"""`<form toolname>` tools. Each test runs on Pagewire's implementation and on Chromium's own."""

import json

from tests.mcp.talker import talker
from tests.support.host import eventually, text_of

FORM = """
<form toolname="book" tooldescription="Book a trip." toolautosubmit>
  <label>City <input name="city" required></label>
  <input name="nights" type="number" min="1" max="9" toolparamdescription="How long.">
  <input name="day" type="date">
  <input name="hotel" type="checkbox">
  <input name="meal" type="checkbox" value="lunch"><input name="meal" type="checkbox" value="dinner" checked>
  <input name="seat" type="radio" value="aisle" checked><input name="seat" type="radio" value="window">
  <select name="cabin"><option value="y">Economy</option><option value="c">Business</option></select>
  <textarea name="note">As typed.</textarea>
  <input name="csrf" type="hidden" value="kept">
  <button>Book</button>
</form>
<script>
  window.sent = 0;
  document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    sent++;
    event.respondWith(Promise.resolve({agent: event.agentInvoked, ...Object.fromEntries(new FormData(event.target))}));
  };
</script>
"""
BY_HAND = FORM.replace(" toolautosubmit", "")


async def test_a_form_is_listed_with_its_fields(either_page_with):
    page = await either_page_with(html=FORM)
    async with talker(page.url_for_hosts) as host:
        tool = (await host.tools())["book"]
    fields = tool["inputSchema"]["properties"]
    assert (tool["description"], tool["inputSchema"]["required"]) == ("Book a trip.", ["city"])
    assert list(fields) == ["city", "nights", "day", "hotel", "meal", "seat", "cabin", "note"]
    assert fields["city"] == {"type": "string", "description": "City"}
    assert (
        fields["nights"].items() >= {"type": "number", "minimum": 1, "maximum": 9, "description": "How long."}.items()
    )
    assert (fields["hotel"]["type"], fields["meal"]["items"]["enum"]) == ("boolean", ["lunch", "dinner"])
    assert all(title in fields["cabin"]["description"] for title in ("Economy", "Business"))


async def test_a_call_fills_and_submits_the_form_and_returns_the_pages_answer(either_page_with):
    page = await either_page_with(html=FORM)
    given = {"city": "北京", "day": "2027-03-01", "seat": "window", "cabin": "c"}
    async with talker(page.url_for_hosts) as host:
        answer = json.loads(await host.text("book", **given, nights=3, hotel=True, meal=["lunch"]))
    rest = {"agent": True, "nights": "3", "hotel": "on", "meal": "lunch", "note": "As typed.", "csrf": "kept"}
    assert answer == given | rest


async def test_a_form_that_fails_its_own_checks_is_not_submitted(either_page_with):
    page = await either_page_with(html=FORM)
    async with talker(page.url_for_hosts) as host:
        for arguments, field in [({"city": ""}, "city"), ({"city": "Oslo", "nights": 10}, "nights")]:
            result = await host.call("book", **arguments)
            assert result["isError"] and field in text_of(result)
        assert (await host.call("book", city="Oslo", csrf="forged"))["isError"]
    assert await page.evaluate("sent") == 0


async def test_without_toolautosubmit_the_call_waits_for_the_user(either_page_with):
    page = await either_page_with(html=BY_HAND)
    async with talker(page.url_for_hosts) as host:
        call = host.spawn(host.text("book", city="Oslo"))
        await page.wait_for_function("document.forms[0].city.value === 'Oslo'")
        assert await page.evaluate("sent") == 0
        await page.click("button")
        assert json.loads(await call)["city"] == "Oslo"


async def test_resetting_the_form_ends_the_waiting_call(either_page_with):
    page = await either_page_with(html=BY_HAND)
    async with talker(page.url_for_hosts) as host:
        call = host.spawn(host.call("book", city="Oslo"))
        await page.wait_for_function("document.forms[0].city.value === 'Oslo'")
        await page.evaluate("document.forms[0].reset()")
        assert (await call)["isError"]


async def test_the_tool_follows_the_form_as_it_comes_changes_and_goes(either_page_with):
    page = await either_page_with(html="<body></body>")
    async with talker(page.url_for_hosts) as host:

        async def fields_become(expected):
            async def check():
                return [list(tool["inputSchema"]["properties"]) for tool in (await host.tools()).values()] == expected

            await eventually(check)

        await page.evaluate("document.body.innerHTML = '<form toolname=a tooldescription=b><input name=x></form>'")
        await fields_become([["x"]])
        await page.evaluate("document.forms[0].insertAdjacentHTML('beforeend', '<input name=elements>')")
        await fields_become([["x", "elements"]])
        await page.evaluate("document.forms[0].remove()")
        await fields_become([])
