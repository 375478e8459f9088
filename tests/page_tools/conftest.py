import pytest

from tests.forms.server import serve_app
from tests.page_tools.tools import Tools


@pytest.fixture
def app():
    with serve_app("") as served:
        served.tag = ""
        served.routes["GET /"] = "<h1>Home</h1>"
        yield served


@pytest.fixture(scope="module")
async def tab(browser):
    async with await browser.new_context() as profile:
        yield await profile.new_page()


@pytest.fixture
def start(tab, app):
    """Opens a page of the app, and starts the page tools in it."""

    async def started(path="/", **settings):
        await tab.context.clear_cookies()
        await tab.goto(app.url + path)
        return await Tools(tab).start(**settings)

    return started
