"""Python and Qt's pages accept and refuse the same certificates."""

import ssl

import httpx2
import pytest

from mobile_shell.launch import in_window
from pagewire.network import tls, trust
from tests.network.authorities import Authority, tls_front
from tests.network.outcomes import outcome
from tests.shell.conftest import TAB_TIMEOUTS
from tests.shell.engines import qt_display
from tests.shell.rig import page
from tests.support.host import eventually
from tests.support.shell import bare

HOST = "direct.test"


def leaf(issuer=None, host=HOST):
    return Authority(host, issuer=issuer, hosts=[host])


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """A server's context and its outcome, by name. The company's file also holds a server's certificate by mistake."""
    company, system, stranger = Authority("Company"), Authority("System"), Authority("Stranger")
    issuing, site, in_file = Authority("Issuing", issuer=company), leaf(company, "a.test"), leaf(stranger, "b.test")
    former = Authority("Former", days=-1)
    (tmp_path / "company.pem").write_text(in_file.pem + company.pem + former.pem)
    (tmp_path / "system.pem").write_text(system.pem)
    monkeypatch.setattr(tls, "_LINUX_STORES", [tmp_path / "none.pem", tmp_path / "system.pem"])
    monkeypatch.setenv("PAGEWIRE_CA_FILE", str(tmp_path / "company.pem"))
    monkeypatch.setattr(httpx2, "create_ssl_context", lambda **_: ssl.create_default_context(cadata=system.pem))
    tls._build.cache_clear()
    yield {
        "the company's": (company.server(HOST), "reached"),
        "by its issuing authority": (leaf(issuing).presented(issuing), "reached"),
        "the system's": (system.server(HOST), "reached"),
        "for another name": (company.server("other.test"), "wrong_name"),
        "expired": (company.server(HOST, days=-1), "expired"),
        "by an expired authority": (former.server(HOST), "expired"),
        "self-signed": (leaf().presented(), "untrusted"),
        "by a namesake": (Authority("Company").server(HOST), "untrusted"),
        "a stranger's, with the company's after it": (leaf(stranger).presented(company), "untrusted"),
        "signed by a server": (leaf(site).presented(site), "untrusted"),
        "signed by the server in the file": (leaf(in_file).presented(in_file), "untrusted"),
    }
    tls._build.cache_clear()


async def test_python_accepts_only_what_an_authority_vouches_for(cases, server):
    found = {}
    for name, (context, _) in cases.items():
        async with tls_front(context, server) as port:
            found[name] = await outcome(f"https://{HOST}:{port}")
    assert found == {name: expected for name, (_, expected) in cases.items()}


@pytest.mark.full
async def test_pages_accept_only_what_an_authority_vouches_for(cases, site, tmp_path):
    async def outcome_of(url):
        tab = shell.tabs.open(shell.tabs.add_app(url, url))
        await eventually(lambda: tab.status in ("ready", "error"), 60)
        result = "reached" if tab.status == "ready" else getattr(tab.view.problem, "cause", tab.view.problem)
        shell.tabs.close(tab)
        return result

    found = {}
    async with qt_display(), in_window(bare, folder=tmp_path, keychain=None, tab_timeouts=TAB_TIMEOUTS) as shell:
        page(site, shell)
        for name, (context, _) in cases.items():
            async with tls_front(context, site.server_port) as port:
                found[name] = await outcome_of(f"https://{HOST}:{port}/")

        # Pop-ups of pop-ups go with the old profile, and do not keep it alive.
        opened = site.add("/last", "")
        for name in ("/second", "/first"):
            opened = site.add(name, f"<!doctype html><script>open('{opened}')</script>")
        shell.tabs.open(shell.tabs.add_app(opened, "Pop-ups"))
        await eventually(lambda: "/last" in str(site.asked), 60)
        trust((later := Authority("Later")).pem)
        async with tls_front(later.server(HOST), site.server_port) as port:
            assert await outcome_of(f"https://{HOST}:{port}/") == "reached"
    # Chromium is not given an expired authority.
    assert found == {name: expected for name, (_, expected) in cases.items()} | {"by an expired authority": "untrusted"}
