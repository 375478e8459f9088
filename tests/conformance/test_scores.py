"""What `scripts/conformance` prints."""

import subprocess
import sys

import pytest

from tests.conformance.suite import BEYOND_LEGACY, score
from tests.support.bundle import ROOT

pytestmark = pytest.mark.timeout(600)


def scores(*options):
    done = subprocess.run([sys.executable, ROOT / "scripts/conformance", *options], stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout.splitlines()


def test_a_page_passes_every_scenario():
    assert scores("--kind", "2.x-serve") == ["2.x-serve 2025-11-25 30/30", "2.x-serve 2026-07-28 37/37"]


@pytest.mark.full
def test_each_kind_of_app_scores_as_the_docs_say():
    lines = scores()
    page = (ROOT / "docs/conformance.md").read_text(encoding="utf-8")
    assert len(lines) == 8
    assert "\n".join(lines) in page
    assert all(scenario in page for scenarios in BEYOND_LEGACY.values() for scenario in scenarios)


@pytest.mark.full
def test_reordered_and_repeated_messages_cost_no_scenario():
    assert scores("--faults", "--kind", "2.x-serve") == ["2.x-serve 2025-11-25 30/30", "2.x-serve 2026-07-28 37/37"]


@pytest.mark.full
@pytest.mark.parametrize("relay", [[], ["--faults"]], ids=["one machine", "lambdas"])
@pytest.mark.parametrize("transport", ["https-stream", "https-polling"])
def test_plain_https_costs_no_scenario(relay, transport):
    lines = scores(*relay, "--transport", transport, "--kind", "2.x-serve", "--kind", "python")
    assert len(lines) == 4
    assert "\n".join(lines) in (ROOT / "docs/conformance.md").read_text(encoding="utf-8")


async def test_a_url_that_serves_nothing_scores_nothing(site):
    assert str(await score("nothing", site.url, "2025-11-25")) == "nothing 2025-11-25 0/30"
