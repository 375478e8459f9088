"""The tasks in each surface that injects the script, by both ways, also behind the strict proxy.

Each surface keeps its cookies from one app to the next, as a person's browser does.
"""

from contextlib import asynccontextmanager, nullcontext

import pytest

from mobile_shell.launch import in_window
from tests.extension.rig import extension_shell
from tests.shell.conftest import native_shell
from tests.shell.engines import qt_display
from tests.stock import by_adapters, by_page_tools
from tests.stock.surfaces import in_shell
from tests.support.shell import LONG_TIMEOUTS, bare

pytestmark = pytest.mark.full


@asynccontextmanager
async def qt(playwright, browser, folder, relay):
    options = {"relay": relay, "folder": folder, "keychain": None, "tab_timeouts": LONG_TIMEOUTS}
    async with qt_display(), in_window(bare, **options) as shell:
        yield shell, None


@asynccontextmanager
async def phone(playwright, browser, folder, relay):
    async with await browser.new_context() as context, native_shell(context, folder, relay=relay) as shell:
        yield shell, None


def extension(playwright, browser, folder, relay):
    return extension_shell(playwright, folder, relay=relay)


@pytest.fixture(scope="module", params=[qt, phone, extension])
async def surface(request, playwright, browser, tmp_path_factory, relay):
    async with request.param(playwright, browser, tmp_path_factory.mktemp("surface"), relay) as running:
        yield running


@pytest.fixture(params=["strict", "direct"])
def proxied(request):
    """Strict comes first, so that ann also signs in behind it."""
    return lambda app: app.strict() if request.param == "strict" else nullcontext()


async def test_page_tools_alone_work_the_app(surface, proxied, stock_app):
    with proxied(stock_app):
        async with in_shell(*surface, stock_app, "page_tools") as agent:
            await by_page_tools.TASKS[stock_app.name](agent, stock_app)


async def test_the_adapter_works_the_app(surface, proxied, any_app):
    with proxied(any_app):
        async with in_shell(*surface, any_app, "adapter") as agent:
            await by_adapters.TASKS[any_app.name](agent, any_app)
