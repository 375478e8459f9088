"""The whole shell in a browser of a phone's size, with chat open."""

import re
from contextlib import asynccontextmanager

from mobile_shell.chat import screen
from mobile_shell.launch import in_browser
from mobile_shell.ui import assets
from mobile_shell.ui.app import draw
from tests.chat.desk import Desk
from tests.support.flet_ui import PHONE, FletUI
from tests.support.host import eventually


class Phone(FletUI):
    shell = desk = None

    async def say(self, text):
        await self.fill(re.compile(".*"), text)
        await self.click("Send")


@asynccontextmanager
async def open_phone(context, folder, size=PHONE, prepare=lambda shell: None, **options):
    async with in_browser(draw, port=0, files=assets.files(), folder=folder, keychain=None, **options) as shell:
        shell.store.save("settings", {"welcomed": True})
        prepare(shell)
        phone = await Phone.open(context, shell.surface.url, size)
        try:
            await phone.click("Chat", exact=False)
            phone.shell, phone.desk = shell, Desk(await eventually(lambda: screen._hosts.get(shell)))
            yield phone
        finally:
            await phone.page.close()
            if phone.desk:
                await phone.desk.host.close()
