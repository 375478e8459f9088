from contextlib import asynccontextmanager

import pytest

from mobile_shell.launch import in_window
from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.shell import Shell
from tests.extension.rig import extension_shell
from tests.shell.engines import ChromiumViews, qt_display, webkit_views
from tests.shell.rig import reset
from tests.support.shell import bare, web_shell
from tests.support.site import serve_site

TAB_TIMEOUTS = TabTimeouts(load=60, grace=1.5, answer=20)


@asynccontextmanager
async def native_shell(context, folder, **options):
    surface = ChromiumViews(context).surface()
    async with Shell(surface, **{"folder": folder, "keychain": None, "tab_timeouts": TAB_TIMEOUTS} | options) as shell:
        yield shell


@pytest.fixture(scope="package")
async def profile(browser):
    async with await browser.new_context() as context:
        yield context


@pytest.fixture(scope="package")
async def running_web(relay, profile):
    async with web_shell(profile, relay=relay, tab_timeouts=TAB_TIMEOUTS) as shell:
        yield shell


@pytest.fixture(scope="package")
async def running_native(relay, profile, tmp_path_factory):
    async with native_shell(profile, tmp_path_factory.mktemp("native"), relay=relay) as shell:
        yield shell


@pytest.fixture(scope="package")
async def running_qt(relay, tmp_path_factory):
    options = {"relay": relay, "folder": tmp_path_factory.mktemp("qt"), "keychain": None, "tab_timeouts": TAB_TIMEOUTS}
    async with qt_display(), in_window(bare, **options) as shell:
        yield shell


@pytest.fixture(scope="package")
async def running_webkit(relay, tmp_path_factory):
    home = tmp_path_factory.mktemp("webkit")
    options = {"relay": relay, "folder": home / "shell", "keychain": None, "tab_timeouts": TAB_TIMEOUTS}
    async with webkit_views(home) as views, Shell(views.surface(), **options) as shell:
        yield shell


@pytest.fixture(scope="package")
async def running_extension(relay, playwright, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    async with extension_shell(playwright, folder, relay=relay, tab_timeouts=TAB_TIMEOUTS) as (shell, _):
        yield shell


@pytest.fixture
async def extension(running_extension):
    yield running_extension
    reset(running_extension)


@pytest.fixture
async def webkit(running_webkit):
    yield running_webkit
    reset(running_webkit)
    await running_webkit.surface.make_control.close_pages()


@pytest.fixture
async def web(running_web):
    yield running_web
    reset(running_web)


@pytest.fixture
async def native(running_native):
    yield running_native
    reset(running_native)
    await running_native.surface.make_control.close_pages()


@pytest.fixture
async def qt(running_qt):
    yield running_qt
    reset(running_qt)


@pytest.fixture
def other_site():
    with serve_site() as pages:
        yield pages
