import pytest

from mobile_shell.model.readiness import TabTimeouts
from tests.extension.rig import extension_shell
from tests.shell.rig import reset
from tests.support.host import eventually
from tests.support.site import serve_site

TAB_TIMEOUTS = TabTimeouts(load=60, grace=1, answer=20)


@pytest.fixture(scope="module")
async def running(relay, playwright, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    async with extension_shell(playwright, folder, relay=relay, tab_timeouts=TAB_TIMEOUTS) as both:
        yield both


@pytest.fixture
async def shell(running):
    shell, browser = running
    yield shell
    for page in browser.context.pages[1:]:
        await page.close()
    reset(shell)
    await eventually(lambda: not shell.surface.granted)


@pytest.fixture
def chrome(running):
    return running[1]


@pytest.fixture
def other_site():
    with serve_site() as pages:
        yield pages
