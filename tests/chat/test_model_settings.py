"""The dialog that chooses and tests the model."""

import asyncio
import errno
from unittest.mock import patch

import pytest

from mobile_shell.chat.endpoints import PRESETS
from tests.chat.phone import open_phone
from tests.chat.scripted_model import calls, refuses, says
from tests.support.flet_ui import assert_nothing_failed_to_draw
from tests.support.host import eventually

pytestmark = pytest.mark.full

ASKS = calls(("ask_user", {"question": "Ready?"}))


async def test_a_test_shows_its_progress_and_its_verdict_holds_only_for_what_was_tested(
    browser, tmp_path, model, caplog
):
    async with await browser.new_context() as context, open_phone(context, tmp_path) as phone:
        phone.desk.host.configure(model.endpoint)
        await phone.click("Model: ", exact=False)
        model.will([first := asyncio.Event(), *ASKS], [second := asyncio.Event(), *says("OK")])
        await phone.click("Test")
        for step, held in enumerate((first, second), 1):
            await phone.see(f"Step {step} of 2")
            held.set()
        await phone.see("It works")
        assert "open_app" in model.tools()

        for field, text in (("Address", f"{model.url}/"), ("API key", "another"), ("Model name", "other")):
            await phone.fill(field, text)
            await phone.gone("It works")
            model.will(ASKS, says("OK"))
            await phone.click("Test")
            await phone.see("It works")
        await phone.page.get_by_role("switch", name="Confirm each write").click()
        await phone.gone("It works")

        model.will([late := asyncio.Event(), *ASKS], refuses(402, "Top up"))
        asked = len(model.requests)
        await phone.click("Test")
        await eventually(lambda: len(model.requests) > asked)
        await phone.fill("Model name", "changed meanwhile")
        await phone.gone("Step 1 of 2")
        late.set()
        await phone.click("Test")
        await phone.see("no credit left")
        assert [request["model"] for request in model.requests[asked:]] == ["other", "changed meanwhile"]

        await phone.click("Provider")
        await phone.click("Ollama")
        await phone.gone("no credit left")
        await phone.fill("Model name", "small")
        with patch("mobile_shell.model.storage.write_private", side_effect=OSError(errno.ENOSPC, "No space left")):
            await phone.click("Save")
            await phone.see("cannot be saved: No space left")
        await phone.click("Save")
        await phone.see("Model: small")
        assert (phone.desk.host.endpoint.url, phone.desk.host.endpoint.key) == (PRESETS["Ollama"], "")
    assert_nothing_failed_to_draw(caplog)
