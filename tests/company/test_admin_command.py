"""`pagewire admin`, against a running relay."""

import asyncio
import json
import os
import re
from functools import partial

import pytest

from pagewire import credentials
from pagewire.wire.tokens import digest, share_id
from tests.company.admin_support import has_ended, pagewire_admin, sharing
from tests.company.crowd import add_person, fill, token_of
from tests.company.relay import new_browser
from tests.support.host import eventually
from tests.support.processes import command

HOSTILE = "Eve\x1b[2J\x1b]0;x\x07\r\nAAAA  Boss <boss@example.com>\u202e\x9b"


@pytest.fixture
def admin(capsys, monkeypatch, tmp_path):
    """Runs the command, and gives its exit code and all that it printed."""
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path))

    async def run(*arguments):
        return await pagewire_admin(*arguments), "".join(capsys.readouterr())

    return run


@pytest.fixture
def login(admin, company, provider, monkeypatch):
    async def as_account(account):
        async def browse(url):
            async with new_browser() as browser:
                await provider.visit(browser, url, account)

        monkeypatch.setattr(credentials, "_has_browser", lambda: True)
        monkeypatch.setattr(credentials, "_open", browse)
        return await admin("login", f" {company.url}/admin/ ")

    return as_account


async def test_an_administrator_signs_in_lists_revokes_blocks_and_signs_out(admin, login, company):
    assert await admin("people") == (1, "pagewire admin: You are not signed in. Run: pagewire admin login RELAY\n")
    assert "as Administrator <administrator@example.com>" in (await login("administrator"))[1]
    async with sharing(company.url, await company.credential()) as url:
        _, text = await admin("people", "--sharing")
        [share] = re.findall(
            r"Employee <employee@example.com>\n    (\S{8})  ask   ends 20.+ used never +program\n", text
        )
        assert url.split("/")[-2][22:] not in text
        assert (await admin("revoke", share))[0] == 0
        await eventually(partial(has_ended, url))
    assert (await admin("block", "employee@example.com"))[0] == 0
    assert "BLOCKED" in (await admin("people", "employee"))[1]
    assert (await admin("unblock", "employee@example.com"))[0] == 0
    assert json.loads((await admin("people", "--blocked", "--json"))[1]) == {"total": 0, "people": []}
    assert await admin("people", "--blocked") == (0, "Nobody is blocked.\n")
    assert await admin("logout") == (0, "Signed out.\n")
    assert (await admin("people"))[0] == 1


async def test_a_non_administrator_is_told_so_and_keeps_no_sign_in(admin, login, tmp_path):
    code, said = await login("employee")
    assert (code, "in no group that may administer: the claim groups holds staff" in said) == (1, True)
    assert not list(tmp_path.rglob("*.json"))


async def test_names_cannot_drive_the_terminal_or_pose_as_a_line(admin, login, company):
    await login("administrator")
    person = add_person(company.records, 1, HOSTILE)
    for arguments, lines in ((("people", "eve"), 2), (("block", person.id), 1), (("people", "eve", "--json"), 1)):
        code, text = await admin(*arguments)
        assert (code, text.count("\n")) == (0, lines)
        assert "Eve\\u001b[2J" in text
        assert text.replace("\n", "").isprintable()


async def test_an_id_that_starts_with_a_dash_works_and_a_long_list_is_whole(admin, login, company):
    await login("administrator")
    fill(company.records, 250)
    share = next(name for number in range(250) if (name := share_id(digest(token_of(number))))[0] == "-")
    assert (await admin("revoke", share, "--json"))[0] == 0
    assert len(company.rules.revoked()) == 1
    assert (await admin("people"))[1].endswith("50 of 251 people. Search, or list all with --limit 0.\n")
    assert len({each["id"] for each in json.loads((await admin("people", "--limit=0", "--json"))[1])["people"]}) == 251


async def test_the_policy_changes_only_in_the_rules_that_are_named(admin, login, company, tmp_path):
    await login("administrator")
    await admin("policy", "--access", "Ask", "--life", "8 hours", "--deny", "delete_*，drop", "--deny", "wipe")
    code, text = await admin("policy", "--no-teaching", "--endpoints", "none", "--by", "IT")
    assert (code, "Longest life    8 hours\n" in text) == (0, True)
    wanted = {"access": "ask", "life": 28800, "deny": ["delete_*", "drop", "wipe"], "teaching": False, "endpoints": []}
    assert company.rules.policy().write() | {"rev": 0} == wanted | {"by": "IT", "rev": 0}

    (file := tmp_path / "policy.json").write_text((await admin("policy", "--json"))[1], "utf-16")
    await admin("policy", "--life", "none", "--deny", "none", "--endpoints", "any", "--teaching")
    assert company.rules.policy().write() | {"rev": 0} == {"rev": 0, "access": "ask", "deny": [], "by": "IT"}
    await admin("policy", "--file", str(file))
    assert company.rules.policy().write() | {"rev": 0} == wanted | {"by": "IT", "rev": 0}

    for arguments, cause in (
        ("--life 8", "unit"),
        ("--life 5s", "60"),
        ("--deny delete_.*", "regular expression"),
        ("--file missing.json", "missing.json"),
    ):
        code, text = await admin("policy", *arguments.split())
        assert code and cause in text
    assert company.rules.policy().life == 28800


async def test_a_relay_with_no_issuer_is_named_as_such(admin, relay):
    code, text = await admin("login", relay)
    assert (code, "has no sign-in" in text) == (1, True)


@pytest.mark.full
async def test_on_a_machine_with_no_browser_a_code_is_pasted(company, provider, context, tmp_path):
    pipe, environment = asyncio.subprocess.PIPE, os.environ | {"PAGEWIRE_HOME": str(tmp_path)}
    async with command("admin", "login", company.url, "--paste", stdin=pipe, stderr=pipe, env=environment) as process:
        url = re.search(rb"http\S+", await process.stderr.readuntil(b"paste"))[0].decode()
        page = await context.new_page()
        await page.goto(url)
        await provider.sign_in(page, "administrator")
        code = await page.locator("#code").input_value()
        assert b"Signed in" in (await process.communicate(f"{code}\n".encode()))[0]
    async with command("admin", "policy", env=environment) as process:
        assert b"Highest access  full" in await process.stdout.read()
