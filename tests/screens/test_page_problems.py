"""A tab that has no tools says why, and what to do."""

import re
import socket
from typing import get_args

import pytest

from mobile_shell.launch import in_window
from mobile_shell.model.diagnosis import Cause, Diagnosis
from mobile_shell.surfaces.probe import probe
from mobile_shell.ui.page_problems import explain
from mobile_shell.words import speak
from tests.forms.server import redirect, serve_app
from tests.network.authorities import Authority, tls_front
from tests.shell.engines import qt_display
from tests.shell.rig import SCRIPT
from tests.support.host import eventually
from tests.support.shell import LONG_TIMEOUTS, bare

SHELL = "http://127.0.0.1:8642"


@pytest.fixture
async def untrusted(relay, site):
    """An address that leads on to a site whose authority nobody trusts, and that site's origin."""
    async with tls_front(Authority("Unknown").server("localhost"), site.server_port) as port:
        with serve_app(relay) as app:
            app.routes["GET /"] = lambda request: redirect(f"https://localhost:{port}/login")
            yield app.url, f"https://localhost:{port}"


def test_every_cause_has_a_reason_and_advice_in_chinese():
    speak("zh")
    explanations = [explain(Diagnosis(cause, "https://hr.test", "404")) for cause in get_args(Cause)]
    speak("en")
    assert all(re.search("[\u4e00-\u9fff]", words) for explanation in explanations for words in explanation)


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ('<script src="/pagewire.js" data-connect></script>', "shell_not_listed"),
        ('<script type="pagewire" src="/p.js" data-shell="http://127.0.0.1:1"></script>', "shell_not_listed"),
        ('<script src="/bundle.js"></script>', "not_joined"),
        ("<p>We may use Pagewire one day.", "no_script"),
        ('<input type="password">', "needs_login"),
    ],
)
async def test_a_silent_page_is_told_apart_by_its_html(site, html, cause):
    assert (await probe(site.add("/", html), (site.url,), SHELL)).cause == cause


async def test_a_site_that_is_slow_to_answer_again_keeps_its_page_on_the_screen(monkeypatch):
    monkeypatch.setattr("mobile_shell.surfaces.probe._TIMEOUT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as slow:
        url = f"http://127.0.0.1:{slow.getsockname()[1]}"
        assert (await probe(url, (url,), SHELL)).status == "no_tools"
    assert (await probe(url, (url,), SHELL)).cause == "unreachable"


async def test_a_bad_certificate_after_a_redirect_names_the_site_that_has_it(untrusted):
    url, culprit = untrusted
    diagnosis = await probe(url, (url,), SHELL)
    assert (diagnosis.cause, diagnosis.origin, diagnosis.status) == ("certificate", culprit, "error")


@pytest.mark.full
async def test_the_window_also_names_a_bad_certificate_after_a_redirect(untrusted, tmp_path):
    url, culprit = untrusted
    async with qt_display(), in_window(bare, folder=tmp_path, keychain=None, tab_timeouts=LONG_TIMEOUTS) as shell:
        tab = shell.tabs.open(url)
        await eventually(lambda: tab.status != "loading", 90)
        assert (tab.diagnosis.cause, tab.diagnosis.origin) == ("certificate", culprit)


@pytest.mark.full
async def test_a_tag_that_does_not_list_the_shell_is_named_even_in_a_bundle(desk, site):
    site.add("/bundle.js", SCRIPT)
    desk.shell.tabs.open(site.add("/shy", '<script src="/bundle.js" data-connect></script>'))
    await desk.ui.see(f'add data-shell="{desk.shell.surface.origin}"')
    await desk.ui.click("Copy this for the app's owner")
    await desk.ui.see("Copied")
    assert f"{site.url}/shy" in await desk.ui.page.evaluate("navigator.clipboard.readText()")
