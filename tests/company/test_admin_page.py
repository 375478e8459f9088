"""The `/admin` page in Chromium, with the real provider."""

from functools import partial

import pytest
from playwright.async_api import expect

from relay_lambda.admin import app
from tests.company.admin_support import has_ended, sharing
from tests.company.crowd import add_person, fill
from tests.support.host import eventually

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


@pytest.fixture
async def page(context):
    await context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    return await context.new_page()


async def sign_in(page, company, account="administrator"):
    await page.goto(f"{company.url}/admin/")
    await page.get_by_role("button", name="Sign in with your company account").click()
    await company.provider.sign_in(page, account)


async def test_names_stay_text_in_the_list_the_dialog_and_the_policy(page, company, provider):
    await provider.set_account("administrator", name=MARKUP, groups=list(company.settings.admin_groups))
    person = add_person(company.records, 1, f"{MARKUP}\u202eevil")
    await sign_in(page, company)
    await page.get_by_role("region", name="evil").get_by_role("button", name="Block").click()
    await expect(page.get_by_role("dialog")).to_contain_text(f"Block {MARKUP}\\u{{202e}}evil")
    await page.get_by_role("dialog").get_by_role("button", name="Block").click()
    await expect(page.get_by_role("region", name="evil")).to_contain_text(f"Blocked by {MARKUP}")
    await expect(page.locator("header")).to_contain_text(MARKUP)
    assert company.rules.block_of(person.id).active
    assert await page.evaluate("[window.ran, document.querySelectorAll('body :is(img, script)').length]") == [None, 0]
    assert page.url == f"{company.url}/admin"


@pytest.mark.full
async def test_an_administrator_searches_turns_pages_and_revokes(page, company):
    fill(company.records, 30)
    async with sharing(company.url, await company.credential("manager")) as url:
        await sign_in(page, company)
        await page.get_by_role("button", name="Next").click()
        await expect(page.get_by_text("26–32 of 32 people")).to_be_visible()
        await page.get_by_role("searchbox").fill(url)
        await expect(page.get_by_role("region")).to_have_count(1)
        await expect(page.get_by_role("region", name="Manager")).to_contain_text("Ask before changes")
        for answer in ("Cancel", "Revoke"):
            assert not company.rules.revoked()
            await page.get_by_role("button", name="Revoke").click()
            await page.get_by_role("dialog").get_by_role("button", name=answer).click()
        await expect(page.get_by_role("status")).to_have_text("The share is revoked.")
        await eventually(partial(has_ended, url))
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_role("button", name="Sign in with")).to_be_visible()
    assert company.events("signin")[-1]["outcome"] == "signed out"


@pytest.mark.full
async def test_the_policy_is_saved_shown_again_and_not_written_over_anothers(page, company):
    await sign_in(page, company)
    await page.get_by_role("link", name="Policy").click()
    await page.get_by_label("Highest access").select_option("ask")
    await page.get_by_label("Longest life").fill("8")
    await page.get_by_label("Never allowed").fill(" delete_*,\n\ndrop ")
    await page.get_by_label("Allow teaching").uncheck()
    await page.get_by_label("Only certain").check()
    await page.get_by_label("Allowed addresses").fill("models.example.com")
    await page.get_by_label("Name to show").fill(MARKUP)
    save, status = page.get_by_role("button", name="Save"), page.get_by_role("status")
    await save.click()
    await expect(status).to_contain_text("https://")
    await page.get_by_label("Allowed addresses").fill("https://models.example.com")
    await save.click()
    await expect(status).to_contain_text("Saved")
    policy = company.rules.policy()
    assert (policy.access, policy.life, policy.deny, policy.teaching) == ("ask", 28800, ["delete_*", "drop"], False)

    await page.reload()
    await expect(page.get_by_label("Name to show")).to_have_value(MARKUP)
    await save.click()
    await expect(status).to_contain_text("Saved")
    assert company.rules.policy().write() | {"rev": 0} == policy.write() | {"rev": 0}
    company.rules.set_policy(policy)
    await save.click()
    await expect(status).to_contain_text("Someone else")


@pytest.mark.full
async def test_a_non_administrator_sees_why_and_no_list(page, company):
    await sign_in(page, company, "employee")
    await expect(page.get_by_role("alert")).to_contain_text("in no group that may administer")
    assert await page.evaluate("sessionStorage.length") == 0


@pytest.mark.full
async def test_a_sign_in_that_fails_says_why(page, company, provider):
    await provider.set_down(True)
    await page.goto(f"{company.url}/admin")
    await page.get_by_role("button", name="Sign in with").click()
    await expect(page.get_by_role("alert")).to_contain_text("the provider answered 503")


@pytest.mark.full
async def test_an_open_page_closes_when_its_person_leaves_the_group(page, company, provider, monkeypatch):
    await sign_in(page, company)
    await expect(page.get_by_role("region")).to_have_count(1)
    await expect(page.get_by_role("button", name="Block")).to_have_count(0)
    await provider.set_account("administrator", groups=[])
    monkeypatch.setattr(app, "GROUPS_AGE", 0)
    await page.get_by_role("button", name="Refresh").click()
    await expect(page.get_by_role("alert")).to_contain_text("not in the administrators' group")
    await expect(page.get_by_text("administrator@example.com")).to_have_count(0)


@pytest.mark.full
async def test_an_allowed_site_can_neither_frame_the_page_nor_act_for_its_administrator(page, company, site):
    await sign_in(page, company)
    await expect(page.get_by_role("region")).to_have_count(1)
    await page.goto(site.add("/", f'<iframe src="{company.url}/admin"></iframe>'))
    assert page.frames[1].url.startswith("chrome-error:")
    forged = """url => fetch(url, { method: "POST", mode: "no-cors", credentials: "include",
        body: '{"access":"read"}' }).catch(() => {})"""
    await page.evaluate(forged, f"{company.url}/admin/api/policy")
    await eventually(lambda: company.events("admin")[-1].get("why") == "site")
    assert company.rules.policy().access == "full"


@pytest.mark.full
async def test_a_link_with_someone_elses_code_signs_nobody_in(page, company):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(f"{company.url}/admin?code=theirs&state=theirs")
    await expect(page.get_by_role("button", name="Sign in with")).to_be_visible()
    assert not [url for url in asked if "/signin" in url]
