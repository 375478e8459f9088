"""The shell and a portal behind one interface: what their user can do there."""

import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from playwright.async_api import expect

from relay_lambda.front.pages import script_tag
from tests.shell import rig
from tests.support.host import eventually, plain_host

expect.set_options(timeout=30_000)

ASKED = (
    """() => session.questions.map(({tool, arguments: given, app, user}) => ({tool, arguments: given, app, user}))"""
)


class Place:
    origin: str

    def tag(self, attributes="data-connect"):
        return f'<script src="/pagewire.js" data-shell="{self.origin}" {attributes}></script>'

    def page(self, site, path="/", *, user=None, tools=True, body="", tag=None, headers=None):
        """Adds a page of the sample app."""
        site.add("/pagewire.js", rig.SCRIPT)
        site.add("/app.js", rig.APP)
        tag = self.tag("data-connect" + ("" if user is None else f' data-user="{user}"')) if tag is None else tag
        app = '<script src="/app.js"></script>' if tools else ""
        return site.add(path, f'<!doctype html><html lang="en"><title>Sample</title>{tag}{app}<body>{body}', headers)

    async def start(self, **apps):
        """Lists the apps, each a name with its address, and opens them."""
        await self.list(**apps)
        for name in apps:
            await self.open(name.lower())

    @asynccontextmanager
    async def agent(self, era="legacy", *, access="full"):
        url = await self.share(access)
        async with plain_host(url, era) as host:
            yield host


class ShellPlace(Place):
    def __init__(self, shell):
        self.shell, self.origin = shell, shell.surface.origin

    def _tab(self, app):
        return next(tab for tab in self.shell.tabs if tab.id == app)

    def _share(self, host):
        return next(share for share in self.shell.session.shares if share.url == host.url)

    async def list(self, **apps):
        for name, url in apps.items():
            self.shell.tabs.add_app(url, name)

    async def open(self, app):
        await rig.reaches(self.shell.tabs.open(app), "ready")

    async def close(self, app):
        self.shell.tabs.close(self._tab(app))

    async def reload(self, app):
        self._tab(app).reload()
        await self._tab(app).settled()

    async def tabs(self):
        return [tab.id for tab in self.shell.tabs]

    async def share(self, access):
        return (await self.shell.grants.share_workspace(access=access)).url

    async def questions(self):
        return self.shell.session.questions

    async def answer(self, answer):
        """Answers the next question, and returns it."""
        asked = await rig.question(self.shell)
        asked.answer(answer)
        return asked

    async def stop(self, host):
        self.shell.session.stop(self._share(host))

    async def revoke(self, host):
        self.shell.session.end(self._share(host))

    async def accept_login(self, host, app):
        self.shell.grants.allow(self._share(host), self._tab(app).app)


class PortalPlace(Place):
    """A portal with the non-blocking tag. Its `window` is the browser's tab."""

    def __init__(self, window, site, relay):
        self.window, self.site, self.relay, self.origin = window, site, relay, site.url
        self.view = window.locator("pagewire-portal")

    async def list(self, **apps):
        await self.visit([{"name": name, "url": url} for name, url in apps.items()])

    async def visit(self, apps, *, headers=None, attributes="data-connect", **options):
        # A loaded machine must not look like a page that does not join.
        options = json.dumps({"apps": apps, "container": "main", "joinTimeout": 10} | options)
        start = (
            f"window.starting = Pagewire.portal({options}).then((made) => {{ portal = made; session = made.session }})"
        )
        self.site.add("/start.js", start)
        self.site.add("/portal.css", "body { margin: 0 } main { height: 100vh }")
        head = '<meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/portal.css">'
        tag = script_tag(f"{self.relay}/pagewire.js", attributes).replace("<script", '<script nonce="n0"')
        script = '<script nonce="n0" src="/start.js"></script>'
        html = f'<!doctype html><html lang="en"><title>Portal</title>{head}{tag}{script}'
        await self.window.goto(self.site.add("/portal", f"{html}<main></main>", headers))
        await self.window.evaluate("starting")

    def tab(self, app):
        return self.view.locator(f"#tab-app-{app}")

    def frame(self, app):
        return self.view.frame_locator(f"[data-pagewire-app={app}]")

    async def reaches(self, app, status):
        await expect(self.tab(app)).to_have_attribute("data-status", status)

    async def press(self, app, name):
        await self.tab(app).click()
        await self.view.get_by_role("button", name=name, exact=True).first.click()

    async def open(self, app):
        await self.window.evaluate("(app) => portal.open(app)", app)
        await self.reaches(app, "ready")

    async def close(self, app):
        await self.press(app, "Close this app")

    async def reload(self, app):
        await self.press(app, "Reload")
        await expect(self.tab(app)).not_to_have_attribute("data-status", "loading")

    async def tabs(self):
        return await self.view.locator("iframe").evaluate_all("(all) => all.map((one) => one.dataset.pagewireApp)")

    async def share(self, access):
        return await self.window.evaluate("async (access) => (await session.share({access})).url", access)

    async def questions(self):
        return [SimpleNamespace(**question) for question in await self.window.evaluate(ASKED)]

    async def answer(self, answer):
        """Answers the next question, and returns it."""
        asked, *_ = await eventually(self.questions)
        await self.window.evaluate("(answer) => session.questions[0].answer(answer)", answer)
        return asked

    async def stop(self, host):
        await self.window.evaluate("session.stop()")

    async def revoke(self, host):
        await self.window.evaluate("(url) => session.shares.find((share) => share.url === url).revoke()", host.url)

    async def accept_login(self, host, app):
        await self.press(app, "Continue")
