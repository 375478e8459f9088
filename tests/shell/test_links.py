"""Other apps' links, downloads and reloads in native views."""

import asyncio

import pytest

from mobile_shell.surfaces import downloads, links
from mobile_shell.surfaces.console import Line
from mobile_shell.surfaces.links import OTHER_SCHEMES, Links, file_name
from tests.shell.engines import RecordingSystem
from tests.shell.rig import agent, open_app, page, reaches, run
from tests.support.host import eventually

COVERING = 'style="position:fixed;inset:0"'
ATTACHMENT = {"Content-Disposition": "attachment; filename=x.zip; filename*=UTF-8''%E6%8A%A5%E8%A1%A8.zip"}


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.full) for name in ("native", "webkit")])
def shell(request):
    shell = request.getfixturevalue(request.param)
    shell.surface.system.clear()
    return shell


async def tap(shell, tab):
    await shell.surface.make_control.tap(tab)


async def test_another_apps_link_goes_to_the_system_only_after_a_tap_and_the_page_stays(shell, site):
    tab = await open_app(shell, page(site, shell, body=f'<a href="tel:+15550100" {COVERING}>Call</a>'))
    system, link = shell.surface.system, "document.links[0]"
    async with agent(shell) as host:
        load = await run(host, "load")
        await run(host, f"{link}.click()")
        await run(host, "open('sms:1')")
        await tap(shell, tab)
        await eventually(lambda: system.opened)
        await run(
            host, f"void ({link}.href = 'mailto:a@example.com?subject=a b', {link}.onclick = e => e.stopPropagation())"
        )
        await tap(shell, tab)
        await eventually(lambda: system.opened[1:])
        await run(host, f"void ({link}.onclick = () => (open('msauth://sign-in'), false))")
        await tap(shell, tab)
        await eventually(lambda: system.opened[2:])
        assert await run(host, "load") == load
    assert system.opened == ["tel:+15550100", "mailto:a@example.com?subject=a%20b", "msauth://sign-in"]


async def test_a_sign_in_page_on_another_site_opens_an_app_too(shell, site, other_site):
    foreign = other_site.add("/", f'<a href="mailto:help@example.com" {COVERING}>Help</a>')
    tab = shell.tabs.open(site.add("/", f"<script>location.replace('{foreign}')</script>"))
    await reaches(tab, "login")
    await tap(shell, tab)
    assert await eventually(lambda: shell.surface.system.opened) == ["mailto:help@example.com"]


async def test_a_link_that_turns_out_to_be_a_file_is_saved_without_a_loop_each_time(shell, site):
    site.add("/report.zip", "PK 差旅" * 5000, ATTACHMENT | {"Content-Type": "application/zip"})
    tab = await open_app(shell, home := page(site, shell, body=f'<a href="/report.zip" {COVERING}>Export</a>'))
    saved, document = shell.surface.system.saved, tab.document
    for count in (1, 2):
        await tap(shell, tab)
        await eventually(lambda count=count: len(saved) == count)
        await eventually(lambda: tab.view.control.prevent_links == OTHER_SCHEMES)
        await eventually(lambda: (tab.url, tab.status) == (home, "ready"))
    assert saved == [("报表.zip", ("PK 差旅" * 5000).encode())] * 2
    assert site.asked.count("/report.zip") <= 8
    # WebKit goes to the file, and comes back.
    assert shell.surface.webkit or (tab.document, tab.can_go_back) == (document, False)


@pytest.mark.full
async def test_on_android_a_typed_address_that_is_a_file_leaves_the_page_and_a_tab_of_its_own_ends(native, site):
    (system := native.surface.system).clear()
    file = site.add("/report.zip", "PK", ATTACHMENT)
    tab = await open_app(native, home := page(site, native))
    tab.load(file)
    await eventually(lambda: system.saved and (tab.url, tab.status) == (home, "ready"))
    await reaches(native.tabs.open(file, new=True), "error")
    assert "in your browser" in system.told[-1]
    assert not system.opened


@pytest.mark.full
async def test_webkit_saves_a_text_file_that_is_an_attachment_and_shows_one_that_is_not(webkit, site):
    webkit.surface.system.clear()
    site.add("/list.txt", "a,b", {"Content-Disposition": "attachment"})
    site.add("/notes.txt", "read me")
    tab = await open_app(webkit, home := page(site, webkit))
    tab.view.run("location.assign('/list.txt')")
    await eventually(lambda: webkit.surface.system.saved and (tab.url, tab.status) == (home, "ready"))
    tab.view.run("location.assign('/notes.txt')")
    await reaches(tab, "no_tools")
    assert (tab.url, webkit.surface.system.saved) == (f"{site.url}/notes.txt", [("list.txt", b"a,b")])


async def test_files_that_a_page_offers_are_saved_or_the_user_is_told(shell, site, monkeypatch):
    monkeypatch.setattr(links, "MAX_FILE", 2**20)
    site.add("/list.csv", "a,b")
    site.add("/huge.csv", "x" * 2**21)
    await open_app(shell, page(site, shell, headers={"Content-Security-Policy": "connect-src 'self'"}))
    system = shell.surface.system

    def link(address, name=""):
        return f"Object.assign(document.createElement('a'), {{href: {address}, download: '{name}'}})"

    blob = link("window.made = URL.createObjectURL(new Blob(['made here']))", "notes.txt")
    async with agent(shell) as host:
        load = await run(host, "load")
        for count, code in enumerate(
            [
                f"document.body.appendChild({link('`/list.csv`')}).click()",
                f"({blob}.click(), URL.revokeObjectURL(made))",
                f"{blob}.dispatchEvent(new MouseEvent('click'))",
            ]
        ):
            await run(host, code)
            await eventually(lambda count=count: system.saved[count:])
        for address, told in (("/huge.csv", "larger than 1 MB"), ("/missing.csv", "could not open or save")):
            await run(host, f"{link(repr(address))}.click()")
            await eventually(lambda told=told: told in system.told[-1])
        shell.tabs.select(None)
        await run(host, f"{blob}.click()")
        await eventually(lambda: "not on screen" in system.told[-1])
        assert await run(host, "load") == load
    assert system.saved == [("list.csv", b"a,b"), *[("notes.txt", b"made here")] * 2]
    assert site.asked.count("/list.csv") == 1


async def test_reload_and_back_work_at_a_fragment(shell, site):
    url = page(site, shell)
    tab = await reaches(shell.tabs.visit(shell.tabs.add_app(url, "Sample"), f"{url}#/trips"), "ready")
    async with agent(shell) as host:
        first = await run(host, "load")
        tab.reload()
        assert (second := await run(host, "load")) != first
        tab.load(f"{url}#/costs")
        await eventually(lambda: run(host, "location.hash === '#/costs'"))
        tab.back()
        await eventually(lambda: run(host, "location.hash === '#/trips'"))
        assert await run(host, "load") == second


@pytest.mark.full
async def test_on_android_the_shell_does_a_pages_own_reload_at_a_fragment(native, site):
    tab = await open_app(native, page(site, native))
    views, document = native.surface.make_control, tab.document
    await views.page_of(tab).evaluate("location.hash = '/trips'; location.reload()")
    await eventually(lambda: tab.document not in (None, document))
    assert views.reloads == 1


@pytest.mark.parametrize(
    "scheme", ["tel", "mailto", "sms", "intent", "h", "htt", "httpx", "https+app", "datadog", "ms-word", "file", "x1.y"]
)
def test_a_view_follows_the_webs_schemes_and_no_other(scheme):
    assert f"{scheme}:1".startswith(tuple(OTHER_SCHEMES))
    for url in ("http://a/", "https://a/", "about:blank", "about:srcdoc", "blob:https://a/1", "data:,", "javascript:0"):
        assert not url.startswith(tuple(OTHER_SCHEMES))


def test_only_a_main_frame_on_screen_opens_an_app_and_never_the_devices_files():
    system, state = RecordingSystem(), {"on screen": True}
    watcher = Links(system, print, print, lambda: state["on screen"])
    token = watcher.injection(webkit=False).partition('"token": "')[2].partition('"')[0]

    def ask(key, url):
        watcher.read(Line(key, 0, f"secret-{url}", True))
        watcher.read(Line(f"secret-{url}", 0, f".open {url}", True))

    ask("guess", "tel:1")
    for url in ("file:///data/x", "content://x", "intent://x", "FILE:///x", "https://example.com", "tel:2"):
        ask(token, url)
    state["on screen"] = False
    ask(token, "tel:3")
    assert system.opened == ["tel:2"]


def test_a_file_on_another_site_goes_to_the_browser_only_if_it_is_known_to_be_one():
    system, scripts = RecordingSystem(), []
    watcher = Links(system, scripts.append, print, lambda: True)
    watcher.download("https://files.example.com/a?signed", "https://app.example.com/", certain=True)
    watcher.download("https://down.example.com/", "https://app.example.com/", certain=False)
    assert (system.opened, scripts, len(system.told)) == (["https://files.example.com/a?signed"], [], 2)


async def test_a_slow_download_stays_prevented_until_it_ends_and_ordinary_loads_never_are(monkeypatch):
    monkeypatch.setattr(downloads, "QUIET", 0.01)
    found, prevented, address = [], [], ["https://a/"]
    watcher = downloads.AndroidDownloads(
        lambda *file: found.append(file), lambda: asyncio.sleep(0, address[0]), prevented.append
    )

    async def load(url, *, commits):
        address[0] = url
        for percent in (100, 10, 30):
            watcher.progressed(percent)
            await asyncio.sleep(0.03 if percent == 30 else 0)
        if commits:
            watcher.moved(url)

    for url in ("https://a/1", "https://a/1", "https://a/2", "https://a/1"):
        await load(url, commits=True)
    assert not prevented
    for _ in range(2):
        await load("https://a/file", commits=False)
    assert (found, prevented) == ([("https://a/file", True)], ["https://a/file"])
    watcher.progressed(100)
    await eventually(lambda: prevented == ["https://a/file", ""])


async def test_a_load_that_webkit_gives_up_may_be_a_file_unless_another_took_its_place(monkeypatch):
    monkeypatch.setattr(downloads, "QUIET", 0)
    found = []
    watcher = downloads.WebKitDownloads(lambda *file: found.append(file))
    watcher.moved("https://a/")
    for url in ("https://a/abandoned", "https://a/file"):
        watcher.started(url)
        watcher.failed()
    assert await eventually(lambda: found) == [("https://a/file", False)]


@pytest.mark.parametrize(
    ("url", "suggested", "disposition", "kind", "expected"),
    [
        ("https://a/x/Q1%20costs.xlsx?v=1", "", "", "", "Q1 costs.xlsx"),
        ("https://a/export", "", "", "text/csv; charset=utf-8", "export.csv"),
        ("https://a/export", "mine.txt", 'attachment; filename="a; b.pdf"', "", "a; b.pdf"),
        ("", "", "attachment; filename=" + "差旅.pdf".encode().decode("latin-1"), "", "差旅.pdf"),
        ("", "", "attachment; filename=%E5%B7%AE.pdf", "", "差.pdf"),
        ("", "", "attachment; filename=café.pdf", "", "café.pdf"),
        ("", "../../etc/a\u202efdp.apk", "", "", "_.._etc_a_fdp.apk"),
        ("", "x" * 999 + ".pdf", "", "", "x" * 200 + ".pdf"),
        ("", "差" * 99 + ".pdf", "", "", "差" * 66 + ".pdf"),
        ("", "vpn.mobileconfig", "", "", "vpn.mobileconfig"),
        ("", "1. Costs of the finance team", "", "application/pdf", "1. Costs of the finance team.pdf"),
        ("", "notes.apk        txt", "", "text/plain", "notes.apk        txt.txt"),
        ("https://a/list.csv", "", "attachment; filename*=a; filename*0=b", "", "list.csv"),
        ("https://a/list.csv", "", "attachment; filename*=idna''%ff", "", "list.csv"),
        ("", "", "", "", "download"),
    ],
)
def test_a_files_name(url, suggested, disposition, kind, expected):
    assert file_name(url, suggested, disposition, kind) == expected
