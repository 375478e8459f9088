"""A real shell whose tabs are Chromium pages, in which a test does what a person who teaches would."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from playwright.async_api import Error, Page

from mobile_shell.model.readiness import TabTimeouts
from mobile_shell.model.tab import Tab
from mobile_shell.shell import Shell
from tests.shell.engines import ChromiumViews
from tests.support.host import eventually

TIMEOUTS = TabTimeouts(load=90, grace=0.3, answer=60)


def inject_early(views, tab):
    """Has the phone's carrier run the recorder before a page's own scripts, as Qt and the extension do."""
    session, turn, armed = views.page_of(tab).console_session, asyncio.Lock(), []

    async def arm():
        source = tab.view.injection() if tab.view.kept else ""
        async with turn:
            with suppress(Error):
                armed.append(await session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source}))
                if armed[1:]:
                    await session.send("Page.removeScriptToEvaluateOnNewDocument", armed.pop(0))

    tab.view.invited = lambda: views._surface.spawn(arm())


@asynccontextmanager
async def teaching_shell(context, folder, **options):
    """Enter it again with the same `folder` for a restart. Sign in through any page of `context`."""
    views = ChromiumViews(context)
    defaults = {"folder": folder, "keychain": None, "tab_timeouts": TIMEOUTS}
    try:
        async with Shell(views.surface(), **defaults | options) as shell:
            yield shell
    finally:
        await views.close_pages()


async def loaded(tab):
    await eventually(lambda: tab.document and tab.document.loaded and tab.document.revision, 90)
    return tab


@dataclass
class Lesson:
    """`page` is the tab's, to type and click in. `session` is the shell's `TeachingSession`."""

    shell: Shell
    tab: Tab
    page: Page
    session: object = None

    @classmethod
    async def at(cls, shell, url, name="Sample", *, early=True):
        """A tab at `url`. Without `early` the recorder comes once a page has begun to load, as on a phone."""
        app = next((app for app in shell.catalogue.apps if url.startswith(app.origin)), None)
        tab = await loaded(shell.tabs.visit(app or shell.tabs.add_app(url, name), url, new=True))
        views = shell.surface.make_control
        if early:
            inject_early(views, tab)
        return cls(shell, tab, views.page_of(tab))

    async def start(self, url=None):
        """Press Teach, or "Show it again". With `url`, the person goes there first."""
        if url:
            await self.page.goto("about:blank")
            await self.page.goto(url)
            await eventually(lambda: self.tab.document and self.tab.document.url == self.page.url, 90)
        await loaded(self.tab)
        self.session = self.shell.teacher.session or self.shell.teacher.start(self.tab)
        await self.session.record()
        assert self.session.stage == "recording", self.session.outcome
        await self.page.wait_for_load_state()

    async def done(self):
        """Press Done. Returns the outcome."""
        await self.session.done()
        return self.session.outcome

    @asynccontextmanager
    async def showing(self, url=None):
        """Teach, the block, and Done. Then see `recording` and `session.outcome`."""
        await self.start(url)
        yield self.page
        await self.done()

    @property
    def recording(self):
        assert self.session.recordings, self.session.outcome
        return self.session.recordings[-1]

    def events(self, kind):
        return [event for event in self.recording.events if event.kind == kind]

    async def point(self, selector, wider=0):
        """Point at an element as the answer, and return the outcome."""
        self.session.point()
        await eventually(lambda: self.session.can_point, 60)
        await self.page.locator(selector).first.click(force=True)
        await eventually(lambda: self.session.pointed, 60)
        for _ in range(wider):
            before = self.session.pointed
            self.session.widen(1)
            await eventually(lambda before=before: self.session.pointed is not before, 60)
        await self.session.use_pointed()
        return self.session.outcome

    def close(self):
        self.shell.teacher.close()
        self.shell.tabs.close(self.tab)
