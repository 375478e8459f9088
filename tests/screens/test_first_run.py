import io
import socket
from urllib.parse import urlsplit

import pytest
import zxingcpp
from PIL import Image

from mobile_shell.model.apps import App
from mobile_shell.model.config import Config, setup_link
from mobile_shell.ui.setup import offer_setup
from mobile_shell.words import speak
from tests.screens.desk import open_desk
from tests.support.flet_ui import PHONE
from tests.support.host import eventually
from tests.support.processes import relay_process


async def picture(ui, **clip):
    return Image.open(io.BytesIO(await ui.page.screenshot(clip=clip))).convert("L")


@pytest.mark.full
async def test_a_set_up_link_changes_nothing_until_it_is_confirmed(relay, context, tmp_path):
    async with open_desk(relay, tmp_path, set_up=False) as desk:
        link = setup_link(desk.company)
        ui = await desk.show(context, PHONE, route=f"?{urlsplit(link).query}")
        for shown in ("Use the set-up of Example Ltd?", relay, desk.apps.trips.url):
            await ui.see(shown)
        await ui.click("Cancel")
        await ui.click("Paste link")
        assert desk.shell.session is None
        assert ui.page.url == desk.shell.surface.url

        await ui.fill("Set-up link", link)
        await ui.click("Continue")
        await ui.click("Use it")
        await ui.see("Connected")
        await ui.see("Out of office")
        assert desk.shell.config.relay == relay


@pytest.mark.full
async def test_a_damaged_file_is_reported_and_language_theme_and_relay_are_kept(relay, context, tmp_path):
    (tmp_path / "settings.json").write_text("{ cut sho")
    async with open_desk(relay, tmp_path, set_up=False) as desk:
        ui = await desk.show(context, PHONE)
        await ui.see("settings.json")
        await ui.click("Dismiss")
        await ui.gone("settings.json")
        await ui.click("Enter a relay")
        await ui.fill("Relay address", relay.removeprefix("http://"))
        await ui.click("Save")
        await ui.see("This device is set up")
        await ui.see("Connected")
        await ui.click("Settings")
        await ui.click("Dark")
        await ui.click("中文")
        await ui.see("跟随系统")
        await ui.page.close()

    async with open_desk(relay, tmp_path, set_up=False) as desk:
        ui = await desk.show(context, PHONE)
        await ui.see("还没有应用")
        await ui.see("已连接")

        async def chinese_is_drawn_on_dark():
            # Without a font, which this browser cannot fetch, any two characters are the same two boxes.
            boxes = [await ui.button(name).bounding_box() for name in ("对话", "活动")]
            chat, activity = [await picture(ui, **box | {"y": box["y"] + 40, "height": 18}) for box in boxes]
            return chat.tobytes() != activity.tobytes() and chat.getpixel((0, 0)) < 60

        await eventually(chinese_is_drawn_on_dark)


@pytest.mark.full
async def test_the_qr_code_that_hands_a_set_up_on_scans_back_to_its_confirmation(desk):
    ui = desk.ui
    await ui.click("Settings")
    await ui.click("Set up another device")
    await ui.see("It holds the relay")

    async def readable():
        shot = await ui.page.screenshot()
        return zxingcpp.read_barcode(Image.open(io.BytesIO(shot))) and shot

    shot = await eventually(readable)
    await ui.click("Close")
    await ui.click("Scan QR code")
    async with ui.page.expect_file_chooser() as chooser:
        await ui.click("Choose a picture")
    await (await chooser.value).set_files({"name": "code.png", "mimeType": "image/png", "buffer": shot})
    await ui.see("Use the set-up of Example Ltd?")
    await ui.click("Cancel")


@pytest.mark.full
async def test_a_dead_relay_and_a_wrong_key_are_named_and_can_be_corrected(context, tmp_path):
    async with relay_process("--key", "right") as relay, open_desk(relay, tmp_path, set_up=False) as desk:
        ui = await desk.show(context, PHONE)
        with socket.socket() as dead:
            dead.bind(("127.0.0.1", 0))
            await desk.shell.set_relay(f"127.0.0.1:{dead.getsockname()[1]}")
            await ui.see("refused the connection")
        await ui.gone("This device is set up")
        await ui.click("Change relay or key")
        await ui.fill("Relay address", relay)
        await ui.fill("Join key", "wrong")
        await ui.click("Save")
        await eventually(lambda: desk.shell.session and desk.shell.session.state == "closed")
        problem = desk.shell.session.problem
        assert "key" in problem
        await ui.see(problem)
        await ui.gone("This device is set up")
        desk.windows[0].preferences.set("language", "zh")
        await ui.see(problem.chinese)
        await ui.click("更改中继或密钥")
        await ui.fill("加入密钥", "right")
        await ui.click("保存")
        await ui.see("本设备已配置")
    speak("en")


@pytest.mark.full
async def test_a_set_up_first_names_the_apps_that_it_removes(desk):
    await offer_setup(desk.windows[0], setup_link(Config(apps=desk.company.apps[:1])))
    await desk.ui.see("It removes these apps, also from your shares: Out of office, Calendar")
    await desk.ui.see(desk.company.relay)
    await desk.ui.click("Cancel")
    assert len(desk.shell.catalogue.apps) == 3


@pytest.mark.full
async def test_a_long_set_up_scrolls_and_its_buttons_stay_in_sight(desk):
    ui, apps = desk.ui, tuple(App(f"app{n}", f"App {n}", f"https://app{n}.test/") for n in range(20))
    await offer_setup(desk.windows[0], setup_link(Config(apps=apps)))
    for width, height in ((390, 790), (667, 331)):
        await ui.page.set_viewport_size({"width": width, "height": height})

        async def in_sight(height=height):
            box = await ui.button("Use it").bounding_box()
            return box and height - 40 < box["y"] + box["height"] <= height

        await eventually(in_sight)
        await ui.see("Scroll to read it all")
    await ui.page.mouse.move(333, 150)
    await ui.page.mouse.wheel(0, 5000)
    await ui.gone("Scroll to read it all")
    await ui.click("Cancel")
    await ui.gone("Use this set-up?")
