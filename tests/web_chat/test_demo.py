"""`pagewire demo --host`."""

import argparse
import sys
from subprocess import PIPE, STDOUT

import pytest

from pagewire_cli.demo.phone import own_address
from scripts.environment import ROOT
from tests.support.processes import process_group


@pytest.mark.full
@pytest.mark.timeout(400)
async def test_a_phone_on_the_network_chats_and_cannot_reach_the_shell(tmp_path):
    computer = ("unshare", "--user", "--map-root-user", "--net", sys.executable, "-m", "tests.web_chat.lan", tmp_path)
    async with process_group(*computer, cwd=ROOT, stdout=PIPE, stderr=STDOUT) as process:
        output = (await process.stdout.read()).decode()
        assert await process.wait() == 0, output
    assert "The phone reaches only the relay and the chat." in output


@pytest.mark.parametrize(
    ("address", "words"),
    [("0.0.0.0", "a phone cannot dial"), ("laptop", "not an IPv4 address"), ("192.0.2.77", "not an address of this")],
)
def test_an_address_that_no_phone_could_use_is_refused(address, words):
    with pytest.raises(argparse.ArgumentTypeError, match=words):
        own_address(address)
