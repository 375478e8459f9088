"""Chat's settings as they are stored. They hold secrets: the model's key, and shares' URLs."""

from pydantic import BaseModel

from mobile_shell.chat.endpoints import Endpoint


class Choices(BaseModel):
    """What the user decided about a source."""

    on: bool = True
    off: list[str] = []
    """Names of tools."""
    always: dict[str, str] = {}
    """Tools that write without asking, each with a digest of the definition that the user allowed."""


class SavedRemote(BaseModel):
    id: str
    title: str
    url: str
    token: str
    choices: Choices


class SavedLibrary(BaseModel):
    workspace: Choices = Choices()
    remotes: list[SavedRemote] = []


class Saved(BaseModel):
    endpoint: Endpoint | None = None
    confirm_writes: bool = True
    library: SavedLibrary = SavedLibrary()
    open: str = ""
    """The id of the chat that is on the screen."""
