"""A relay with no issuer, the options that give it one, and what that does to earlier apps and rows."""

import asyncio
import os
import re
import subprocess
import sys

import pytest

from pagewire.wire.standing import REFUSALS
from relay_lambda.company.settings import GOOGLE, CompanySettings
from relay_lambda.settings import BadSetting, RelayTimeouts
from tests.company.relay import Defiant, company_relay, new_browser, program, relay_options, sign_in
from tests.company.traffic import is_gone, works
from tests.relay.conftest import embedded
from tests.relay.puppet import Puppet
from tests.releases.conftest import release  # noqa: F401
from tests.releases.test_apps import PROGRAM
from tests.support.bundle import ROOT
from tests.support.oidc import CLIENT_SECRET
from tests.support.processes import command, printed, relay_process

USED = """
import asyncio, sys
import pagewire_cli.relay
from relay_lambda.local import local_relay
from tests.relay.puppet import Puppet, modern
import httpx2

async def main():
    async with local_relay() as relay, Puppet(relay.url) as app, httpx2.AsyncClient(trust_env=False) as http:
        sent = asyncio.create_task(http.post(app.url, **modern()))
        await app.answer(await app.request())
        (await sent).raise_for_status()

asyncio.run(main())
print(*sys.modules)
"""
IDENTITY = re.compile(r"authlib|joserfc|relay_lambda\.(?:.*company|oauth|admin|aws_front|.*records|front\.enforcement)")


@pytest.mark.full
def test_a_relay_with_no_issuer_loads_none_of_this():
    loaded = subprocess.check_output([sys.executable, "-c", USED], text=True, cwd=ROOT).split()
    assert "relay_lambda.front.forwarder" in loaded
    assert list(filter(IDENTITY.match, loaded)) == []


async def test_a_relay_with_no_issuer_ignores_a_credential_and_keeps_no_records(tmp_path):
    async with embedded(folder=tmp_path) as relay, Puppet(relay.url, signin="anything") as app, new_browser() as http:
        assert app.greeting["t"] == "welcome"
        assert "signIn" not in (await http.get(f"{relay.url}/health")).json()
        assert (await http.get(f"{relay.url}/signin")).status_code == 404
    assert "person" not in relay.events("share")[0]
    assert list(tmp_path.glob("company*")) == []


async def test_shares_from_before_the_issuer_end_and_their_session_goes_on(provider, tmp_path):
    async with embedded(folder=tmp_path) as before, Puppet(before.url) as earlier:
        assert not await is_gone(earlier.url)
    options = {"folder": tmp_path, "timeouts": RelayTimeouts(grace=0)}
    async with company_relay(provider, before.port, relay=options) as company:
        assert earlier.digest in company.relay.store.session(earlier.session).shares
        assert await is_gone(earlier.url)
        async with Defiant(company.url, signin=await company.credential(), **earlier.row) as app:
            assert app.standing["ended"] == {earlier.digest: "revoked"}


@pytest.mark.full
async def test_a_released_library_is_told_why_it_is_refused(company, release):  # noqa: F811
    arguments = ["-c", PROGRAM, company.url, ROOT / "tests/apps/kinds.py"]
    process = await asyncio.create_subprocess_exec(sys.executable, *arguments, cwd=release, stderr=subprocess.PIPE)
    errors = (await process.communicate())[1].decode()
    assert (str(release) in errors, REFUSALS["none"] in errors) == (True, True)


@pytest.mark.full
async def test_a_released_page_script_is_told_why_it_is_refused(company, release, context, site):  # noqa: F811
    site.add("/pinned.js", (release / "pagewire/static/pagewire.js").read_text(encoding="utf-8"))
    page = await context.new_page()
    await page.goto(site.add("/old", f'<!doctype html><script src="/pinned.js" data-relay="{company.url}"></script>'))
    refused = await page.evaluate("Pagewire.connect().then((session) => session.share()).catch(String)")
    assert REFUSALS["none"] in refused


@pytest.mark.full
async def test_the_command_reads_a_secret_as_an_editor_saves_it(provider, tmp_path):
    (secret := tmp_path / "secret.txt").write_text(f"\ufeff{CLIENT_SECRET}\r\n", encoding="utf-8")
    options = [*relay_options(provider), "--client-secret-file", str(secret)]
    async with relay_process(*options, env=os.environ | {"PAGEWIRE_HOME": str(tmp_path)}) as url:
        await provider.allow_redirect(f"{url}/signin/callback")
        async with program(url, (await sign_in(provider, url))["credential"]) as app:
            assert await works((await app.share()).url)
    assert (tmp_path / "relays/company.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.full
async def test_the_command_warns_of_settings_that_cannot_work_and_refuses_an_empty_secret(provider, tmp_path):
    options = ["relay", "--port", "0", "--issuer", f"{provider.issuer}/realm", "--client-id", "relay", "--outage", "10"]
    environment = os.environ | {"PAGEWIRE_HOME": str(tmp_path)}
    async with command(*options, env=environment) as process:
        for words in ("no --admin-group", "--outage has no effect", "check the issuer"):
            assert words in await printed(process, "Warning")
    (secret := tmp_path / "secret.txt").write_text("\n")
    async with command(
        *options, "--client-secret-file", str(secret), env=environment, stderr=subprocess.PIPE
    ) as process:
        assert b"secret.txt is empty" in await process.stderr.read()


async def test_sign_in_options_without_an_issuer_start_no_open_relay():
    async with command("relay", "--port", "0", "--user-group", "staff", stderr=subprocess.PIPE) as process:
        assert b"need an issuer" in await process.stderr.read()
        assert await process.wait() == 2


@pytest.mark.parametrize(
    ("variables", "fault"),
    [
        ({"ISSUER": "http://login.example.com"}, "must look like https://"),
        ({"ISSUER": GOOGLE}, "name your domain"),
        ({"CLIENT_ID": " "}, "--client-id"),
        ({"RECHECK": "5m"}, "number of seconds"),
        ({"OUTAGE": "inf"}, "outage must be"),
        ({"TRUST_EMAIL": "yes"}, "true or false"),
        ({"SIGNIN_PARAMETERS": "redirect_uri=x"}, "redirect_uri itself"),
        ({"SIGNIN_PARAMETERS": "scope=email"}, "must hold openid"),
    ],
)
def test_a_bad_setting_is_named(variables, fault):
    given = {"ISSUER": "https://login.example.com", "CLIENT_ID": "relay"} | variables
    with pytest.raises(BadSetting, match=fault):
        CompanySettings.read({f"PAGEWIRE_{name}": value for name, value in given.items()})
