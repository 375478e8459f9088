"""The user's choice of language and theme."""

import logging

from mobile_shell.model.storage import FileStore
from mobile_shell.words import Language

logger = logging.getLogger("pagewire")

_NAME = "settings"


class Preferences:
    """The language, the theme and whether the first run is over, saved in the shell's folder."""

    def __init__(self, store: FileStore, system_language: Language) -> None:
        self._store, self._system_language = store, system_language
        self._chosen = store.load(_NAME)

    def get(self, name: str) -> str:
        return str(self._chosen.get(name, "system"))

    def set(self, name: str, value: str | bool) -> None:
        self._chosen[name] = value
        try:
            self._store.save(_NAME, self._chosen)
        except OSError as problem:
            # The choice holds for this run. The shell reports a disk that refuses its own files.
            logger.warning("Cannot save the settings: %s", problem)

    @property
    def welcomed(self) -> bool:
        return bool(self._chosen.get("welcomed"))

    @property
    def language(self) -> Language:
        chosen = self.get("language")
        return "zh" if chosen == "zh" else "en" if chosen == "en" else self._system_language
