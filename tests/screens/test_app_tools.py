"""Page tools and adapters as a person meets them, in frames, where the page's own script fetches the engine."""

import asyncio
import json

import pytest

from mobile_shell.model.config_fetch import read_setup
from tests.forms.server import redirect, serve_app
from tests.shell.test_config_adapters import notes
from tests.support.host import eventually, plain_host, text_of

pytestmark = pytest.mark.full

FORM = """<title>Trip 7</title><h1>Edit the trip</h1><form method="post" action="/save">
<label>City <input name="city" value="Wuhan"></label><label>Note <input name="note"></label><button>Save trip</button>
</form>"""


@pytest.fixture
async def plain(desk, relay):
    """An open app that has the script and no tools."""
    with serve_app(relay) as app:
        app.tag = app.tag.replace("data-connect", f'data-connect data-shell="{desk.shell.surface.origin}"')
        app.routes |= {"GET /": FORM, "POST /save": redirect("/done"), "GET /done": "<p role=status>Saved."}
        app.listed = desk.shell.tabs.add_app(app.url, "Plain")
        desk.shell.tabs.open(app.listed)
        yield app
        desk.shell.catalogue.remove(app.listed)


async def flip(ui, name):
    await ui.page.get_by_role("switch", name=f"Page tools in {name}").last.click()


async def test_the_switch_above_a_page_gives_a_share_forms_that_are_approved_by_their_changes(desk, plain):
    ui, share = desk.ui, await desk.shell.grants.share_workspace([plain.listed], name="Assistant")
    async with plain_host(share.url, "modern") as host:
        assert 'turn on "Page tools" for Plain' in text_of(await host.call("open_app", app="plain"))
        await ui.see("read any page and send any form")
        await flip(ui, "Plain")
        await ui.see("Which agents get page tools?")
        await ui.click("Cancel")
        await ui.gone("Which agents get page tools?")
        assert not await ui.page.get_by_role("switch").is_checked()
        await flip(ui, "Plain")
        await ui.click("Turn on")
        await ui.button("2 tools").wait_for()

        values = {"City": "Shenzhen", "Note": "Audit"}
        call = asyncio.create_task(host.call("plain__submit_form", url="/", values=values))
        for shown in ("Send a form", "Trip 7", "Save trip", "Wuhan", "Shenzhen"):
            await ui.see(shown)
        assert not await ui.button("Always for this tool").count()
        await ui.click("Allow once")
        assert not (await call).get("isError") and plain.posts == [{"city": "Shenzhen", "note": "Audit"}]
    desk.windows[0].go("activity")
    await ui.see("Plain · Send a form")


async def test_a_file_is_read_out_before_it_is_added_and_can_be_exported_and_removed(desk, plain):
    ui, tools = desk.ui, desk.shell.catalogue.tools

    async def choose(text):
        async with ui.page.expect_file_chooser() as chooser:
            await ui.click("Choose a file")
        await (await chooser.value).set_files({"name": "n.json", "mimeType": "text/plain", "buffer": text.encode()})

    await ui.click("No tools")
    await ui.click("Add an adapter")
    await choose(notes().replace("{text}", "{txet}"))
    await ui.see("n.json: tools.add_note.steps[0].json.text uses")
    await choose(notes())
    await ui.see("Sends POST to notes")
    assert not tools.adapters(plain.listed)
    await ui.click("Add")
    async with ui.page.expect_download() as download:
        await ui.click("Export Notes")
    assert json.loads((await (await download.value).path()).read_bytes()) == json.loads(notes())
    await ui.click("Remove Notes")
    await ui.click("Remove")
    await eventually(lambda: not tools.adapters(plain.listed))


async def test_an_update_waits_on_the_apps_screen_and_says_what_each_tool_would_request(desk, site):
    ui, shell = desk.ui, desk.shell
    published = f'[[apps]]\nname = "Trips"\nurl = "{desk.apps.trips.url}"\n'
    site.add("/notes.json", notes())
    await shell.configure(await read_setup(site.add("/company.toml", f'{published}adapter = "notes.json"')))
    share = await shell.grants.share_workspace(name="Assistant", access="full")
    try:
        site.add("/notes.json", notes("admin/notes"))
        site.add("/company.toml", f'{published}adapter = "notes.json"\npage_tools = true\nexclude = ["/admin/"]')
        desk.windows[0].go("settings")
        await ui.click("Check now")
        desk.windows[0].go("apps")
        await ui.see("Not now")
        await ui.click("Review update")
        for shown in ("Page tools are turned on", "keep out of /admin/", "POST to admin/notes", "Until now"):
            await ui.see(shown)
        await ui.page.get_by_role("checkbox", name="Assistant").click()
        await ui.click("Use it")
        await ui.gone("has an update")
        [trips] = shell.catalogue.apps
        assert shell.catalogue.tools.page_tools(trips) and not shell.grants.of(share).has_page_tools(trips)
        await ui.click("Tools in Trips")
        await ui.page.get_by_role("checkbox", name="Assistant").click()
        await eventually(lambda: shell.grants.of(share).has_page_tools(trips))
        await ui.click("Close")
    finally:
        await shell.configure(desk.company)


async def test_sharing_or_opening_an_app_says_that_its_page_tools_are_on(desk, plain):
    ui, shell = desk.ui, desk.shell
    shell.set_page_tools(plain.listed, True)
    share = await shell.grants.share_workspace([], name="My agent")
    desk.windows[0].go("share")
    await ui.click("New share")
    await ui.see("Page tools are on in Plain")
    await ui.click("Cancel")
    async with plain_host(share.url) as host:
        call = asyncio.create_task(host.call("open_app", app="plain"))
        await ui.see("Page tools are on, so it reaches every page")
        await ui.click("Deny")
        assert (await call)["isError"]
