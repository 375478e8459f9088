"""Chat knows from a call's fate whether it ran, and never repeats by itself a write that may have."""

import pytest
from mcp import MCPError
from mcp_types import CallToolResult, TextContent

import pagewire
from mobile_shell.chat import fates
from mobile_shell.chat.entries import ToolCall
from mobile_shell.chat.host import Host
from pagewire.wire.failures import CODE_KEY, FATE_KEY
from pagewire.wire.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, PARSE_ERROR
from pagewire.wire.limits import MAX_RESULT
from tests.chat.desk import Calendar, Desk
from tests.chat.scripted_model import calls, refuses, says
from tests.shell.conftest import native_shell
from tests.shell.rig import open_app, page

WRITE = """<script>(function register() {
  if (!document.modelContext) return setTimeout(register, 20);
  window.writes = 0;
  document.modelContext.registerTool({ name: "write", description: "write", execute() { writes++; %s } });
})()</script>"""
BAD_RESULTS = {
    "circular": "const loop = {}; loop.self = loop; return loop",
    "too large": f"return 'x'.repeat({MAX_RESULT + 2 * 2**20})",
}


async def ask_three_times(desk, model, tool):
    """The model repeats its call in the next step, and again after a retry. Returns the calls' states and fates."""
    desk.host.configure(model.endpoint, confirm_writes=False)
    model.will(calls((tool, {})), calls((tool, {})), refuses(429), calls((tool, {})), says("Done."))
    await desk.host.send("Go")
    await desk.decline_repeats()
    desk.host.resume()
    await desk.decline_repeats()
    return [(call.state, call.fate) for call in desk.all(ToolCall)]


RAN_ONCE = [("done", "ran"), ("skipped", "not_run"), ("skipped", "not_run")]


@pytest.fixture
async def tab_desk(relay, context, tmp_path):
    async with native_shell(context, tmp_path / "shell", relay=relay) as shell:
        desk = Desk(Host(shell.store, shell.workspace))
        desk.shell = shell
        yield desk
        await desk.host.close()


@pytest.mark.parametrize("way", ["own tab", "share"])
@pytest.mark.parametrize("result", ["circular", pytest.param("too large", marks=pytest.mark.full)])
async def test_a_pages_write_whose_result_cannot_be_sent_ran_and_is_not_repeated(tab_desk, model, site, result, way):
    shell = tab_desk.shell
    tab = await open_app(shell, page(site, shell, body=WRITE % BAD_RESULTS[result], tools=False))
    tool = "sample__write"
    if way == "share":
        source = await tab_desk.host.library.add((await shell.grants.share_workspace(access="full")).url)
        tool = f"{source.id}__{tool}"
    assert await ask_three_times(tab_desk, model, tool) == RAN_ONCE
    assert await shell.surface.make_control.page_of(tab).evaluate("writes") == 1
    assert "The call ran." in model.results()[0]


async def test_a_pages_own_error_is_a_failure_that_may_have_written_all_the_same(tab_desk, model, site):
    shell = tab_desk.shell
    await open_app(shell, page(site, shell, body=WRITE % "throw TypeError('Failed to fetch')", tools=False))
    assert (await ask_three_times(tab_desk, model, "sample__write")) == [("failed", "ran"), *RAN_ONCE[1:]]


async def test_a_programs_write_whose_result_is_over_the_limit_ran_and_is_not_repeated(desk, model, relay):
    remote = Calendar("Team")

    @remote.server.tool(structured_output=False)
    def export() -> str:
        remote.log.append("exported")
        return "x" * MAX_RESULT

    async with pagewire.connect(remote.server, relay=relay) as session:
        await desk.host.library.add((await session.share(access="full")).url)
        assert await ask_three_times(desk, model, "team__export") == RAN_ONCE
    assert remote.log == ["exported"]


@pytest.mark.parametrize(
    ("marks", "from_share", "fate", "by_app"),
    [
        (None, False, "ran", True),
        (None, True, "unknown", False),
        ({FATE_KEY: "ran", CODE_KEY: "app_error"}, True, "ran", True),
        ({FATE_KEY: "ran", CODE_KEY: "unavailable"}, True, "ran", True),
        ({FATE_KEY: "ran", CODE_KEY: "bad_result"}, True, "ran", False),
        ({FATE_KEY: "not_run", CODE_KEY: "denied"}, True, "not_run", False),
        ({FATE_KEY: "unknown", CODE_KEY: "app_error"}, True, "unknown", False),
        ({FATE_KEY: ["from a later release"]}, False, "unknown", False),
    ],
)
def test_a_tool_errors_fate_does_not_depend_on_its_words(marks, from_share, fate, by_app):
    result = CallToolResult(content=[TextContent(text="The call did not run.")], is_error=True, _meta=marks)
    verdict = fates.of_result(result, from_share=from_share)
    assert (verdict.fate, verdict.by_app) == (fate, by_app)


@pytest.mark.parametrize(
    ("trouble", "fate"),
    [
        (OSError(), "unknown"),
        (MCPError(METHOD_NOT_FOUND, "Not Found"), "unknown"),
        (MCPError(INTERNAL_ERROR, "Broken"), "unknown"),
        (MCPError(PARSE_ERROR, "The reply cannot be read"), "unknown"),
        (MCPError(INVALID_PARAMS, "No such day"), "ran"),
        (MCPError(INTERNAL_ERROR, "Broken", {FATE_KEY: "ran", CODE_KEY: "app_error"}), "unknown"),
        (MCPError(INTERNAL_ERROR, "Away", {FATE_KEY: "not_run", CODE_KEY: "away"}), "not_run"),
        (MCPError(INVALID_PARAMS, "Used", {FATE_KEY: "unknown", CODE_KEY: "bad_state"}), "unknown"),
    ],
)
def test_a_protocol_errors_fate_is_unknown_unless_the_server_settles_it(trouble, fate):
    assert fates.of_exception(trouble).fate == fate
