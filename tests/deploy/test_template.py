"""What can be read from the template without building it."""

import re

import pytest

from relay_lambda.company.settings import GOOGLE, CompanySettings
from relay_lambda.origins import Origins
from relay_lambda.settings import split_list
from scripts.environment import ROOT

TEMPLATE = (ROOT / "infra/template.yaml").read_text()


@pytest.mark.parametrize(
    ("answer", "accepted"),
    [
        ("https://trips.example.com", True),
        ("https://a.example.com/, https://*.example.com:8443 http://intranet:*,app://*,file:,loopback", True),
        ("", False),
        ("trips.example.com", False),
        ("https://a.example.com;https://b.example.com", False),
        ("https://a*.example.com", False),
    ],
)
def test_the_deploy_takes_only_origins_that_the_relay_can_read(answer, accepted):
    assert bool(re.fullmatch(re.search(r"AllowedPattern: '(.+)'", TEMPLATE)[1], answer)) == accepted
    if accepted:
        assert Origins(split_list(answer)).allow(split_list(answer)[0].rstrip("/"))


@pytest.mark.parametrize(
    ("answer", "accepted"),
    [
        ("https://login.example.com/tenant/v2.0, relay, IT admins", True),
        (f"{GOOGLE},relay,it@example.com,example.com", True),
        (f"{GOOGLE},relay,it@example.com", False),
        ("https://login.example.com,relay", False),
        ("http://login.example.com,relay,admins", False),
    ],
)
def test_the_deploy_takes_only_a_provider_with_which_the_functions_start(answer, accepted):
    assert bool(re.fullmatch(re.findall(r"AllowedPattern: '(.+)'", TEMPLATE)[1], answer)) == accepted
    if accepted:
        names = "PAGEWIRE_ISSUER", "PAGEWIRE_CLIENT_ID", "PAGEWIRE_ADMIN_GROUP", "PAGEWIRE_USER_GROUP"
        assert CompanySettings.read(dict(zip(names, answer.split(","), strict=False))).client_id == "relay"


def test_no_partition_is_written_out():
    assert not re.search(r"arn:aws[:-]|(?<!lambda)\.amazonaws\.com|\.on\.aws", TEMPLATE)
