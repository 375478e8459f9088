"""What the shell shows of its link."""

import pytest

from tests.https.networks import without_sockets
from tests.screens.desk import shown_desk


@pytest.mark.full
async def test_settings_name_the_transport(relay, browser, tmp_path):
    async with without_sockets(relay, "https-stream") as address, shown_desk(address, browser, tmp_path) as desk:
        desk.windows[0].go("settings")
        await desk.ui.see(f"{address} · HTTPS")
