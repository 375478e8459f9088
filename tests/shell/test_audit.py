"""What the relay records of calls that the shell serves."""

import pytest

from tests.relay.conftest import embedded
from tests.shell.conftest import native_shell
from tests.shell.rig import agent, open_app, page, refusal, value
from tests.support.host import ERAS, eventually


@pytest.mark.parametrize("era", ERAS)
async def test_a_call_is_audited_with_its_tabs_origin_and_user(context, site, other_site, tmp_path, era):
    async with embedded() as relay, native_shell(context, tmp_path, relay=relay.url) as shell:
        tab = await open_app(shell, page(site, shell, user="employee"))
        await open_app(shell, page(other_site, shell, user="长" * 3000), "Other")
        async with agent(shell, era) as host, agent(shell, era, tab=tab, access="read") as reader:
            await value(host, "sample__write")
            await value(host, "call_tool", name="other__write")
            await host.call("list_apps")
            await refusal(reader, "write")

        def calls():
            return [(e["tool"], e["origin"], e["user"], e["outcome"]) for e in relay.events("call") if e["tool"]]

        await eventually(lambda: len(calls()) == 4)
        assert calls() == [
            ("sample__write", site.url, "employee", "ok"),
            ("other__write", other_site.url, "长" * 128, "ok"),
            ("list_apps", None, None, "ok"),
            ("write", site.url, "employee", "denied"),
        ]
