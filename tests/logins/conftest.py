import pytest

from tests.extension.rig import extension_shell
from tests.logins.places import PlainTab, ShellTab
from tests.shell.conftest import native_shell, running_qt  # noqa: F401
from tests.shell.rig import reset


@pytest.fixture(scope="package")
async def running_extension(playwright, relay, tmp_path_factory):
    async with extension_shell(playwright, tmp_path_factory.mktemp("extension"), relay=relay) as (shell, _):
        yield shell


@pytest.fixture
async def tag(context, relay):
    return PlainTab(context, relay)


@pytest.fixture
async def phone(context, relay, tmp_path):
    async with native_shell(context, tmp_path, relay=relay) as shell:
        yield ShellTab(shell)


@pytest.fixture
async def qt(running_qt):  # noqa: F811
    yield ShellTab(running_qt)
    reset(running_qt)


@pytest.fixture
async def extension(running_extension):
    yield ShellTab(running_extension)
    reset(running_extension)


@pytest.fixture
def place(request):
    """Where the app is shown. Tests name it by indirect parameters."""
    return request.getfixturevalue(request.param)
