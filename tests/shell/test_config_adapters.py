"""Page tools and adapters in a set-up, wherever that comes from; and rereading it."""

import base64
import hashlib
import json
from dataclasses import replace

import pytest

from mobile_shell.model.adapter import Adapter, shipped_names
from mobile_shell.model.config import load_config, parse_config, setup_link
from mobile_shell.model.config_fetch import read_setup
from mobile_shell.model.errors import ShellError
from tests.shell.world import running_world, settle
from tests.support.host import eventually

HEAD = 'relay = "https://relay.test"\n[[apps]]\nname = "Notes"\nurl = "https://notes.test/"\n'


def notes(path="notes", **more):
    steps = [{"send": "POST", "path": path, "json": {"text": "{text}"}}]
    add = {"description": "添加笔记", "arguments": {"text": {"type": "string"}}, "steps": steps}
    return json.dumps({"version": 1, "name": "Notes", "tools": {"add_note": add}} | more, ensure_ascii=False)


def pinned(url, text):
    digest = base64.b64encode(hashlib.sha384(text.encode()).digest()).decode()
    return f'adapter = {{ url = "{url}", integrity = "sha384-{digest}" }}\n'


def held(config):
    return [adapter.data for adapter in config.adapters]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_beside_the_set_up_travels_in_its_link(tmp_path, encoding):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/notes.json").write_text(notes(), encoding)
    keys = "page_tools = false\nexclude = ['/admin/']\nadapter = 'tools\\notes.json'"
    (tmp_path / "company.toml").write_text(HEAD + keys)
    config = load_config(tmp_path / "company.toml")
    assert (config.apps[0].page_tools, config.apps[0].exclude) == (False, ("/admin/",))
    assert held(config) == [json.loads(notes())]
    assert await read_setup(setup_link(config)) == config


async def test_a_link_names_shipped_and_pinned_adapters_and_stays_short(site):
    url = site.add("/notes.json", notes())
    table = pinned(url, notes()).removeprefix("adapter = ").strip()
    link = setup_link(parse_config(f"{HEAD}adapter = [{table}, '{shipped_names()[0]}']"))
    assert len(link) < 500
    assert held(await read_setup(link)) == [json.loads(notes()), Adapter.shipped(shipped_names()[0]).data]
    site.add("/notes.json", notes("elsewhere"))
    with pytest.raises(ShellError, match=r'"adapter" in app 1.*not the file that "integrity" names'):
        await read_setup(link)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('page_tools = "yes"', '"page_tools" in app 1 must be true or false'),
        ('exclude = ["admin"]', '"exclude" in app 1 must be a list of paths'),
        ('adapter = "https://notes.test/notes.json"', "needs its file's hash"),
        ('adapter = { url = "https://notes.test/a.json", integrity = "md5-0" }', '"adapter" in app 1 must be'),
        ('integrity = "sha256-0"', "Write adapter = "),
        ('adapter = "nothing"', "None of that name ships"),
        ('adapter = "absent.json"', r"app 1, absent\.json: No such file"),
        ('adapter = "wrong.json"', r"app 1, wrong\.json: tools\.add_note\.steps\[0\]\.json\.text uses"),
    ],
)
def test_a_mistake_names_its_place(tmp_path, line, said):
    (tmp_path / "wrong.json").write_text(notes().replace("{text}", "{txet}"), "utf-8")
    (tmp_path / "company.toml").write_text(HEAD + line)
    with pytest.raises(ShellError, match=said):
        load_config(tmp_path / "company.toml")


async def test_a_set_up_on_the_web_reaches_no_other_site_without_a_hash(site):
    with pytest.raises(ShellError, match="another site"):
        await read_setup(site.add("/company.toml", f'{HEAD}adapter = "//127.0.0.1:{site.server_port + 1}/a.json"'))


async def test_a_reread_set_up_changes_nothing_until_it_is_confirmed_and_a_start_needs_no_network(tmp_path, site):
    site.add("/it/notes.json", notes())
    address = site.add("/it/company.toml", f'{HEAD}adapter = "notes.json"')
    async with running_world(tmp_path) as world:
        await world.shell.configure(await read_setup(address))
        await world.shell.updates.check()
        assert not world.shell.updates.offered

        site.add("/it/notes.json", notes("admin/notes"))
        site.add("/it/company.toml", f'{HEAD}adapter = "notes.json"\npage_tools = true')
        await world.restart()
        offered = await eventually(lambda: world.shell.updates.offered)
        [app] = world.shell.catalogue.apps
        assert held(world.shell.config) == [json.loads(notes())] and not world.shell.catalogue.tools.page_tools(app)
        [change] = world.shell.preview(offered).apps
        [tool] = change.tools
        assert change.turns_on and tool.kind == "changed"
        assert "POST to admin/notes" in tool.tool.summary.steps[0] and "POST to notes" in tool.steps_before[0]

        world.shell.updates.dismiss()
        await world.restart()
        await eventually(lambda: world.shell.updates.offered)
        assert world.shell.updates.dismissed
        await world.shell.configure(offered)
        assert not world.shell.updates.offered

        site.files.clear(), site.asked.clear()
        await world.restart(crash=True)
        await eventually(lambda: site.asked)
        with pytest.raises(ShellError, match="404"):
            await world.shell.updates.check()
        assert held(world.shell.config) == held(offered) and not world.shell.notices and not world.shell.updates.offered


async def test_what_all_of_an_adapter_s_tools_run_by_is_a_change_to_each(tmp_path, site):
    async with running_world(tmp_path) as world:
        address = site.add("/company.toml", f'{HEAD}adapter = "notes.json"')
        site.add("/notes.json", notes())
        await world.shell.configure(await read_setup(address))
        site.add("/notes.json", notes(values={"token": {"cookie": "session"}}))
        [change] = world.shell.preview(await read_setup(address)).apps
        assert [tool.kind for tool in change.tools] == ["changed"] and 'cookie "session"' in change.access[0]


async def test_a_built_in_set_up_fetches_a_pinned_adapter_once(tmp_path, site):
    built_in = parse_config(HEAD + pinned(f"{site.url}/notes.json", notes()))
    async with running_world(tmp_path, built_in=built_in) as world:
        [app] = world.shell.catalogue.apps
        assert "404" in world.shell.notices[0] and world.shell.catalogue.tools.settings(app) == {}
        site.add("/notes.json", notes())
        await world.restart()
        site.asked.clear()
        await world.restart()
        await world.shell.updates.check()
        assert world.shell.catalogue.tools.settings(app)["adapters"] == [json.loads(notes())]
        assert not (site.asked or world.shell.notices or world.shell.updates.offered)


async def test_a_newer_shipped_adapter_is_offered_like_any_update(tmp_path):
    config = parse_config(f'{HEAD}adapter = "{shipped_names()[0]}"')
    [shipped] = config.adapters
    async with running_world(tmp_path) as world:
        await world.shell.configure(config.with_adapters({shipped.source: replace(shipped, text=notes())}))
        await world.shell.updates.check()
        assert held(world.shell.updates.offered) == [shipped.data] != held(world.shell.config)


async def test_what_a_reread_set_up_closes_is_closed_at_once_and_what_it_opens_waits(tmp_path, site):
    wiki = '[[apps]]\nname = "Wiki"\nurl = "https://wiki.test/"\npage_tools = true\n'
    address = site.add("/company.toml", f'{HEAD}page_tools = true\n{wiki}exclude = ["/old/"]')
    async with running_world(tmp_path) as world:
        await world.shell.configure(await read_setup(address))
        for app in (*world.shell.catalogue.apps, own := world.shell.tabs.add_app("https://pay.test/mine", "Mine")):
            world.shell.set_page_tools(app, True)
            await world.open(app)

        async def served():
            await settle()
            return [tab.view.page.engine and tab.view.page.engine["exclude"] for tab in world.shell.tabs]

        pay = '[[apps]]\nname = "Pay"\nurl = "https://pay.test/"\npage_tools = false\n'
        site.add("/company.toml", f'{HEAD}page_tools = false\n{wiki}exclude = ["/new/"]\n{pay}adapter = "absent.json"')
        with pytest.raises(ShellError, match="404"):
            await world.shell.updates.check()
        assert await served() == [{}, ["/old/", "/new/"], {}]
        with pytest.raises(ShellError, match="does not allow"):
            world.shell.set_page_tools(own, True)

        published = site.files.pop("/company.toml")
        await world.restart(crash=True)
        await world.shell.set_relay("https://relay.test", "a-key")
        assert await served() == [{}, ["/old/", "/new/"], {}]

        site.files["/company.toml"] = published
        site.add("/absent.json", notes())
        await world.shell.updates.check()
        assert world.shell.preview(world.shell.updates.offered).apps[0].notes == ["Page tools are not allowed here."]
        await world.shell.configure(world.shell.updates.offered)
        assert await served() == [{}, ["/new/"], {}]
