"""What a real page tells the shell: its title, its icon, a form's hidden values, and each change of login."""

import asyncio
import io

import pytest
from PIL import Image

from tests.shell.rig import agent, open_app, page, question, reaches, refusal, value
from tests.support.host import eventually

pytestmark = pytest.mark.full

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="9" height="9" fill="#00f"/></svg>'
FORM = """<form toolname="pay" tooltitle="Pay an invoice" tooldescription="Pays it." toolautosubmit method="post">
<input name="amount"><input type="hidden" name="account" value="DE-77"><button>Pay</button></form>"""


async def test_an_app_takes_its_pages_title_and_icon(web, site, other_site):
    link = f'<link rel="icon" href="{site.add("/icon.svg", SVG)}">'
    plain = await open_app(web, page(other_site, web), "Plain")
    tab = await open_app(web, page(site, web, body=link), "")
    icon = Image.open(io.BytesIO(await eventually(lambda: web.catalogue.icon(tab.app))))
    assert (tab.app.name, icon.size, icon.getpixel((32, 32))) == ("Sample", (64, 64), (0, 0, 255, 255))
    assert (plain.app.name, web.catalogue.icon(plain.app)) == ("Plain", None)


async def test_an_approval_has_a_forms_hidden_values_which_the_host_never_gets(web, site):
    await open_app(web, page(site, web, body=FORM, user="employee", tools=False))
    async with agent(web, access="ask") as host:
        paying = asyncio.create_task(refusal(host, "sample__pay", amount="5"))
        asked = await question(web)
        assert (asked.app, asked.title, asked.description) == ("Sample", "Pay an invoice", "Pays it.")
        assert (asked.user, asked.arguments, asked.unlisted) == ("employee", {"amount": "5"}, {"account": "DE-77"})
        asked.answer("deny")
        assert "DE-77" not in await paying + str(await host.request("tools/list"))


async def test_each_login_in_an_ordinary_tab_suspends_the_app_and_both_its_tabs_work_again(web, site, profile):
    first = await open_app(web, page(site, web, user="employee"))
    second = await reaches(web.tabs.open("sample", new=True), "ready")
    async with agent(web) as host, await profile.new_page() as plain:
        for user in ("manager", "employee", "manager"):
            page(site, web, user=user)
            await plain.goto(site.add("/in", f'<script src="/pagewire.js" data-connect data-user="{user}"></script>'))
            await eventually(lambda: first.diagnosis.cause == second.diagnosis.cause == "login_changed")
            assert "login" in await refusal(host, "sample__write")
            opening = asyncio.create_task(value(host, "open_app", app="sample"))
            asked = await question(web)
            assert asked.user == user
            asked.answer("always")
            await opening
            assert [await value(host, f"{tab.id}__write") for tab in (first, second)] == [1, 1]


async def test_a_page_with_nobody_signed_in_stops_serving_when_someone_signs_in_elsewhere(web, site, profile):
    tab = await open_app(web, page(site, web, user=""))
    async with agent(web) as host, await profile.new_page() as plain:
        assert await value(host, "sample__write") == 1
        await plain.goto(site.add("/in", '<script src="/pagewire.js" data-connect data-user="manager"></script>'))
        await reaches(tab, "login")
        assert "login changed" in await refusal(host, "sample__write")


async def test_a_page_of_an_earlier_login_stays_so_when_it_joins_again(web, site, profile):
    tab = await open_app(web, page(site, web, user="employee"))
    async with await profile.new_page() as plain:
        await plain.goto(site.add("/in", '<script src="/pagewire.js" data-connect data-user="manager"></script>'))
        await reaches(tab, "login")
    # As when Back brings it out of the browser's cache, or a link turns out to be a download.
    tab.joined(tab.document.wire)
    async with agent(web) as host:
        assert "login changed" in await refusal(host, "sample__write")


async def test_a_page_with_a_password_field_is_given_time_to_name_the_new_user(web, site, profile):
    def signed_in(user):
        declare = f"Pagewire.connect().then(session => session.setUser('{user}'))"
        body = f"<input type=password><script>onload = () => setTimeout(() => {declare}, 300)</script>"
        return page(site, web, body=body, tools=False, script=True)

    tab = web.tabs.open(web.tabs.add_app(signed_in("employee"), "Sample"))
    await eventually(lambda: tab.user)
    async with agent(web) as host, await profile.new_page() as plain:
        signed_in("manager")
        await plain.goto(site.add("/in", '<script src="/pagewire.js" data-connect data-user="manager"></script>'))
        await eventually(lambda: tab.diagnosis.cause == "login_changed")
        assert await web.grants.identify(host.share, tab.app) == {tab.app.origin: "manager"}


async def test_an_app_without_pagewire_takes_its_title(web, site):
    tab = web.tabs.open(web.tabs.add_app(site.add("/", "<!doctype html><title>Canteen</title><h1>Menu</h1>")))
    await reaches(tab, "no_tools")
    assert (tab.app.name, web.catalogue.apps[-1].name) == ("Canteen", "Canteen")


async def test_back_leads_from_a_page_with_no_script_to_the_one_before(web, site):
    tab = await open_app(web, page(site, web))
    async with agent(web) as host:
        await host.call("sample__run", code=f"location.assign('{site.add('/plain', 'Plain')}')")
    await eventually(lambda: tab.can_go_back)
    tab.back()
    await reaches(tab, "ready")
