"""Who is signed in to a page that does not declare its user. `page_script/src/adapters/login/` reads that."""

from dataclasses import dataclass
from typing import Literal

from mobile_shell.model.apps import App
from pagewire.wire.jsonrpc import Message

Source = Literal["signs", "pages", "rule"]


@dataclass(frozen=True)
class Account:
    """Unlike a declared user it belongs to one app, since two apps on an origin may spell one person differently."""

    name: str | None
    """Empty if the app does not say who. None if nobody is signed in, or the app has not answered."""
    key: str
    """Differs for each person. Without a name, it differs after each sign of a sign-in."""
    source: Source = "signs"

    def follows(self, earlier: "Account") -> bool:
        """Whether this is the same login, as far as can be told. A change of set-up changes how keys are made."""
        if self.name is None or self.source == earlier.source:
            return self.key == earlier.key
        return self.name == earlier.name or not earlier.name


UNKNOWN = Account(None, "")


def source_of(engine: Message) -> Source:
    has_rule = any("user" in adapter for adapter in engine.get("adapters", ()))
    return "rule" if has_rule else "pages" if engine else "signs"


def place_of(app: App, origin: str) -> str:
    """The key under which an app's account at one of its origins is kept."""
    return f"{app.key} {origin}"
