import socket

import pytest

from tests.chat.desk import Calendar, open_desk
from tests.chat.scripted_model import scripted_model
from tests.support.flet_ui import assert_nothing_failed_to_draw


@pytest.fixture
async def model():
    async with scripted_model() as server:
        yield server


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def calendar():
    return Calendar()


@pytest.fixture
async def desk(tmp_path, calendar, model):
    async with open_desk(tmp_path, calendar, model.endpoint) as opened:
        yield opened


@pytest.fixture
async def phone(opened, model, caplog):
    """An empty chat in the browser that the module has `opened`."""
    host = opened.desk.host
    host.configure(model.endpoint)
    await host.open(None)
    await opened.see("What shall I do for you?")
    yield opened
    await host.stopped()
    for source in list(host.library.remotes):
        await host.library.remove(source)
    assert_nothing_failed_to_draw(caplog)
