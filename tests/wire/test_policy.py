"""The policy's rules, and that both languages match names alike."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagewire.wire.headers import Welcome
from pagewire.wire.limits import MAX_FRAME, MAX_SHARES
from pagewire.wire.policy import LEVELS, MAX_POLICY, Policy
from pagewire.wire.records import BadRecord
from pagewire.wire.standing import Person, Standing
from tests.support.bundle import ROOT

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
NAMES = st.text("aB_.", min_size=1, max_size=7)
PATTERNS = st.text("Ab_.**", min_size=1, max_size=5)
URLS = st.sampled_from(["https://a.test", "https://a.test/v1", "https://b.a.test/v1", "http://a.test"])
POLICIES = st.builds(
    Policy,
    access=st.sampled_from(LEVELS),
    life=st.none() | st.integers(60, 10**6),
    deny=st.none() | st.lists(PATTERNS, max_size=2),
    ask=st.none() | st.lists(PATTERNS, max_size=2),
    page_tools=st.booleans(),
    teaching=st.booleans(),
    endpoints=st.none() | st.lists(URLS | st.just("https://*.a.test"), max_size=2),
)


def test_both_languages_match_names_as_a_regular_expression_would():
    cases = []

    @quick
    @given(PATTERNS, st.lists(NAMES, min_size=5, max_size=5))
    def collect(pattern, names):
        cases.extend([pattern, name] for name in [*names, pattern.replace("*", names[0])])

    collect()
    program = """
        import { readFileSync } from "node:fs";
        import { denies, NO_POLICY } from "./page_script/src/wire/policy.ts";
        const cases = JSON.parse(readFileSync(0));
        console.log(JSON.stringify(cases.map(([rule, name]) => denies({ ...NO_POLICY, deny: [rule] }, name))));"""
    page = subprocess.check_output(
        ["node", "--input-type=module", "-e", program], input=json.dumps(cases).encode(), cwd=ROOT
    )
    expected = [
        bool(re.fullmatch(f".*__{'.*'.join(map(re.escape, rule.split('*')))}", f"__{name}", re.IGNORECASE))
        for rule, name in cases
    ]
    assert json.loads(page) == [Policy(deny=[rule]).denies(name) for rule, name in cases] == expected
    assert set(expected) == {True, False}


def test_a_pattern_of_many_stars_is_quick():
    assert not Policy(deny=["*a" * 99 + "b"]).denies("a" * 100_000)


@quick
@given(POLICIES)
def test_a_policy_crosses_the_wire_unchanged(policy):
    standing = Standing(Person("id", "Ann"), policy, {"digest": "revoked"})
    assert Standing.unpack(standing.pack()) == standing


@quick
@given(POLICIES, POLICIES, NAMES, URLS)
def test_two_policies_together_allow_nothing_that_one_forbids(first, second, name, url):
    both = first.within(second)
    assert both.denies(name) == (first.denies(name) or second.denies(name))
    assert both.always_asks(name) == (first.always_asks(name) or second.always_asks(name))
    assert both.allows_endpoint(url) <= (first.allows_endpoint(url) and second.allows_endpoint(url))
    assert (both.lower("full"), both.shorten(None)) == (first.lower(second.access), first.shorten(second.life))
    assert both.teaching == (first.teaching and second.teaching)


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://llm.example.com/v1", True),
        (" HTTPS://LLM.example.com:443/v1/chat/ ", True),
        ("https://eu.models.example.com/any", True),
        ("https://llm.example.com/v10", False),
        ("http://llm.example.com/v1", False),
        ("https://llm.example.com:8443/v1", False),
        ("https://llm.example.com.other.test/v1", False),
        ("https://llm.example.com@other.test/v1", False),
        ("https://other.test/.models.example.com", False),
        ("https://llm.example.com/v1/%2e%2e/other", False),
        ("llm.example.com/v1", False),
    ],
)
def test_an_endpoint_is_allowed_at_or_under_an_entry(url, allowed):
    policy = Policy(endpoints=["https://llm.example.com/v1/", "https://*.models.example.com"])
    assert (policy.allows_endpoint(url), Policy(endpoints=[]).allows_endpoint(url)) == (allowed, False)


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ({"denied": ["a"]}, "'denied'"),
        ({"access": "all"}, '"access"'),
        ({"life": 8}, '"life"'),
        ({"life": "8h"}, '"life" must be a whole number of seconds'),
        ({"deny": "delete_*"}, '"deny"'),
        ({"ask": [1]}, '"ask"'),
        ({"deny": ["a"] * 201}, "at most 200"),
        ({"deny": ["a" * 200] * 200}, f"{MAX_POLICY} bytes"),
        ({"endpoints": ["llm.example.com"]}, '"endpoints"'),
        ({"deny": ["delete_*\u200b"]}, "cannot be seen"),
        ({"by": "\x1b[32mIT"}, "cannot be seen"),
        ([], "JSON object"),
    ],
)
def test_a_slip_in_a_written_policy_is_named(written, named):
    with pytest.raises(BadRecord, match=named):
        Policy.parse(written)


def test_a_written_policy_is_trimmed_and_a_later_relay_s_rules_are_ignored():
    assert Policy.parse({"deny": [" a ", ""], "by": " IT\xa0\nteam"}).write() == {"deny": ["a"], "by": "IT team"}
    assert Policy.read({"later": 1}) == Policy()


def test_the_largest_standing_is_one_frame():
    policy = Policy.parse({"deny": ["a" * 196] * 80})
    ended = {f"{number:022}": "disabled" for number in range(MAX_SHARES)}
    assert len(Welcome(2**52, 2**52).pack(Standing(Person(*["字" * 256] * 3), policy, ended).pack())) < MAX_FRAME
