import pytest

from tests.shell.conftest import other_site  # noqa: F401
from tests.support.site import serve_site
from tests.workspace.places import PortalPlace


@pytest.fixture
async def portal(context, relay):
    with serve_site() as site:
        yield PortalPlace(await context.new_page(), site, relay)
