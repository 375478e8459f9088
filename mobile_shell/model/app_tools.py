"""Which apps have page tools and adapters, by the word of the policy, the set-up and the user."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from urllib.parse import urlsplit

from mobile_shell.model.adapter import Adapter
from mobile_shell.model.apps import App, web_address
from mobile_shell.model.company_policy import no_teaching, not_allowed
from mobile_shell.model.errors import ShellError, because
from mobile_shell.model.naming import PAGE_TOOLS
from pagewire.adapters import AdapterError, check
from pagewire.signals import Signal
from pagewire.wire.jsonrpc import Message
from pagewire.wire.policy import Policy


class AppTools:
    """What the engine serves in each listed app. An app that is only open in a tab has nothing."""

    def __init__(self, apps: Callable[[], list[App]]) -> None:
        self._apps = apps
        self.switches: dict[str, bool] = {}
        """Where the user turned page tools on or off, by `App.key`."""
        self.own: dict[str, dict[str, Adapter]] = {}
        """The user's adapters by `App.key`, each under a name. They outlast an app's absence from the set-up."""
        self.published: list[App] = []
        """The apps of the company's newest set-up, confirmed or not. Only what they forbid or exclude counts."""
        self.policy = Policy()
        self.changed = Signal()

    def forbidden(self, app: App) -> bool:
        """Whether the company rules page tools out. Adding its site again as one's own app does not get round that."""
        if not self.policy.page_tools:
            return True
        newest = next((other for other in self.published if other.is_same(app) or other.url == app.url), None)
        return _forbids(self._apps(), app) or _forbids(self.published, newest or replace(app, page_tools=None))

    def page_tools(self, app: App) -> bool:
        listed = self._listed(app)
        return bool(listed and not self.forbidden(listed) and self.switches.get(app.key, listed.page_tools))

    def set_page_tools(self, app: App, on: bool) -> None:
        app = self._required(app)
        if on and not self.policy.page_tools:
            why = not_allowed(self.policy, "page tools", "使用页面工具")
            raise ShellError(why, why.chinese)
        if on and self.forbidden(app):
            raise ShellError(
                f"The company does not allow page tools in {app.name}.", f"公司不允许在{app.name}中使用页面工具。"
            )
        self.switches[app.key] = on
        self.changed()

    def excluded(self, app: App) -> list[str]:
        """The paths that page tools and own adapters keep out of. They hold for every app on a site."""
        apps = [*self._apps(), *self.published]
        paths: list[str] = []
        for other in _on_site(apps, app):
            paths += other.exclude
            # A path may count from its app's folder, and the page knows only its own.
            if (folder := _folder(other)) not in ("/", _folder(app)):
                paths += (folder + path[1:] for path in other.exclude if not path.startswith(folder))
        beside = map(_folder, _forbidding(apps, app))
        return list(dict.fromkeys([*paths, *(path for path in beside if not _folder(app).startswith(path))]))

    def folder_kept_to(self, app: App) -> str:
        """The folder that page tools stay in, where the app lies inside one that forbids them. Else empty."""
        around = map(_folder, _forbidding([*self._apps(), *self.published], app))
        return _folder(app) if any(_folder(app).startswith(path) for path in around) else ""

    def restrict(self, published: list[App]) -> None:
        if published != self.published:
            self.published = published
            self.changed()

    def obey(self, policy: Policy) -> None:
        """The user's switches and adapters are kept, and count again under a policy that allows them."""
        if policy is not self.policy:
            self.policy = policy
            self.changed()

    def check_teaching(self) -> None:
        """Raises `ShellError`. An added adapter counts as taught, since a taught tool can be exported as one."""
        if not self.policy.teaching:
            why = no_teaching(self.policy)
            raise ShellError(why, why.chinese)

    def adapters(self, app: App) -> list[Adapter]:
        """Those that are served: the set-up's, then the user's."""
        listed = self._listed(app)
        return [*(one for one in listed.adapters if one.text), *self._own_served(app)] if listed else []

    def _own_served(self, app: App) -> list[Adapter]:
        return list(self.own_adapters(app).values()) if self.policy.teaching else []

    def own_adapters(self, app: App) -> dict[str, Adapter]:
        return dict(self.own.get(app.key, {}))

    def shadowed(self, app: App, adapter: Adapter) -> list[str]:
        """The tools of one of an app's adapters that are not served, since an earlier one has their names."""
        earlier = list(takewhile(lambda other: other is not adapter, self.adapters(app)))
        return [tool for tool in adapter.tools if any(tool in other.tools for other in earlier)]

    def put(self, app: App, name: str, adapter: Adapter) -> None:
        """Give a listed app one of the user's adapters, in place of any under that name. Raises `ShellError`."""
        self.check_teaching()
        self._check(app, name, adapter)
        self.own[app.key] = self.own_adapters(app) | {name: adapter}
        self.changed()

    def _check(self, app: App, name: str, adapter: Adapter) -> None:
        """A tool whose name is taken would never be served."""
        app = self._required(app)
        if mistakes := check(adapter.data):
            raise because("The adapter has a mistake", "适配器有误", AdapterError(mistakes))
        others = [*app.adapters, *(one for key, one in self.own_adapters(app).items() if key != name)]
        taken = {*PAGE_TOOLS, *(tool for other in others for tool in other.tools)}
        if clash := next((tool for tool in adapter.tools if tool in taken), None):
            raise ShellError(f'{app.name} already has a tool called "{clash}".', f"{app.name}已有名为“{clash}”的工具。")

    def remove(self, app: App, name: str) -> None:
        self.own[app.key] = {other: adapter for other, adapter in self.own_adapters(app).items() if other != name}
        self.changed()

    def forget(self, app: App) -> None:
        """The user removed the app, and a later one may get its key."""
        self.switches.pop(app.key, None)
        self.own.pop(app.key, None)

    def settings(self, app: App, *extra: Adapter) -> Message:
        """`EngineSettings` of `page_script/src/engine.ts`. Empty for an app that does not use the engine."""
        page_tools, adapters = self.page_tools(app), [*self.adapters(app), *extra]
        if not (page_tools or adapters):
            return {}
        own = len(self._own_served(app)) + len(extra)
        return {
            "pageTools": page_tools,
            "adapters": [adapter.data for adapter in adapters],
            "origins": list(app.allowed),
            "exclude": self.excluded(app),
            "confined": list(range(len(adapters)))[-own:] if own else [],
            "within": self.folder_kept_to(app) if page_tools else "",
            "home": web_address(app.url),
        }

    def _listed(self, app: App) -> App | None:
        return next((other for other in self._apps() if other.is_same(app)), None)

    def _required(self, app: App) -> App:
        if not (listed := self._listed(app)):
            raise ShellError(f"{app.name} is not among your apps.", f"{app.name}不在你的应用中。")
        return listed


def _on_site(apps: list[App], app: App) -> list[App]:
    return [other for other in apps if not set(other.allowed).isdisjoint(app.allowed)]


def _forbidding(apps: list[App], app: App) -> list[App]:
    """Two apps that only have a third site in common, such as a sign-on, are not on one site."""
    closed = (other for other in apps if other.page_tools is False)
    return [other for other in closed if other.origin in app.allowed or app.origin in other.allowed]


def _forbids(apps: list[App], app: App) -> bool:
    if app.page_tools is not None:
        return not app.page_tools
    return any(app.own or _folder(app).startswith(_folder(other)) for other in _forbidding(apps, app))


def _folder(app: App) -> str:
    """The path that the app's pages lie under. A last part with a dot in it is a file."""
    folder, _, last = urlsplit(web_address(app.url)).path.rpartition("/")
    return f"{folder}/{last}/" if last and "." not in last else f"{folder}/"
