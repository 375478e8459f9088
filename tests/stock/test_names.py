"""What must work for any app names none, and the shipped adapters are sound."""

import re

import pytest

from mobile_shell.model.adapter import shipped_names
from pagewire.adapters import describe, load
from scripts.environment import ROOT
from tests.stock.by_adapters import SHIPPED

# The apps' names, and the names that only their pages use.
OWN_WORDS = re.compile(
    r"django|gitea|roundup|piccolo|csrfmiddlewaretoken|changelist|result_list|user-tools|_selected_action"
    r"|itemSynopsis|__login_name|@(csrf|action|template|note)\b|form-fetch-action|issue-sidebar",
    re.IGNORECASE,
)


def test_the_engine_the_recorder_and_inference_name_no_app():
    sources = [
        *(ROOT / "page_script/src").rglob("*.ts"),
        *(ROOT / "pagewire/adapters").glob("*.py"),
        *(ROOT / "mobile_shell/teach").rglob("*.py"),
        ROOT / "pagewire/static/pagewire-engine.js",
    ]
    assert len(sources) > 50
    named = {str(path.relative_to(ROOT)): OWN_WORDS.search(path.read_text("utf-8")) for path in sources}
    assert {name: found[0] for name, found in named.items() if found} == {}


def test_each_shipped_adapter_is_tried_on_its_app():
    assert sorted(shipped_names()) == sorted(SHIPPED.values())


@pytest.mark.parametrize("name", SHIPPED.values())
def test_a_shipped_adapter_is_valid_and_its_searches_only_read(name):
    tools = describe(load((ROOT / f"pagewire/adapters/shipped/{name}.json").read_bytes()))
    reading = [tool.name for tool in tools if tool.name.startswith(("search_", "read_", "list_", "describe_"))]
    assert [tool.name for tool in tools if tool.only_reads] == reading
