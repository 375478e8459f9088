"""One copy of each stock app for the whole run. tests/conftest.py offers these to every test."""

import pytest

from tests.stock.django_admin import django_admin
from tests.stock.gitea import gitea
from tests.stock.piccolo import piccolo_admin
from tests.stock.roundup import roundup


@pytest.fixture(scope="session")
async def django_app():
    async with django_admin() as app:
        yield app


@pytest.fixture(scope="session")
async def gitea_app():
    async with gitea() as app:
        yield app


@pytest.fixture(scope="session")
async def roundup_app():
    async with roundup() as app:
        yield app


@pytest.fixture(scope="session")
async def spa_app():
    async with piccolo_admin() as app:
        yield app


@pytest.fixture(params=["django", "gitea", "roundup"])
def stock_app(request):
    """Runs a test once with each server-rendered app."""
    return request.getfixturevalue(f"{request.param}_app")


@pytest.fixture(params=["django", "gitea", "roundup", "spa"])
def any_app(request):
    """Like `stock_app`, and with the single-page app too."""
    return request.getfixturevalue(f"{request.param}_app")
