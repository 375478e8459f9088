"""One app with page tools in each place where it can be shared, behind one interface."""

import json
from contextlib import asynccontextmanager

from mobile_shell.model.adapter import Adapter
from tests.shell.rig import reaches
from tests.support.host import eventually, plain_host, text_of
from tests.support.site import serve_site

TAG = """addEventListener("DOMContentLoaded", () => {
  const [relay, origin, adapter] = %s;
  if (location.origin !== origin) return;
  const script = Object.assign(document.createElement("script"), { src: `${relay}/pagewire.js` });
  window.joined = new Promise((resolve) => (script.onload = resolve)).then(async () => {
    window.session = await Pagewire.connect({ relay, pageTools: true, adapter: adapter ?? undefined });
  });
  document.head.append(script);
})"""


class Place:
    """`host` is an agent on the share."""

    prefix = ""

    async def call(self, tool, **arguments):
        return await self.host.call(self.prefix + tool, **arguments)

    async def read(self, url=None, **arguments):
        result = await self.call("read_page", **({"url": url} if url else {}), **arguments)
        assert not result.get("isError"), result
        return text_of(result)

    async def refused(self, tool, **arguments):
        """The words of a call that did not run."""
        result = await self.call(tool, **arguments)
        assert result.get("isError"), result
        assert result["_meta"]["pagewire/fate"] == "not_run", result
        return text_of(result)

    async def set_cookies(self, cookies):
        """As a sign-in on a page that Pagewire never sees. Cookies ignore ports, so another site can set them."""
        with serve_site() as site:
            for at, cookie in enumerate(cookies):
                line = f"{cookie['name']}={cookie['value']}; Path={cookie.get('path', '/')}; Max-Age=3600"
                site.add(f"/{at}.js", "", {"Set-Cookie": line + "; HttpOnly" * cookie["httpOnly"]})
            scripts = "".join(f'<script src="/{at}.js"></script>' for at in range(len(cookies)))
            site.add("/done.js", "")
            async with self.visiting(site.add("/", f'{scripts}<script>fetch("/done.js")</script>')):
                await eventually(lambda: "/done.js" in site.asked, 60)


class PlainTab(Place):
    def __init__(self, context, relay):
        self.context, self.relay = context, relay

    @asynccontextmanager
    async def visiting(self, url):
        async with await self.context.new_page() as page:
            await page.goto(url)
            yield

    @asynccontextmanager
    async def shared(self, url, adapter=None, access="full"):
        self.page = await self.context.new_page()
        await self.page.add_init_script(TAG % json.dumps([self.relay, "/".join(url.split("/")[:3]), adapter]))
        await self.go(url)
        address = await self.page.evaluate("async access => (await session.share({ access })).url", access)
        async with plain_host(address) as self.host:
            yield self

    async def go(self, url):
        await self.page.goto(url)
        await self.page.evaluate("joined")

    async def acts_as(self):
        return await self.page.evaluate("session.account ?? ''")

    async def offer(self):
        """As whom a suspended share would go on, in a list. Empty if it is not suspended."""
        return await self.page.evaluate("session.shares[0].waiting ? [session.account ?? ''] : []")

    async def go_on(self):
        await self.page.evaluate("session.shares[0].confirm()")


class ShellTab(Place):
    def __init__(self, shell):
        self.shell = shell

    @asynccontextmanager
    async def visiting(self, url):
        tab = self.shell.tabs.open(url)
        yield
        self.shell.tabs.close(tab)

    @asynccontextmanager
    async def shared(self, url, adapter=None, access="full", alone=False):
        shell = self.shell
        self.app = app = shell.tabs.add_app(url, "App")
        shell.catalogue.tools.set_page_tools(app, True)
        if adapter:
            shell.catalogue.tools.put(app, "adapter", Adapter.of(adapter))
        self.tab = await reaches(shell.tabs.open(app), "ready")
        self.prefix = "" if alone else f"{self.tab.id}__"
        grants = shell.grants
        self.share = await (
            grants.share_tab(self.tab, access=access) if alone else grants.share_workspace(access=access)
        )
        async with plain_host(self.share.url) as self.host:
            yield self

    async def go(self, url):
        self.tab.load(url)
        await reaches(self.tab, "ready")

    async def acts_as(self):
        return self.shell.grants.coverage(self.share).shared[0].identities[0].user or ""

    async def offer(self):
        return [user for each in self.shell.grants.coverage(self.share).suspended for user in each.users.values()]

    async def go_on(self):
        [suspended] = self.shell.grants.coverage(self.share).suspended
        self.shell.grants.allow(self.share, suspended.app, suspended.users)
