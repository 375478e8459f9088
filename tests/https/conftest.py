import pytest

from relay_lambda.settings import RelayTimeouts
from tests.https.networks import network

KINDS = {"https-stream": "refusing", "https-polling": "holding"}


@pytest.fixture(scope="module", params=KINDS)
async def blocked(request):
    """A relay behind nginx, once for each way down. `transport` is the one that apps must end up with."""
    async with network(KINDS[request.param], timeouts=RelayTimeouts(grace=0, brief=0.2)) as made:
        made.proxy.treat_upgrades("refuse")
        made.transport = request.param
        yield made
