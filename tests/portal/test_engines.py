"""A portal in Firefox and WebKit."""

from types import SimpleNamespace

import pytest

from tests.forms.forms import failed
from tests.pages.test_engines import engine  # noqa: F401
from tests.shell.rig import refusal, run, value
from tests.workspace.places import PortalPlace

pytestmark = pytest.mark.full


async def test_frames_of_both_kinds_join_navigate_and_follow_their_login(engine, site, other_site, relay):  # noqa: F811
    window = SimpleNamespace(goto=engine.goto, evaluate=engine.evaluate, locator=lambda selector: None)
    portal = PortalPlace(window, site, relay)
    own = portal.page(site, "/own/", tag='<script src="/pagewire.js" data-connect></script>')
    portal.page(other_site, "/next", user="employee")
    await portal.list(Own=own, Sample=portal.page(other_site, user="employee"))
    portal.share = lambda access: engine.evaluate(f"(await session.share({{access: '{access}'}})).url")
    async with portal.agent() as host:
        for app in ("own", "sample"):
            await value(host, "open_app", app=app)
            assert await value(host, f"{app}__write") == 1
        failed(await host.call("sample__run", code="new Promise(() => location.assign('/next'))"), "unknown")
        assert await run(host, "location.pathname") == "/next"
        await value(host, "close_app", app="sample")
        portal.page(other_site, user="manager")
        assert "press Continue" in await refusal(host, "open_app", app="sample")
