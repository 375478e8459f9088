"""A relay with an issuer, in this process, and the real provider behind it."""

import pytest

from tests.company.relay import company_relay
from tests.support.oidc import identity_provider


@pytest.fixture(scope="session")
async def shared_provider():
    async with identity_provider() as started:
        yield started


@pytest.fixture
async def provider(shared_provider):
    """What a test changes in it is undone."""
    yield shared_provider
    await shared_provider.reset()


@pytest.fixture
async def company(provider):
    """A `CompanyRelay` with records of its own."""
    async with company_relay(provider) as started:
        yield started
