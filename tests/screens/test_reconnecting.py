"""The screens' socket closes while a computer sleeps, and Flet opens it again."""

import asyncio

import pytest

from tests.screens.desk import open_desk
from tests.support.flet_ui import PATIENCE, PHONE

NOTE_SOCKET = """const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (data) {
    window.screens = this;
    return send.call(this, data);
};"""


@pytest.mark.full
async def test_the_screens_still_work_after_their_socket_came_back(relay, context, tmp_path):
    await context.add_init_script(NOTE_SOCKET)
    async with open_desk(relay, tmp_path) as desk:
        ui = await desk.show(context, PHONE)
        await ui.see("Let your agent work")
        async with ui.page.expect_websocket() as reconnecting:
            await ui.page.evaluate("screens.close()")
        await (await reconnecting.value).wait_for_event("framereceived")
        # A page that has frozen never answers.
        async with asyncio.timeout(PATIENCE / 1000):
            await ui.frames(10)
        await ui.click("Activity")
        await ui.gone("Let your agent work")
        assert len(desk.windows) == 1
