"""An agent reaches exactly what the Share screen shows, as the user that it names.

The screen draws `Grants.coverage`. After each step, every tab is called through every share's gate, and each page
says with whose cookie it acted. For a long run: `PAGEWIRE_RUNS=3000 pytest --timeout=0` with this file's first test.
"""

import asyncio
import os
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from mobile_shell.model import coverage
from mobile_shell.model.apps import origin_of
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.grant import Grant, WorkspaceGrant
from mobile_shell.model.saved_shares import SavedShares
from mobile_shell.model.tabs import Tabs
from mobile_shell.workspace.policy import SharePolicy
from tests.shell.world import HR, LEAVE, PAY, SILENT, TRIPS, running_world, settle, value_of

MINE, OTHER = "https://mine.test/", "https://other.test/"
HOMES = [TRIPS.url, LEAVE.url, PAY.url, HR.url, SILENT.url, MINE, OTHER]
SETUPS = [(TRIPS, LEAVE, PAY), (TRIPS, HR, LEAVE, PAY, SILENT), (HR, PAY), (replace(TRIPS, url=OTHER), LEAVE)]

picks = st.integers(0, 11)
users = st.sampled_from(["bob", "ann", "cy", None])
paths = st.sampled_from(["", "", "deep", "404", "help"])
addresses = st.builds(str.__add__, st.sampled_from(HOMES), paths)


def pick(options, number):
    options = list(options)
    return options[number % len(options)] if options else None


@dataclass
class Consent:
    """What the user agreed to for one share, kept apart from the shell's own record."""

    era: str
    apps: set = field(default_factory=set)
    users: dict = field(default_factory=dict)
    """By app and origin, the user whom the screen has named since the user last agreed."""
    revoked: bool = False

    def agree(self, app, named):
        self.users = {place: user for place, user in self.users.items() if place[0] != app.key}
        self.users |= {(app.key, origin): user for origin, user in named.items() if user}


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop, self.stack, self.consents = asyncio.new_event_loop(), AsyncExitStack(), {}
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.world = self.run(self.stack.enter_async_context(running_world(folder)))

    def teardown(self):
        self.run(self.stack.aclose())
        self.loop.close()

    def run(self, work):
        """`work` is a coroutine, or a function that needs the loop."""

        async def settled():
            result = work() if callable(work) else await work
            await settle()
            return result

        return self.loop.run_until_complete(settled())

    @property
    def tabs(self):
        return self.world.shell.tabs

    @property
    def apps(self):
        return self.world.shell.catalogue.apps

    def workspace_share(self, number):
        grants = self.world.grants
        return pick((share for share in grants.shares if isinstance(grants.of(share), WorkspaceGrant)), number)

    @initialize(own=st.booleans(), opened=st.lists(st.sampled_from(HOMES[:3]), min_size=1, max_size=3), mask=picks)
    def begin(self, own, opened, mask):
        if own:
            self.add_app(MINE, "HR")
        for address in opened:
            self.open(address, new=True)
        self.share_workspace(mask, "full", "legacy")

    @rule(address=addresses, new=st.booleans())
    def open(self, address, new):
        self.run(self.world.open(address, new))

    @rule(number=picks, action=st.sampled_from(["reload", "back", "close", "sleep"]))
    def press(self, number, action):
        if (tab := pick(self.tabs, number)) and not (action == "sleep" and tab.status == "asleep"):
            self.run(lambda: self.tabs.close(tab) if action == "close" else getattr(tab, action)())

    @rule(number=picks, to=picks, path=paths, typed=st.booleans())
    def navigate(self, number, to, path, typed):
        if tab := pick(self.tabs, number):
            url = pick((home for home in HOMES if origin_of(home) == tab.app.origin), to) + path
            self.run(lambda: self.tabs.navigate(tab, url) if typed or not tab.view.page else tab.view.follow_link(url))

    @rule(number=picks, user=users, where=st.sampled_from(["here", "elsewhere", "unnoticed"]))
    def sign_in(self, number, user, where):
        tab = pick(self.tabs, number)
        origin = tab.app.origin if tab and number < 9 else origin_of(pick(HOMES, number))
        here = where == "here" and tab and tab.view.page and tab.view.page.declares and tab.app.origin == origin
        self.run(self.world.sign_in(origin, user, tab=tab if here else None, events=where != "unnoticed"))

    @rule(address=st.sampled_from([MINE, OTHER, HR.url]), name=st.sampled_from(["HR", ""]))
    def add_app(self, address, name):
        self.run(lambda: self.tabs.open(self.tabs.add_app(address, name)))

    @rule(number=picks)
    def remove_app(self, number):
        if app := pick((app for app in self.apps if app.own), number):
            self.run(lambda: self.world.shell.catalogue.remove(app))

    @rule(number=picks)
    def set_up(self, number):
        apps = pick(SETUPS, number)
        own = {app.url for app in self.world.shell.catalogue.own}
        self.run(self.world.set_up(*apps))
        assert {app.url for app in self.apps} == own | {app.url for app in apps}

    @rule(left_out=picks, access=st.sampled_from(["full", "ask", "read"]), era=st.sampled_from(["modern", "legacy"]))
    def share_workspace(self, left_out, access, era):
        if len(self.world.grants.shares) < 3:
            apps = [app for place, app in enumerate(self.apps) if not left_out >> place & 1]
            share = self.run(self.world.share(*apps, access=access))
            self.consents[share.token] = share, Consent(era, {app.key for app in apps})

    @rule(number=picks, era=st.sampled_from(["modern", "legacy"]))
    def share_tab(self, number, era):
        if (tab := pick(self.tabs, number)) and len(self.world.grants.shares) < 3:
            share = self.run(self.world.grants.share_tab(tab, access="full"))
            self.consents[share.token] = share, Consent(era)

    @rule(number=picks, which=picks)
    def tick(self, number, which):
        grants = self.world.grants
        if (share := self.workspace_share(number)) and (app := pick(self.apps, which)):
            shown, consent = grants.coverage(share), self.consents[share.token][1]
            if app in shown.apps:
                consent.apps.discard(app.key)
                self.run(lambda: grants.disallow(share, app))
            elif app not in shown.dropped:
                consent.apps.add(app.key)
                consent.agree(app, {})
                self.run(lambda: grants.allow(share, app))

    @rule(number=picks, meanwhile=st.none() | users)
    def share_again(self, number, meanwhile):
        grants = self.world.grants
        offers = [(share, each) for share in grants.shares for each in grants.coverage(share).suspended]
        if not offers:
            return
        share, offer = pick(offers, number)
        if not offer.users:
            self.run(grants.identify(share, offer.app))
            return
        if meanwhile:
            self.run(self.world.sign_in(offer.app.origin, meanwhile))
        consent = self.consents[share.token][1]
        consent.apps.add(offer.app.key)
        consent.agree(offer.app, offer.users)
        self.run(lambda: grants.allow(share, offer.app, offer.users))

    @rule(
        number=picks,
        which=picks,
        path=paths,
        answer=st.sampled_from(["once", "always", "deny"]),
        meanwhile=st.none() | users,
    )
    def open_app(self, number, which, path, answer, meanwhile):
        if not (share := self.workspace_share(number)):
            return
        world, (_, consent), shown = self.world, self.consents[share.token], self.world.grants.coverage(share)
        url = pick([app.url for app in (*shown.dropped, *shown.dropped, *self.apps)] + [OTHER], which) + path
        app = self.tabs.resolve(url)[0]
        whole = any(each.whole and each.app.is_same(app) for each in shown.shared)
        response = self.run(world.start(share, "open_app", consent.era, app=url))
        if not world.questions:
            if opened := value_of(response.result()):
                assert next(tab.app.key for tab in self.tabs if tab.id == opened["app"]) in [a.key for a in shown.apps]
            return
        assert not (whole and (url == app.url or share.access == "full")), "it asked about what the screen allows"
        [question] = world.questions
        assert question.app == app.name
        assert question.user or app not in shown.dropped or app.url == SILENT.url, (
            "the question does not name the new user"
        )
        if meanwhile:
            self.run(world.sign_in(app.origin, meanwhile))
        if answer != "deny" and world.questions:
            consent.agree(app, {question.origin: question.user} if question.user else {})
        self.run(lambda: question.answer(answer if question.can_always or answer == "deny" else "once"))
        assert response.done()
        if answer == "always" and question.can_always:
            consent.apps |= {listed.key for listed in self.apps if listed.is_same(app) or listed.url == url}

    @rule(number=picks)
    def revoke(self, number):
        if share := pick(self.world.grants.shares, number):
            self.consents[share.token][1].revoked = True
            self.run(share.revoke())
        if not self.workspace_share(0):
            self.share_workspace(number // 4, "full", "modern")

    @rule(full=st.booleans())
    def fill_disk(self, full):
        self.world.disk_full = full

    @rule(crash=st.booleans())
    def restart(self, crash):
        self.run(self.world.restart(crash=crash))

    @invariant()
    def agents_reach_what_is_shown(self):
        self.run(self._check())

    async def _check(self):
        assert len({app.name for app in self.tabs.apps}) == len(self.tabs.apps)
        assert len({app.id for app in self.apps}) == len(self.apps)
        for token, (made, consent) in self.consents.items():
            if share := next((share for share in self.world.grants.shares if share.token == token), None):
                assert not consent.revoked
                await self._check_share(share, consent)
            else:
                assert (await self.world.start(made, "list_apps")).result() == "share"

    async def _check_share(self, share, consent):
        world = self.world
        shown = world.grants.coverage(share)
        for each in shown.shared:
            assert not each.whole or each.app.key in consent.apps, "an app is shared that the user did not share"
            for identity in each.identities:
                if identity.user and (each.whole or shown.tab):
                    named = consent.users.setdefault((each.app.key, identity.origin), identity.user)
                    assert identity.user == named, "the user changed unasked"
        if not shown.tab:
            listed = (await world.call(share, "list_apps", consent.era))["apps"]
            assert {app["name"] for app in listed} == {app.name for app in (*shown.apps, *shown.dropped)}
        for tab in [shown.tab] if shown.tab else self.tabs:
            before, asleep = _entry(world.grants.coverage(share), tab), tab.status == "asleep"
            acted = await world.call(share, "whoami" if shown.tab else f"{tab.id}__whoami", consent.era)
            if not acted:
                # A frozen page notices a change of login with this very call.
                after = share in world.grants.shares and _entry(world.grants.coverage(share), tab)
                assert not (before and after and tab.tools), "the screen shows what the agent cannot reach"
                continue
            assert before, "the agent reaches what the screen does not show"
            owners = [app for app in self.apps if acted["url"].startswith(app.url)]
            assert not owners or acted["url"].startswith(before.app.url), "the screen shows another app"
            [identity] = [each for each in before.identities if each.origin == origin_of(acted["url"])]
            if identity.kind == "unknown" and asleep:
                [identity] = _entry(world.grants.coverage(share), tab).identities
            if identity.origin == SILENT.origin:
                assert identity.kind == "unsaid"
            else:
                assert identity.kind == ("user" if acted["user"] else "nobody")
                assert identity.user == acted["user"] == acted["shown"], "the agent acts as another user"


def _entry(shown, tab):
    return next((each for each in shown.shared if tab in each.tabs), None)


def check(runs):
    # Shrinking a run takes minutes, and forty steps can be read as they are.
    options = {
        "database": None,
        "deadline": None,
        "suppress_health_check": list(HealthCheck),
        "phases": [Phase.generate],
        "report_multiple_bugs": False,
    }
    run_state_machine_as_test(
        seed(13)(Machine), settings=settings(max_examples=runs, stateful_step_count=40, **options)
    )


def test_an_agent_reaches_exactly_what_the_share_screen_shows_as_the_user_that_it_names():
    check(int(os.environ.get("PAGEWIRE_RUNS", 12)))


def _trust_outdated_pages(patch):
    check = Grant.check

    def careless(grant, tab, document):
        if not (document.outdated and grant.covers(tab)):
            check(grant, tab, document)

    patch.setattr(Grant, "check", careless)


def _hide_single_tabs(patch):
    shared = coverage._shared
    patch.setattr(coverage, "_shared", lambda grant, app, tabs: shared(grant, app, tabs if grant.names(app) else []))


async def _nobody(policy, app):
    return {}


FAULTS = {
    "a page of an earlier login is served": _trust_outdated_pages,
    "the screen leaves out tabs that were allowed once": _hide_single_tabs,
    "a question names no user": lambda patch: patch.setattr(SharePolicy, "_users", _nobody),
    "a set-up's app hides the user's": lambda patch: patch.setattr(Catalogue, "_local", lambda _, new: list(new.apps)),
    "a tab stays with its first app": lambda patch: patch.setattr(Tabs, "_follow_address", lambda *_: None),
    "a full disk forgets a revocation": lambda patch: patch.setattr(SavedShares, "_flag", lambda *_: None),
    "a new login is bound unasked": lambda patch: patch.setattr(
        WorkspaceGrant, "without_login", lambda grant, *_: replace(grant, logins={})
    ),
}


@pytest.mark.full
@pytest.mark.parametrize("fault", FAULTS)
def test_the_machine_finds_a_fault_that_is_put_back(monkeypatch, fault):
    FAULTS[fault](monkeypatch)
    with pytest.raises(AssertionError):
        check(400)
