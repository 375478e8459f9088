import pytest

from tests.conftest import new_profile
from tests.shell.conftest import other_site  # noqa: F401
from tests.support.site import serve_site
from tests.workspace.places import PortalPlace


@pytest.fixture
async def portal(context, relay):
    with serve_site() as site:
        yield PortalPlace(await context.new_page(), site, relay)


@pytest.fixture
async def private_portal(native_browser, relay):
    """In a private window of the whole Chromium, which withholds storage from frames of other sites."""
    async with new_profile(native_browser) as profile:
        with serve_site() as site:
            yield PortalPlace(await profile.new_page(), site, relay)
