"""The shell, `doctor` and a Python app behind real proxies. Only the proxies know the names that they ask for."""

import asyncio
import base64
import dataclasses
import logging
import os
import subprocess
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import uvloop
from mcp.server.mcpserver import MCPServer

import pagewire
from mobile_shell.launch import in_window
from mobile_shell.model.config_fetch import read_setup
from pagewire.network import Unreachable, http_client, trust
from pagewire.network.logins import logins
from pagewire.pairing import PairingFailed, redeem
from pagewire.timeouts import Timeouts
from pagewire_cli.host import mcp_host
from pagewire_cli.outcomes import text_of
from relay_lambda.local import local_relay
from scripts.environment import debian_packages
from tests.deploy.stack import doctor, free_port
from tests.network.authorities import Authority, tls_front
from tests.network.outcomes import outcome
from tests.network.proxies import PASSWORD, USER, microsocks, squid
from tests.shell.conftest import TAB_TIMEOUTS
from tests.shell.engines import qt_display
from tests.shell.rig import open_app, page, reaches
from tests.support.host import eventually
from tests.support.shell import bare

pytestmark = pytest.mark.full
KEY = "join"


def use_proxy_flag(flag):
    """Inside `qt_display`, which restores the variable. Chromium then finds no name but loopback's."""
    flags = os.environ["QTWEBENGINE_CHROMIUM_FLAGS"].replace('"--no-proxy-server"', flag)
    os.environ["QTWEBENGINE_CHROMIUM_FLAGS"] = flags.replace("MAP *.test 127.0.0.1, ", "")


def command_lines(parent):
    """For each child, its own command line with those of its descendants."""
    listed = subprocess.run(["ps", "-ww", "-o", "pid=,args=", "--ppid", str(parent)], capture_output=True, text=True)
    return [line + "".join(command_lines(line.split()[0])) for line in listed.stdout.splitlines()]


@pytest.fixture(scope="module", params=["squid", "socks"])
async def company(request, tmp_path_factory):
    """`authority` is what a client must trust: squid's own, or through SOCKS the servers'."""
    servers, own, port = Authority("Servers"), Authority("Proxy"), free_port()
    async with AsyncExitStack() as stack:
        secure = await stack.enter_async_context(tls_front(servers.server("relay.test"), port))
        relay = f"https://relay.test:{secure}"
        options = {"public_url": relay, "origins": ["https://app.test"], "keys": [KEY], "log": lambda lines: None}
        await stack.enter_async_context(local_relay(port, **options))
        proxy = await stack.enter_async_context(squid(own, servers) if request.param == "squid" else microsocks())
        authority, file = own if request.param == "squid" else servers, tmp_path_factory.mktemp("ca") / "company.pem"
        file.write_text(authority.pem)
        yield SimpleNamespace(relay=relay, proxy=proxy, servers=servers, authority=authority, file=file)


@pytest.fixture
def carried(company, monkeypatch):
    """Turns the proxy on. Awaiting the result proves from its log that it has since carried traffic for a host."""
    for name in ("HTTP_PROXY", "HTTPS_PROXY") if company.proxy.scheme == "http" else ("ALL_PROXY",):
        monkeypatch.setenv(name, company.proxy.url())
    start = len(company.proxy.log())
    return lambda host: eventually(lambda: host in company.proxy.log()[start:])


async def test_a_python_app_serves_a_host_and_no_password_is_logged(company, carried, caplog):
    caplog.set_level(logging.DEBUG)
    server = MCPServer("app")
    server.tool(name="greet")(lambda: "hello")
    async with pagewire.connect(server, company.relay, KEY, ca_file=company.file) as session:
        share = await session.share(access="full")
        async with mcp_host(share.url, authorities=company.authority.pem) as host:
            assert text_of(await host.call_tool("greet")) == "hello"
    await carried("relay.test")
    assert PASSWORD[:4] not in caplog.text
    assert base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode() not in caplog.text


async def test_doctor_passes_every_step(company, carried):
    status, report = await doctor(company.relay, "--key", KEY, "--ca-file", str(company.file))
    assert status == 0, report
    assert report.startswith(f"Through the proxy {company.proxy.url('')}, with a password.")
    await carried("relay.test")


async def test_each_refusal_has_its_cause(company, carried, closed_port, monkeypatch):
    assert await outcome(company.relay) == "untrusted"
    trust(company.authority.pem)
    assert await asyncio.to_thread(uvloop.run, outcome(company.relay)) == "reached"
    if company.proxy.scheme == "socks5":
        assert await outcome(f"https://relay.test:{closed_port}") == "proxy_failed"
    else:
        # A proxy that signs anew shows its own page in the server's place.
        with pytest.raises(pagewire.RelayError, match=r"the proxy \S+ does not allow it \(status 403"):
            async with pagewire.connect(MCPServer("app"), "https://forbidden.test", timeouts=Timeouts(relay=2)):
                pass
        with pytest.raises(PairingFailed, match="does not allow it"):
            await redeem("https://forbidden.test", "ABC123", print)
        assert (
            "Ask IT to allow this host" in (await doctor("https://forbidden.test", "--ca-file", str(company.file)))[1]
        )
        monkeypatch.setenv("HTTPS_PROXY", company.proxy._replace(port=company.proxy.tunnel_port).url())
        assert await outcome(f"https://forbidden.test:{closed_port}") == "proxy_refused"
        assert await outcome(f"https://relay.test:{closed_port}") == "proxy_failed"
    for password in ("", "secret"):
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, company.proxy.url(password))
        assert await outcome(f"http://relay.test:{closed_port}") == "proxy_password"
        assert await outcome(company.relay) == "proxy_password"


async def test_the_window_takes_a_set_up_and_its_link_and_pages_follow(company, carried, site, tmp_path, monkeypatch):
    async def problem_of(url):
        tab = await reaches(shell.tabs.open(url), "error")
        cause = tab.view.problem.cause
        shell.tabs.close(tab)
        return cause

    monkeypatch.setenv("NO_PROXY", "direct.test")
    text = f'relay = "{company.relay}"\nkey = "{KEY}"\nauthorities = """\n{company.authority.pem}"""'
    site.add("/setup.toml", text)
    plain, servers = f"http://app.test:{site.server_port}", company.servers
    async with AsyncExitStack() as stack:
        good, misnamed, foreign = [
            await stack.enter_async_context(tls_front(context, site.server_port))
            for context in (
                servers.server("app.test"),
                company.authority.server("other.test"),
                Authority(company.authority.name.rfc4514_string()[3:]).server("direct.test"),
            )
        ]
        await stack.enter_async_context(qt_display())
        use_proxy_flag("")
        window = in_window(bare, folder=tmp_path, keychain=None, tab_timeouts=TAB_TIMEOUTS)
        shell = await stack.enter_async_context(window)

        page(site, shell, "/login", headers={"Set-Cookie": "user=ann"})
        page(site, shell)
        await open_app(shell, f"{plain}/login", "Plain")
        await carried("app.test")
        secure = await reaches(shell.tabs.open(shell.tabs.add_app(f"https://app.test:{good}/", "Secure")), "error")
        assert secure.view.problem.cause == "untrusted"

        await shell.configure(await read_setup(f"{plain}/setup.toml"))
        await reaches(secure, "ready")
        share = await shell.grants.share_workspace(access="full")
        async with mcp_host(share.url) as host:
            assert text_of(await host.call_tool("secure__run", {"code": "document.cookie"})) == '"user=ann"'
        await carried("relay.test")

        await open_app(shell, f"http://direct.test:{site.server_port}/", "Bypassed")
        assert await problem_of(f"https://direct.test:{misnamed}/") == "wrong_name"
        assert await problem_of(f"https://direct.test:{foreign}/") == "untrusted"
        assert "direct.test" not in company.proxy.log()
        debian_packages("procps")
        (commands,) = [tree for tree in command_lines(os.getpid()) if "qt_window.py" in tree]
        assert "QtWebEngineProcess" in commands
        for secret in (PASSWORD[:4], shell.surface.proxy.login[1], shell.surface.url.split("/")[-2]):
            assert secret not in commands

        monkeypatch.setenv("HTTPS_PROXY", company.proxy.url("secret"))
        assert await problem_of(f"https://other.test:{good}/") == "proxy_password"
        asked = []
        stack.callback(logins.asked.subscribe(lambda: asked.append(logins.wanted)))
        assert await problem_of(f"https://other.test:{good}/again") == "proxy_password"
        assert set(asked) == {"127.0.0.1"}

        # Withdrawn, the authority vouches for nothing, not even on a connection that was open.
        monkeypatch.setenv("HTTPS_PROXY", company.proxy.url())
        await shell.configure(dataclasses.replace(shell.config, authorities=""))
        assert (await reaches(secure, "error")).view.problem.cause == "untrusted"


@pytest.mark.parametrize("company", ["squid"], indirect=True)
async def test_the_way_to_the_proxy_may_be_tls_too(company, carried, monkeypatch):
    trust(company.authority.pem)
    async with tls_front(company.authority.server("direct.test"), company.proxy.port) as port:
        monkeypatch.setenv("HTTPS_PROXY", f"https://{USER}:{PASSWORD}@direct.test:{port}")
        assert await outcome(company.relay) == "reached"
    await carried("relay.test")


@pytest.mark.parametrize("company", ["squid"], indirect=True)
async def test_retries_do_not_lock_the_account_and_the_user_is_asked_once(company, carried, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", company.proxy.url("secret"))
    start, asked = len(company.proxy.log()), []
    unsubscribe = logins.asked.subscribe(lambda: asked.append(logins.wanted))
    async with http_client(authorities=company.authority.pem) as http:
        for _ in range(5):
            with pytest.raises(Unreachable, match="wants the right user name and password"):
                await http.get(f"{company.relay}/health")
        unsubscribe()
        logins.give("127.0.0.1", USER, PASSWORD)
        assert (await http.get(f"{company.relay}/health")).json()["ok"]
    await carried("/health 200")
    assert company.proxy.log()[start:].count(" 407") == 1
    assert asked == ["127.0.0.1"]


@pytest.mark.parametrize("company", ["squid"], indirect=True)
async def test_a_page_behind_the_systems_proxy_gets_the_password_that_the_user_types(company, site, tmp_path):
    """Chromium follows such a proxy by itself. A flag stands in for the setting of Windows."""
    async with qt_display():
        use_proxy_flag(f"--proxy-server=127.0.0.1:{company.proxy.port}")
        async with in_window(bare, folder=tmp_path, keychain=None, tab_timeouts=TAB_TIMEOUTS) as shell:
            url = page(site, shell).replace("127.0.0.1", "app.test")
            tab = shell.tabs.open(shell.tabs.add_app(url, "Plain"))
            for password in ("secret", PASSWORD):
                await eventually(lambda: logins.wanted == "127.0.0.1" and tab.status != "loading", 60)
                logins.give("127.0.0.1", USER, password)
            await reaches(tab, "ready")
