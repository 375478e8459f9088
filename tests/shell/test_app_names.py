"""What an app is called, and what its tools' names start with."""

import pytest

from mobile_shell.model.apps import App, new_id
from mobile_shell.model.config import parse_config
from mobile_shell.surfaces.probe import title_of
from tests.shell.world import running_world


@pytest.mark.parametrize(
    ("name", "url", "prefix"),
    [
        ("회의실 예약", "https://rooms.example.com/", "rooms"),
        ("회의실 예약", "http://127.0.0.1:8080/", "app-8080"),
        ("", "http://10.1.2.3/", "app-10-1-2-3"),
        ("", "http://192.168.100.200:18080/", "app-100-200-18080"),
        ("", "https://app.example.com/", "app-example-com"),
        ("HR 시스템", "http://10.1.2.3/", "hr"),
        ("Wydatki 💸", "http://localhost:3000/", "wydatki"),
    ],
)
def test_a_new_apps_prefix_tells_it_from_others(name, url, prefix):
    assert new_id(name, url) == prefix


async def test_existing_apps_keep_their_prefixes(tmp_path):
    assert parse_config('[[apps]]\nname = "회의실"\nurl = "http://10.1.2.3/"').apps[0].id == "app"
    async with running_world(tmp_path) as world:
        world.shell.catalogue.add(App("app", "회의실", "http://10.1.2.3/", own=True))
        world.shell.tabs.add_app("10.1.2.4", "식당")
        await world.restart()
        assert [app.id for app in world.shell.catalogue.own] == ["app", "app-10-1-2-4"]


@pytest.mark.parametrize(
    ("body", "charset", "title"),
    [
        (b"<TITLE lang=en>Fish &amp; chips</TITLE>", None, "Fish & chips"),
        ("<title>식당</title>".encode(), None, "식당"),
        ("<title>식당</title>".encode("euc-kr"), "euc-kr", "식당"),
        ('<meta charset="gbk"><title>食堂</title>'.encode("gbk"), None, "食堂"),
        ("<title>식당</title>".encode("euc-kr"), None, ""),
        (b"<title>Canteen</title>", "unheard-of", ""),
        (b"<h1>Menu</h1>", None, ""),
    ],
)
def test_a_title_is_read_in_its_pages_encoding(body, charset, title):
    assert title_of(body, charset) == title
