"""The stock apps and their proxy do what other tests count on."""

import pytest

pytestmark = pytest.mark.full


async def test_two_people_sign_in_also_behind_the_strict_proxy(any_app, context):
    app, page = any_app, await context.new_page()
    before = app.snapshot()
    await app.sign_in(page, "ann")
    with app.lapsed():
        await page.goto(app.home)
        assert not await page.evaluate(app.signed_in_script)

    await page.goto("about:blank")
    await context.clear_cookies()
    with app.strict():
        answer = await page.goto(app.login_url)
        assert await answer.header_values("X-Frame-Options") == ["DENY"]
        assert "default-src 'self'" in await answer.header_values("Content-Security-Policy")
        await page.evaluate(app.sign_in_script("bob"))
        await page.wait_for_selector(app.login.signed_in, state="attached")
    await page.get_by_text("bob").first.wait_for(state="attached")
    assert app.changes(before) == {}
