"""The shell's own page: its files, its fonts, and what it says once the shell has ended."""

import mimetypes

import httpx2
import pytest
from playwright.async_api import expect

from mobile_shell.launch import in_browser
from mobile_shell.ui import assets, widgets
from mobile_shell.ui.window import Sheet
from tests.screens.desk import open_desk
from tests.support.flet_ui import DESKTOP, PATIENCE
from tests.support.host import eventually
from tests.support.shell import bare

# Without a font, both words of a pair are the same boxes.
WORDS = {
    "Korean": ("서울", "부산"),
    "Arabic": ("دبي", "مصر"),
    "Thai": ("กทม", "นคร"),
    "emoji": ("👍", "🚀"),
    "Polish": ("Łź", "Żę"),
    "Greek": ("Αθήνα", "Πάτρα"),
    "Russian": ("Омск", "Тула"),
    "Hindi": ("कमल", "नगर"),
    "Hebrew": ("שלום", "תודה"),
    "Japanese": ("さくら", "ひかり"),
    "traditional Chinese": ("臺灣", "國際"),
}
NO_FONT = ("ᚁᚂ", "ᚃᚄ")


async def test_scripts_are_served_as_scripts_although_the_system_calls_them_text(tmp_path, monkeypatch):
    # Python reads Windows' registry into this table.
    mimetypes.init()
    for suffix in (".js", ".mjs", ".html", ".wasm"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    wanted = {
        **dict.fromkeys(("stage.js", "flutter_bootstrap.js", "main.dart.js", "main.dart.mjs"), "text/javascript"),
        "stage.html": "text/html",
        "main.dart.wasm": "application/wasm",
    }
    assert mimetypes.guess_type("stage.js")[0] == "text/plain"
    async with (
        in_browser(bare, port=0, files=assets.files(), folder=tmp_path, keychain=None) as shell,
        httpx2.AsyncClient(base_url=shell.surface.url, trust_env=False) as http,
    ):
        served = {name: (await http.head(name)).headers["content-type"].partition(";")[0] for name in wanted}
    assert served == wanted


@pytest.mark.full
async def test_each_script_gets_its_font_at_first_use_and_the_tab_says_when_the_shell_has_ended(
    relay, context, tmp_path
):
    fonts = []
    context.on("request", lambda request: fonts.append(request.url.partition("/fonts/")[2]))
    async with open_desk(relay, tmp_path) as desk:
        ui = await desk.show(context, DESKTOP | {"height": 1000})
        await ui.see("Get started")
        assert {font for font in fonts if font.startswith("noto")} == {"notosans"}

        def draw(dialog):
            pairs = [[widgets.button(word, list, width=200) for word in pair] for pair in (*WORDS.values(), NO_FONT)]
            return Sheet("Words", widgets.column(*(widgets.row(*pair) for pair in pairs)))

        async def alike(pair):
            boxes = [await ui.button(word).bounding_box() for word in pair]
            return len({await ui.page.screenshot(clip=box) for box in boxes}) == 1

        desk.windows[0].show_dialog(draw)
        await ui.see(NO_FONT[1])
        await eventually(lambda: alike(NO_FONT))
        for pair in WORDS.values():

            async def legible(pair=pair):
                return not await alike(pair)

            await eventually(legible)
        assert await alike(NO_FONT)
        assert [fonts.count(name) for name in ("notosanssc", "notosanskr")] == [1, 1]
        await expect(ui.page.get_by_text("Pagewire has closed")).to_have_count(0)
    await expect(ui.page.get_by_role("heading", name="Pagewire has closed")).to_be_visible(timeout=PATIENCE)
