import pytest

from tests.faults.fuzz import fuzz
from tests.faults.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_a_short_run_finds_nothing(target):
    _, branches, findings = fuzz(target, seed=1, inputs=1500)
    assert findings == {}
    assert branches > 50


@pytest.mark.parametrize(
    ("target", "data"),
    [("frames", b'{"t":"req","x":"a.1","to":"","load":"load","i":0,"of":1}\n{"ttl":%b}\n' % (b"9" * 400))],
    ids=["a ttl too large for a float"],
)
def test_what_longer_runs_found_is_refused_cleanly(target, data):
    TARGETS[target]()[1](data)


def test_the_fuzzer_finds_a_planted_fault(monkeypatch):
    monkeypatch.setitem(TARGETS, "planted", lambda: ([b'{"a":1}'], lambda data: 1 / (b"null" not in data)))
    [place] = fuzz("planted", seed=1, inputs=500)[2]
    assert place.startswith("ZeroDivisionError")
