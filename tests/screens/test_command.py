import asyncio
import os

import pytest

from tests.support.flet_ui import FletUI
from tests.support.host import eventually
from tests.support.processes import command, printed

BROWSER = ("shell", "--browser", "--no-open", "--port", "0")


@pytest.mark.full
async def test_the_command_opens_addresses_with_a_config_and_says_what_a_browser_limits(relay, site, context, tmp_path):
    page = site.add("/notes", "<h1>Notes</h1>")
    config = tmp_path / "company.toml"
    config.write_text(f'name = "示例公司"\n[[apps]]\nname = "Health"\nurl = "{relay}/health"\n', encoding="utf-8")
    home = os.environ | {"PAGEWIRE_HOME": str(tmp_path), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    async with command(*BROWSER, "--relay", relay, "--config", str(config), page, env=home) as process:
        ui = await FletUI.open(context, await printed(process, "Shell"))
        assert b"frames" in await process.stdout.readline()
        await ui.see("示例公司")
        await ui.see("Connected")
        await eventually(lambda: any(frame.url == page for frame in ui.page.frames))
        await ui.click("Apps")
        await ui.see("Health")
        await ui.see(f"Remove 127.0.0.1:{site.server_port}")
        await ui.page.close()
    assert process.returncode == 0


async def test_a_mistake_in_the_config_is_one_line_that_names_its_key(tmp_path):
    config = tmp_path / "company.toml"
    config.write_text('realy = "https://relay.test"')
    async with command(*BROWSER, "--config", str(config), stderr=asyncio.subprocess.PIPE) as process:
        [said] = (await process.stderr.read()).decode().splitlines()
        assert await process.wait() == 1
    assert "realy" in said
