"""The parts that an issuer adds to a relay on one machine."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

from starlette.types import ASGIApp

from relay_lambda.admin.app import admin_app
from relay_lambda.audit import Log, report_store_error
from relay_lambda.company.admission import Admission
from relay_lambda.company.provider import ProviderError
from relay_lambda.company.service import SignInService
from relay_lambda.company.settings import CompanySettings
from relay_lambda.company.signins import SignIns
from relay_lambda.front.enforcement import EnforcingDirectory
from relay_lambda.keys import Secret
from relay_lambda.oauth.addresses import SEGMENTS
from relay_lambda.oauth.app import oauth_app
from relay_lambda.settings import Settings
from relay_lambda.store import Store, StoreError
from relay_lambda.store.sqlite_records import FILE_NAME, SqliteRecords

_CHECKS_AT_ONCE = 16


class LocalCompany:
    """`worker` is the store's one thread, which must never wait for the provider."""

    def __init__(
        self,
        company: CompanySettings,
        settings: Settings,
        store: Store,
        signing: Secret,
        worker: Executor,
        log: Log,
        folder: Path | None,
        operations: Counter[str],
    ) -> None:
        """Raises `StoreError`."""
        self.settings, self._worker, self._log = company, worker, log
        self.records = SqliteRecords(folder and folder / FILE_NAME, operations)
        self.service = SignInService(company, settings, self.records, log)
        self.directory = EnforcingDirectory(company, self.records, store, worker, settings.timeouts, log)
        self.admission = Admission(SignIns(company, self.records, self._start_check), self._after_check)
        admin = admin_app(self.service.signins, log, self.directory.rules_changed)
        self.apps: dict[str, ASGIApp] = {"signin": self.service.app, "admin": admin}
        """By the first segment of their paths."""
        self.apps |= dict.fromkeys(SEGMENTS, oauth_app(self.service, settings, store, signing, log))
        self._checkers = ThreadPoolExecutor(_CHECKS_AT_ONCE, "pagewire-signin")
        self._checks: dict[str, Future[None]] = {}

    async def close(self) -> None:
        """A check that is under way is waited for, since it may hold the only copy of a new refresh token."""
        self.directory.close()
        await asyncio.to_thread(self._checkers.shutdown, cancel_futures=True)
        self.records.close()

    async def warnings(self) -> list[str]:
        """What an operator should hear at the start. A provider that is down must not keep the relay from starting."""
        settings, found = self.settings, []
        if not settings.admin_groups:
            found.append("nobody can administer, since there is no --admin-group")
        if settings.outage < (least := settings.recheck + settings.slack):
            found.append(f"--outage has no effect, since shares always work for {least:g} seconds after a check")
        try:
            await asyncio.to_thread(self.service.provider.check)
        except ProviderError as failure:
            found.append(f"nobody can sign in now: {failure}")
        return found

    def _start_check(self, credential: str, max_age: float) -> None:
        if credential not in self._checks:
            check = self._checks[credential] = self._checkers.submit(self._check, credential, max_age)
            check.add_done_callback(lambda _: self._checks.pop(credential))

    def _check(self, credential: str, max_age: float) -> None:
        try:
            self.service.checker.recheck(credential, max_age)
        except StoreError as failure:
            report_store_error(self._log, failure)

    def _after_check(self, credential: str, job: Callable[[], None]) -> None:
        def resume(_: object = None) -> None:
            # The relay may be stopping.
            with contextlib.suppress(RuntimeError):
                self._worker.submit(job)

        if check := self._checks.get(credential):
            check.add_done_callback(resume)
        else:
            resume()
