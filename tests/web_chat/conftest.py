import pytest

from tests.chat.scripted_model import scripted_model
from tests.support.flet_ui import assert_nothing_failed_to_draw
from tests.web_chat.rig import running_chat


@pytest.fixture
async def model():
    async with scripted_model() as server:
        yield server


@pytest.fixture
async def rig(request, model, caplog):
    """A test's parameter for it gives the limits."""
    async with running_chat(model.endpoint, **getattr(request, "param", {})) as running:
        yield running
    assert_nothing_failed_to_draw(caplog)


@pytest.fixture
async def calendar(rig):
    async with rig.app() as app:
        yield app


@pytest.fixture
async def share(calendar):
    return await calendar.session.share(access="full")
