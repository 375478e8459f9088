"""A Python program on a company's relay: signing in, and the policy."""

import asyncio
import json
import logging
import re
import stat
import time
from contextlib import asynccontextmanager
from subprocess import PIPE

import httpx2
import keyring
import keyring.backend
import keyring.backends.fail
import pytest
from mcp import Client

import pagewire
from pagewire import signin
from pagewire.credentials import Credentials
from pagewire.files import NewerFormat
from pagewire.network.problems import not_a_relay
from pagewire.pairing import redeem
from pagewire.wire.policy import Policy
from pagewire.wire.standing import Person
from pagewire_cli.doctor import examine
from tests.apps.kinds import server_with_tools
from tests.company.relay import new_browser, program
from tests.network.authorities import Authority, tls_front
from tests.support.host import ERAS, eventually, plain_host, text_of
from tests.support.processes import command

pytestmark = pytest.mark.full

HOURS_8 = 8 * 3600
LIMITS = Policy(access="ask", life=HOURS_8, by="IT Security")


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get(username)

    def set_password(self, service, username, password):
        self.entries[username] = password

    def delete_password(self, service, username):
        del self.entries[username]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A machine with no keychain and no screen, on which nobody has signed in."""
    monkeypatch.setenv("PAGEWIRE_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("keyring.core._keyring_backend", keyring.backends.fail.Keyring())
    return tmp_path


@pytest.fixture
async def opened(provider, monkeypatch):
    """The machine gets a browser, in which `employee` signs in. Lists the addresses that were opened."""
    urls, loop = [], asyncio.get_running_loop()

    def open_browser(url):
        urls.append(url)
        asyncio.run_coroutine_threadsafe(browse(provider, url), loop).result()

    monkeypatch.setenv("BROWSER", "played")
    monkeypatch.setattr("webbrowser.open", open_browser)
    return urls


async def browse(provider, url, account="employee"):
    async with new_browser() as browser:
        return await provider.visit(browser, url, account)


def code_on(page):
    return re.search(r"<textarea[^>]*>(.*?)</textarea>", page.text)[1]


@asynccontextmanager
async def run(*arguments):
    async with command(*arguments, stdin=PIPE, stderr=PIPE) as process:
        yield process


async def test_a_person_signs_in_once_through_the_browser(company, opened, home):
    for _ in range(2):
        async with pagewire.connect(server_with_tools([]), company.url, sign_in=True) as session:
            async with Client((await session.share()).url) as host:
                assert (await host.call_tool("look", {})).content[0].text == "seen"
            assert session.person.email == "employee@example.com"
    (kept,) = home.rglob("*.json")
    assert (len(opened), stat.S_IMODE(kept.stat().st_mode)) == (1, 0o600)


async def test_a_keychain_holds_the_credential_until_signing_out_ends_it(company, opened, home):
    keyring.set_keyring(keychain := MemoryKeyring())
    await pagewire.sign_in(company.url + "/")
    (credential,) = keychain.entries.values()
    assert credential not in next(home.rglob("*.json")).read_text()
    assert (await Credentials(company.url).load()).credential == credential
    assert await Credentials(company.url, admin=True).load() is None

    assert str(await pagewire.sign_out(company.url)) == "Employee"
    assert (keychain.entries, list(home.rglob("*.json"))) == ({}, [])
    with pytest.raises(pagewire.SignInRefused, match="Sign in again"):
        async with program(company.url, credential):
            pass


async def test_a_program_with_no_terminal_is_told_how_to_sign_in(company):
    with pytest.raises(pagewire.SignInRefused, match=f"pagewire signin {company.url}") as refusal:
        async with pagewire.connect(server_with_tools([]), company.url):
            pass
    assert refusal.value.why == "none"


async def test_a_damaged_sign_in_is_made_anew_and_a_newer_one_is_left_alone(company, opened, home):
    await pagewire.sign_in(company.url)
    (kept,) = home.rglob("*.json")
    kept.write_text('{"format": 1, "cred')
    async with pagewire.connect(server_with_tools([]), company.url, sign_in=True):
        assert len(opened) == 2
    kept.write_text('{"format": 2}')
    with pytest.raises(NewerFormat):
        await pagewire.sign_in(company.url)
    assert (len(opened), kept.read_text()) == (2, '{"format": 2}')


async def test_a_request_for_another_sign_in_does_not_end_the_wait(company, provider):
    async def open_url(url):
        redirect = signin._query(url)["redirect"]
        async with new_browser() as browser:
            assert (await browser.get(f"{redirect}?code=a&state=b")).status_code == 400
        assert "You are signed in" in (await browse(provider, url)).text

    assert (await signin.through_browser(company.url, open_url)).person.name == "Employee"


async def test_a_blocked_person_reads_why_in_the_browser_and_in_the_program(company, provider):
    async def open_url(url):
        assert "blocked you" in (await browse(provider, url)).text

    await company.sign_in()
    company.rules.block(company.person_id("employee"), "administrator")
    with pytest.raises(pagewire.SignInFailed, match="blocked you"):
        await signin.through_browser(company.url, open_url)


async def test_a_code_works_only_for_the_attempt_that_asked(company, provider):
    asked, other = signin.Attempt(company.url), signin.Attempt(company.url)
    with pytest.raises(pagewire.SignInFailed, match="Paste the code"):
        await asked.finish(" \n")
    with pytest.raises(pagewire.SignInFailed, match="does not work"):
        await other.finish(code_on(await browse(provider, asked.url)))


async def test_the_command_takes_a_pasted_code_and_the_doctor_then_passes_under_a_policy(company, provider):
    company.rules.set_policy(Policy(access="read", life=300, ask=["*"]))
    async with run("doctor", company.url) as doctor:
        assert f"pagewire signin {company.url}" in (await doctor.communicate())[0].decode()
    async with run("signin", f"{company.url}/me/mcp") as process:
        url = await anext(line.decode().strip() async for line in process.stderr if b"/signin?" in line)
        code = code_on(await browse(provider, url))
        said, _ = await process.communicate(f" {code[:9]} {code[9:]} \r\n".encode())
        assert (said, process.returncode) == (b"Signed in as Employee.\n", 0)
    async with run("doctor", company.url) as doctor:
        said = (await doctor.communicate())[0].decode()
        assert "The relay works." in said and "Signed in as Employee." in said, said
    company.rules.set_policy(Policy(deny=["e*"]))
    async with run("doctor", company.url) as doctor:
        assert re.search("FAIL +check the policy.*\n +The policy denies echo", (await doctor.communicate())[0].decode())
    company.rules.block(company.person_id("employee"), "administrator")
    async with run("doctor", company.url) as doctor:
        said = (await doctor.communicate())[0].decode()
        assert re.search("FAIL +sign in.*\n +An administrator has blocked you", said) and "join key" not in said, said
    async with run("signout", company.url) as process:
        assert (await process.communicate())[0] == b"Signed out Employee.\n"


async def test_the_command_says_how_to_trust_a_private_certificate(company):
    async with (
        tls_front(Authority("Private").server("localhost"), company.relay.port) as port,
        run("signin", f"https://localhost:{port}") as process,
    ):
        assert b"PAGEWIRE_CA_FILE" in (await process.communicate())[1]


@pytest.mark.parametrize(("status", "cause"), [(502, "relay_down"), (404, "not_a_relay")])
def test_a_relay_that_is_down_behind_its_proxy_is_not_called_a_wrong_address(status, cause):
    answer = httpx2.Response(status, html="<h1>nginx</h1>", request=httpx2.Request("GET", "http://127.0.0.1/health"))
    assert not_a_relay(answer).problem.cause == cause


async def test_signing_in_to_a_relay_with_no_issuer_says_so(relay):
    with pytest.raises(pagewire.SignInFailed, match="has no sign-in"):
        await pagewire.sign_in(relay)


async def test_under_ask_and_8_hours_the_library_makes_no_full_or_longer_share(company):
    company.rules.set_policy(LIMITS)
    async with program(company.url, await company.credential()) as session:
        for terms in ({"access": "full"}, {"expires_in": HOURS_8 + 1}, {"expires_in": None}):
            with pytest.raises(pagewire.PolicyError, match="IT Security allows"):
                await session.share(**terms)
        assert session.shares == []

        share = await session.share(expires_in=60)
        for seconds in (HOURS_8 + 1, None):
            with pytest.raises(pagewire.PolicyError, match="8 hours"):
                await share.extend(seconds)
        await share.extend()
        assert share.expires == share.latest == pytest.approx(time.time() + HOURS_8, abs=60)
        with pytest.raises(pagewire.PolicyError):
            await share.extend()

        pairing = asyncio.create_task(redeem(company.url, await share.code(), lambda check: None))
        (await eventually(lambda: session.questions))[0].answer("once")
        assert (await pairing, session.shares) == (share.url, [share])

        share.access, share.expires = "full", None
        async with plain_host(share.url) as host:
            call = asyncio.create_task(host.call("write", note="a"))
            (await eventually(lambda: session.questions))[0].answer("deny")
            assert ((await call)["isError"], session.ran) == (True, [])
        await eventually(lambda: (share.access, share.expires) == ("ask", share.latest))


async def test_a_saved_share_is_restored_within_the_policy(company):
    credential = await company.credential()
    async with program(company.url, credential) as session:
        url = (await session.share(access="full", expires_in=None)).url
        saved = json.loads(json.dumps(session.snapshot()))
    assert credential not in json.dumps(saved)
    company.rules.set_policy(LIMITS)
    async with program(company.url, credential, saved=saved) as session:
        (share,) = session.shares
        assert (share.url, share.access, share.expires <= time.time() + HOURS_8) == (url, "ask", True)
        saved = session.snapshot()
    saved["shares"][0] |= {"access": "full", "expires": None, "since": time.time() + 10**6}
    (share,) = pagewire.Session(lambda share: None, relay=company.url, saved=saved).shares
    assert (share.access, share.expires <= time.time() + HOURS_8) == ("ask", True)


@pytest.mark.parametrize("era", ERAS)
async def test_a_new_policy_reaches_an_app_between_its_heartbeats(company, era):
    async with (
        program(company.url, await company.credential(), heartbeat=600) as session,
        plain_host((await session.share(access="full")).url, era) as host,
    ):
        assert text_of(await host.call("write", note="before")) == "wrote before"
        company.rules.set_policy(Policy(deny=["wri*"], by="IT Security"))

        async def is_hidden():
            return "write" not in [tool["name"] for tool in (await host.request("tools/list"))["result"]["tools"]]

        await eventually(is_hidden)
        assert "IT Security does not allow this tool" in text_of(await host.call("write", note="after"))
        assert session.ran == ["before"]


async def test_a_program_hears_that_an_administrator_revoked_its_share(company, caplog):
    async with program(company.url, await company.credential()) as session:
        revoked, kept = await session.share(name="Planner"), await session.share()
        with caplog.at_level(logging.WARNING, "pagewire"):
            company.rules.revoke(session.session_id, revoked.digest, "administrator")
            (ended,) = await eventually(lambda: session.ended)
        assert (ended.share, ended.why, session.shares) == (revoked, "revoked", [kept])
        assert "'Planner' has ended. An administrator revoked" in caplog.text


async def test_a_program_and_the_doctor_hear_that_shares_are_held(company, provider, capsys):
    made = await company.sign_in()
    credential = made["credential"]
    await Credentials(company.url)._save(signin.SignIn(credential, Person(**made["person"])))
    async with program(company.url, credential) as session:
        await provider.set_down(True)
        company.age(credential, 3601)
        await eventually(lambda: session.held)
        assert await examine(company.url, None, None, 30) == 1
        assert re.search("FAIL +sign in.*\n.*out of reach", capsys.readouterr().out)
        await provider.set_down(False)
        company.age(credential, 31)
        await eventually(lambda: not session.held)


async def test_shares_stay_with_their_person_through_sign_ins(company):
    async with program(company.url, await company.credential()) as session:
        share = await session.share()
        await session.sign_in(await company.credential())
        async with plain_host(share.url) as host:
            assert text_of(await host.call("look")) == "seen"
            await session.sign_in(await company.credential("manager"))
            assert (session.person.name, session.shares) == ("Manager", [])
        async with plain_host((await session.share()).url) as host:
            assert text_of(await host.call("look")) == "seen"
            await session.sign_out()
            assert (await host.post("tools/list")).status_code == 404
        await eventually(lambda: session.refusal == "none")
