"""A share stays with its person across a restart of the shell, on each surface."""

from contextlib import asynccontextmanager

import pytest

from mobile_shell.launch import in_window
from tests.extension.rig import connected, extension_browser, shell_for
from tests.logins.places import ShellTab
from tests.logins.test_pages import MENUS, show
from tests.shell.conftest import TAB_TIMEOUTS
from tests.shell.engines import qt_display
from tests.support.host import eventually, plain_host
from tests.support.shell import bare

pytestmark = pytest.mark.full


@pytest.fixture
async def start_qt(relay, tmp_path):
    async with qt_display():
        yield lambda: in_window(bare, relay=relay, folder=tmp_path, keychain=None, tab_timeouts=TAB_TIMEOUTS)


@pytest.fixture
async def start_extension(playwright, relay, tmp_path):
    @asynccontextmanager
    async def start():
        async with shell_for(tmp_path, relay=relay) as shell:
            await connected(shell)
            yield shell

    async with extension_browser(playwright, tmp_path):
        yield start


@pytest.fixture
def start(request):
    return request.getfixturevalue(f"start_{request.param}")


@pytest.mark.parametrize("start", ["qt", "extension"], indirect=True)
@pytest.mark.parametrize("named", [True, False])
async def test_only_another_person_suspends_the_share(start, site, named):
    def signed_in(person):
        cookie = {"Set-Cookie": f"id={person}; Path=/; Max-Age=3600; HttpOnly"}
        return show(site, person, menu=MENUS["greeting"] * named, headers=cookie)

    async with start() as shell, ShellTab(shell).shared(signed_in("ann")) as place:
        await place.read("/")
        url = place.share.url
    for person, offered in (("ann", []), ("bob", ["bob" * named])):
        signed_in(person)
        async with start() as shell, plain_host(url) as place.host:
            place.shell, [place.share] = shell, shell.grants.shares
            await eventually(lambda: shell.session.state == "connected")
            result = await place.call("read_page", url="/")
            assert bool(result.get("isError")) == bool(offered), result
            assert (await eventually(place.offer) if offered else await place.offer()) == offered
