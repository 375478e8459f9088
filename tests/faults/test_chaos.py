from itertools import product

import pytest

from tests.faults import chaos
from tests.faults.ledger import Ledger, Write


@pytest.mark.full
@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    ("transport", "relay"), [("websocket", "lambdas"), *product(["https-stream", "https-polling"], chaos.RELAYS)]
)
async def test_the_promises_hold_in_a_short_storm(browser, transport, relay):
    ledger, struck = await chaos.run(browser, writes=400, seed=7, transport=transport, kind=relay)

    assert {name: culprits for name, culprits in ledger.breaches().items() if culprits} == {}
    assert sum(write.told == "succeeded" for write in ledger.writes) > 280
    assert {name for name, *_ in ledger.upsets} == {
        "reload",
        "freeze",
        "kill",
        "restart",
        "empty",
        "slow",
        "stall",
        "outage",
    }
    assert ({"delay", "duplicate", "drop", "throttle", "unsure"} <= set(struck)) == (relay == "lambdas")


@pytest.mark.parametrize(
    ("write", "runs", "breach"),
    [
        (Write("a", "page", 1, 2, "succeeded"), 2, "ran twice"),
        (Write("a", "page", 1, 2, "succeeded", misdelivered=True), 1, "reached the wrong host"),
        (Write("a", "page", 1, 2, "hung"), 0, "hung"),
        (Write("a", "page", 1, 2, "succeeded"), 0, "succeeded without running"),
        (Write("a", "page", 1, 2, "not_run"), 1, 'ran after "not_run"'),
        (Write("a", "page", 1, 1.2, "unknown"), 1, "started after its host was answered"),
        (Write("a", "page", 3, 4, "unknown"), 1, "failed on transport faults alone"),
        (Write("a", "python", 1, 2, "unknown"), 1, "failed on transport faults alone"),
        (Write("a", "page", 1, 2, "cut off"), 1, "failed on transport faults alone"),
    ],
)
def test_the_ledger_notices_each_broken_promise(write, runs, breach):
    assert Ledger([write], {"a": runs}, {"a": 1.5}, [("reload", 0, 2)]).breaches()[breach] == [write]
