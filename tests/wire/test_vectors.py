import json
from pathlib import Path

import pytest

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", VECTORS)
def test_vector(end, name):
    call, expected = VECTORS[name]
    assert end(*call) == expected


def test_both_ends_take_the_same_methods_for_reads(python, page):
    assert page("reads") == python("reads")
