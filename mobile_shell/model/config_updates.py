"""Rereads the set-up. What it finds waits for the user, except that limits on page tools hold at once."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from mobile_shell.model.adapter import Adapter, shipped_names
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.config import Config, same_relay, to_toml
from mobile_shell.model.config_changes import differs
from mobile_shell.model.config_fetch import copies_in, download_setup, fetch_adapters, with_all_adapters, with_copies
from mobile_shell.model.saved import SavedState, SavedUpdates
from pagewire.signals import Signal
from pagewire.wire.access import fingerprint

logger = logging.getLogger("pagewire")

INTERVAL = 3600
_FIRST_FETCH = 5
"""Seconds that a start waits for adapters which this device has never had."""


class SetupUpdates:
    """Looks for a newer set-up at its web address, and for adapters that the one in use still lacks."""

    def __init__(self, catalogue: Catalogue, saved: SavedState, report: Callable[[str], None]) -> None:
        self.offered: Config | None = None
        """A set-up that differs from the remembered one."""
        self.dismissed = False
        """The user has put this very offer aside."""
        self.changed = Signal()
        self._catalogue, self._saved, self._report = catalogue, saved, report
        self._remembered: Config | None = None
        self._found = SavedUpdates()
        self._mark = ""
        self._reported: set[str] = set()
        self._last = 0.0
        self._due, self._fetched = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def address(self) -> str:
        return self._remembered.address if self._remembered else ""

    def restore(self, config: Config) -> Config:
        """`config` with the adapters that earlier runs fetched for it."""
        self._found = self._saved.updates()
        self._restrict()
        return with_copies(config, self._found.copies)

    def follow(self, remembered: Config | None) -> None:
        """The set-up that the next start would use. None if this run's was given for it alone."""
        self._remembered, self.offered = remembered, None
        self._restrict()
        if self.address:
            # The user may have confirmed something newer than was last read, or something older.
            self._due.set()
        self.changed()

    async def start(self) -> None:
        self._task = asyncio.create_task(self._run())
        if not all(adapter.text for adapter in self._catalogue.config.adapters):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._fetched.wait(), _FIRST_FETCH)

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def wake(self) -> None:
        """Timers stand still while a device sleeps."""
        if time.time() - self._last > INTERVAL:
            self._due.set()

    async def check(self) -> None:
        """Reread the set-up now. Raises `ShellError`, and then keeps any earlier offer."""
        if not (remembered := self._remembered):
            return
        known = self._found.copies | copies_in(remembered)
        if remembered.address:
            found = await download_setup(remembered.address)
            if remembered is self._remembered:
                # Before the adapters, so that one which cannot be fetched keeps nothing open.
                self._note_published(found)
            found = await with_all_adapters(with_copies(found, known))
        elif remembered.adapters:
            found = await asyncio.to_thread(_reshipped, with_copies(remembered, known))
        else:
            return
        if remembered is not self._remembered:
            return
        before = with_copies(remembered, known | copies_in(found))
        self.offered = found if differs(same_relay(found, before).over(before), before) else None
        self._mark = fingerprint([to_toml(found), [one.text for one in found.adapters]]) if self.offered else ""
        self.dismissed = self._mark == self._found.dismissed
        self.changed()

    def dismiss(self) -> None:
        self.dismissed, self._found.dismissed = True, self._mark
        self._saved.save_updates(self._found)
        self.changed()

    def _note_published(self, config: Config) -> None:
        apps = [replace(app, adapters=()) for app in config.apps]
        if (self.address, apps) != (self._found.address, self._found.published):
            self._found.address, self._found.published = self.address, apps
            self._saved.save_updates(self._found)
            self._restrict()

    def _restrict(self) -> None:
        self._catalogue.tools.restrict(self._found.published if self._found.address == self.address else [])

    async def _run(self) -> None:
        while True:
            self._last = time.time()
            self._due.clear()
            await self._fetch_missing()
            self._fetched.set()
            try:
                await self.check()
            except ValueError as problem:
                # Being away from the company's network is usual, and the user could mend nothing else.
                logger.info("The set-up was not reread: %s", problem)
            with contextlib.suppress(TimeoutError):
                # `wait_for` loses a cancellation that comes together with the event, and `stop` would never end.
                async with asyncio.timeout(INTERVAL):
                    await self._due.wait()

    async def _fetch_missing(self) -> None:
        """Their hashes are part of a set-up that is in use, so there is nothing to confirm."""
        before = self._catalogue.config
        config, problems = await fetch_adapters(before)
        if config != before:
            self._found.copies = copies_in(config)
            self._saved.save_updates(self._found)
            self._catalogue.configure(with_copies(self._catalogue.config, self._found.copies))
        for problem in problems:
            if str(problem) not in self._reported:
                self._reported.add(str(problem))
                self._report(problem.args[0])


def _reshipped(config: Config) -> Config:
    """With the adapters that ship in this release, where it has those of an earlier one."""
    sources = {one.source for one in config.adapters if one.source and one.source.shipped in shipped_names()}
    return config.with_adapters({source: Adapter.shipped(source.shipped) for source in sources})
