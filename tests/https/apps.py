"""A page or a Python app on a `Network`."""

from contextlib import asynccontextmanager

from tests.apps.kinds import PageApp, PythonApp, page_with_tools, python_app
from tests.https.networks import KEY


@asynccontextmanager
async def app_on(kind, network, context, site, **options):
    if kind == "page":
        yield await PageApp.at(context, page_with_tools(site, network.url, attributes=f'data-key="{KEY}"', **options))
    else:
        async with python_app(network.url, key=KEY, **options) as app:
            yield app


async def read(app, name):
    """A property of the app's session that both languages have."""
    return getattr(app.session, name) if isinstance(app, PythonApp) else await app.session(f"session.{name}")


async def connection_of(network, url):
    """The gateway connection that the relay has for the share's session, or None."""
    return network.relay.store.session(url.split("/")[-2][:22]).connection
