"""Every test here runs against the shell and against a portal."""

from contextlib import asynccontextmanager

import pytest

from tests.conftest import new_profile
from tests.shell.conftest import other_site, profile, running_web  # noqa: F401
from tests.shell.rig import reset
from tests.support.site import serve_site
from tests.workspace.places import PortalPlace, ShellPlace


@pytest.fixture(scope="package", params=["shell", pytest.param("portal", marks=pytest.mark.full)])
def new_place(request, browser, relay):
    shell = request.getfixturevalue("running_web") if request.param == "shell" else None

    @asynccontextmanager
    async def made():
        if shell:
            yield ShellPlace(shell)
            reset(shell)
        else:
            async with new_profile(browser) as context:
                with serve_site() as site:
                    yield PortalPlace(await context.new_page(), site, relay)

    return made


@pytest.fixture
async def place(new_place):
    async with new_place() as made:
        yield made
