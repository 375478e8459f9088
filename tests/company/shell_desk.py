"""The shell's screens in Chromium, on a relay with the real provider."""

import asyncio
from contextlib import asynccontextmanager

from mobile_shell.model.company import UNKNOWN
from mobile_shell.words import speak
from pagewire.wire.policy import Policy
from tests.screens.desk import open_desk
from tests.support.flet_ui import PHONE
from tests.support.host import eventually

HOURS_8 = 8 * 3600


@asynccontextmanager
async def company_desk(company, context, folder, size=PHONE):
    async with open_desk(company.url, folder) as desk:
        await desk.show(context, size)
        try:
            yield desk
        finally:
            await desk.ui.page.close()
            speak("en")


async def sign_in(desk, company, account="employee", button="Sign in"):
    """The provider asks again, whoever used this browser before."""
    context = desk.ui.page.context
    await context.clear_cookies()
    async with context.expect_page(timeout=60_000) as opening:
        await desk.ui.click(button)
    page = await opening.value
    await company.provider.sign_in(page, account)
    await page.get_by_role("heading", name="Pagewire").wait_for()
    await page.close()
    await eventually(lambda: desk.shell.session.state == "connected" and desk.shell.company.policy != UNKNOWN, 60)


async def decide(shell, company, **rules):
    """The administrator sets the policy, and the shell's next heartbeat brings it."""
    policy = company.rules.set_policy(Policy(by="IT Security", **rules))
    await heartbeats_until(shell, lambda: shell.company.policy == policy)


async def heartbeats_until(shell, condition):
    async with asyncio.timeout(60):
        while not condition():
            shell.session.wake()
            await asyncio.sleep(0.3)
