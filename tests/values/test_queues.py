"""A call that the shell queued for a busy page does not start once its host may have been answered."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from pagewire.wire.failures import CODE_KEY, FATE_KEY
from tests.support.host import ERAS, eventually, plain_host, text_of

BLOCK = "() => { const request = new XMLHttpRequest(); request.open('GET', '/hold', false); request.send() }"


@asynccontextmanager
async def busy(page):
    """Blocks the page's thread, until after a message has stopped counting as fresh."""
    held = asyncio.Queue()
    await page.route("**/hold", held.put)
    blocking = asyncio.create_task(page.evaluate(BLOCK))
    request = await held.get()
    yield
    await asyncio.sleep(0.3)
    await request.fulfill(body="")
    await blocking


async def queue(app, host, value):
    call = asyncio.create_task(host.call("sample__keep", value=value))
    await eventually(lambda: app.session.working)
    await asyncio.sleep(0.05)
    return call


async def test_a_call_that_was_stopped_meanwhile_never_starts_and_the_next_does(open_kind, context):
    async with open_kind("shell", context) as app, plain_host(await app.share("full")) as host:
        async with busy(app.page):
            stopped = await queue(app, host, 1)
            app.session.stop()
            assert (await stopped)["isError"]
            late = await queue(app, host, 2)
        assert text_of(await late) == '{"value":2}'
        assert await app.runs() == ["2"]


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.full
async def test_a_call_that_waited_too_long_is_refused(open_kind, context, monkeypatch, era):
    async with open_kind("shell", context) as app, plain_host(await app.share("full"), era) as host:
        # A modern call waits in the page, and a legacy one in the shell, behind its handshake.
        async with busy(app.page):
            call = await queue(app, host, 1)
            monkeypatch.setattr("mobile_shell.model.document.MAX_QUEUED", 0.2)
        assert (await call)["_meta"] == {CODE_KEY: "busy", FATE_KEY: "not_run"}
        assert await app.runs() == []
