"""The person's choice of language and theme."""

from mobile_shell.shell import Shell
from mobile_shell.surfaces.base import Surface
from mobile_shell.ui.words import Language

_NAME = "settings"


class Preferences:
    def __init__(self, shell: Shell[Surface], system_language: Language) -> None:
        self._shell, self._system_language = shell, system_language
        self._chosen = shell.store.load(_NAME)

    def get(self, name: str) -> str:
        return str(self._chosen.get(name, "system"))

    def set(self, name: str, value: str | bool) -> None:
        self._chosen[name] = value
        self._shell.keep(lambda: self._shell.store.save(_NAME, self._chosen))

    @property
    def welcomed(self) -> bool:
        return bool(self._chosen.get("welcomed"))

    @property
    def language(self) -> Language:
        chosen = self.get("language")
        return "zh" if chosen == "zh" else "en" if chosen == "en" else self._system_language
