"""The shell's session on the relay: bringing it back, serving each share, and saving it."""

from contextlib import AsyncExitStack
from typing import Literal

from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.company import Company, EndedShare
from mobile_shell.model.grant import TabGrant, grant_from
from mobile_shell.model.grants import Grants
from mobile_shell.model.saved import SavedState
from mobile_shell.model.storage import Json
from mobile_shell.model.tabs import Tabs
from mobile_shell.workspace.backend import Workspace
from mobile_shell.workspace.policy import SharePolicy
from mobile_shell.workspace.tab_backend import TabBackend
from pagewire.activity import ActivityLog
from pagewire.backend import Backend
from pagewire.session import Session
from pagewire.shares import Share
from pagewire.signals import Signal
from pagewire.timeouts import Timeouts

Kind = Literal["shell", "phone"]


class Sharing:
    """Runs at most one `Session`, and hands it to the grants while it does."""

    def __init__(
        self,
        catalogue: Catalogue,
        tabs: Tabs,
        grants: Grants,
        company: Company,
        saved: SavedState,
        activity: ActivityLog,
        kind: Kind,
        timeouts: Timeouts,
    ) -> None:
        self.changed = Signal()
        self._catalogue, self._tabs, self._grants, self._saved = catalogue, tabs, grants, saved
        self._activity, self._kind, self._timeouts = activity, kind, timeouts
        self._company = company
        self._running = AsyncExitStack()
        self._sessions: Json = {}
        """By relay. One run against another relay must neither show it these secrets nor lose them."""
        self._floor = company.floor
        self._heard: object = None
        grants.changed.subscribe(self._save)
        company.changed.subscribe(self._follow_floor)

    async def start(self) -> None:
        """Connect to the set-up's relay, if it has one."""
        relay, key = self._catalogue.config.relay, self._catalogue.config.key
        if not relay:
            return

        sign_in, self._floor, self._heard = self._company.sign_in, self._company.floor, None

        def restore(sessions: Json) -> Session:
            self._sessions = sessions
            kept = sessions.get(relay)
            kept = kept and kept | {"shares": [share for share in kept["shares"] if self._has_its_tab(share)]}
            return Session(
                self._backend,
                relay=relay,
                key=key,
                kind=self._kind,
                saved=kept,
                timeouts=self._timeouts,
                activity=self._activity,
                signin=sign_in.credential if sign_in else None,
                policy=self._floor,
            )

        session = self._saved.sessions(restore)
        session.on_save = self._follow_and_save
        session.pending_grants.on_change = self.changed
        self._running.callback(session.subscribe(self._follow))
        session.subscribe(self.changed)
        self._grants.attach(session)
        await self._running.enter_async_context(session)

    async def stop(self) -> None:
        await self._running.aclose()
        self._grants.attach(None)

    def _has_its_tab(self, saved_share: Json) -> bool:
        grant = grant_from(saved_share["scope"])
        return not isinstance(grant, TabGrant) or self._tabs.with_key(grant.tab) is not None

    def _backend(self, share: Share) -> Backend:
        policy = SharePolicy(share, self._catalogue, self._tabs, self._grants)
        if isinstance(grant := policy.grant, TabGrant) and (tab := self._tabs.with_key(grant.tab)):
            return TabBackend(tab, policy)
        return Workspace(self._catalogue, self._tabs, policy)

    def _follow(self) -> None:
        """Pass on what the relay has said of the sign-in, the policy and the shares."""
        if not (session := self._grants.session) or session.relay != self._company.relay:
            return
        while session.ended:
            ended = session.ended.popleft()
            self._company.note_ended(EndedShare(ended.share.id, ended.share.name, ended.why))
        heard = session.state, session.refusal, session.relay_policy
        if heard == self._heard:
            return
        self._heard = heard
        if session.refusal:
            self._company.hear_refusal()
        elif session.state == "connected":
            self._company.hear(session.relay_policy)

    def _follow_floor(self) -> None:
        if (session := self._grants.session) and self._company.floor != self._floor:
            self._floor = self._company.floor
            session.set_floor(self._floor)

    def _follow_and_save(self) -> None:
        """Listeners hear of a change late, and the call that brought a new policy must not run before it holds."""
        self._save()
        self._follow()

    def _save(self) -> None:
        if session := self._grants.session:
            self._sessions[session.relay] = session.snapshot()
            self._saved.save_sessions(self._sessions)
