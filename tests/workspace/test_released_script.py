"""A page that pins a released script works in today's shell, and in a portal."""

import pytest

from pagewire.wire.failures import CODE_KEY, FATE_KEY
from tests.releases.conftest import release  # noqa: F401
from tests.shell.rig import value
from tests.support.host import ERAS, text_of


@pytest.mark.parametrize("era", ERAS)
async def test_its_calls_run_and_its_failures_get_a_fate(place, site, release, era):  # noqa: F811
    address = place.page(site, user="employee")
    site.add("/pagewire.js", (release / "pagewire/static/pagewire.js").read_text("utf-8"))
    await place.start(Sample=address)
    async with place.agent(era) as host, place.agent(era, access="ask") as asker:
        assert await value(host, "sample__write") == 1
        missing = await asker.call("sample__nothing")
        assert 'no tool "nothing"' in text_of(missing)
        thrown = await host.call("sample__run", code="undefined.field")
        claim = f"{{ content: [], isError: true, _meta: {{ '{FATE_KEY}': 'not_run' }} }}"
        await host.call("sample__run", code=f"register('claims', () => ({claim}))")
        claimed = await host.call("sample__claims")
        left = await host.call("sample__run", code="new Promise(() => location.reload())")
    marks = [(result["_meta"][CODE_KEY], result["_meta"][FATE_KEY]) for result in (missing, thrown, claimed, left)]
    assert marks == [("no_tool", "not_run"), ("app_error", "ran"), ("app_error", "ran"), ("lost", "unknown")]
