"""An administrator's sign-in on this machine, and requests to the relay with it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import httpx2

from pagewire.credentials import Credentials
from pagewire.files import data_folder, write_private
from pagewire.network import explain, http_client
from pagewire.wire.jsonrpc import Message

FORMAT = 1
_LOGIN = "Run: pagewire admin login"


class AdminFailed(Exception):
    """The message says why, and may quote the relay."""


def _chosen_file() -> Path:
    return data_folder() / "admin.json"


def choose_relay(relay: str) -> None:
    """Later commands administer this one."""
    write_private(_chosen_file(), json.dumps({"format": FORMAT, "relay": relay}).encode())


def chosen_credentials() -> Credentials:
    try:
        chosen = json.loads(_chosen_file().read_bytes())
        if chosen["format"] > FORMAT:
            raise AdminFailed(f"{_chosen_file()} is from a later release. Update Pagewire.")
        return Credentials(chosen["relay"], admin=True)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        raise AdminFailed(f"You are not signed in. {_LOGIN} RELAY") from None


@dataclass(frozen=True)
class AdminClient:
    """The credential goes only to the relay that gave it."""

    relay: str
    credential: str = field(repr=False)

    @classmethod
    async def load(cls) -> Self:
        credentials = chosen_credentials()
        if not (kept := await credentials.load()):
            raise AdminFailed(f"You are not signed in. {_LOGIN} {credentials.relay}")
        return cls(credentials.relay, kept.credential)

    async def ask(self, name: str, body: Message | None = None) -> dict[str, Any]:
        """With a body, a POST. Raises `AdminFailed`."""
        url, headers = f"{self.relay}/admin/api/{name}", {"authorization": f"Bearer {self.credential}"}
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        try:
            async with http_client(timeout=40) as http:
                response = await http.request(method, url, headers=headers, content=content)
            answer = dict(response.json())
        except httpx2.HTTPError as error:
            raise AdminFailed(explain(error, self.relay)) from None
        except (ValueError, TypeError):
            raise AdminFailed(f"{self.relay} answered with status {response.status_code}, not as a relay.") from None
        if response.status_code == 401:
            raise AdminFailed(f"Your sign-in has ended. {_LOGIN} {self.relay}")
        if not response.is_success:
            raise AdminFailed(answer.get("error") or f"The relay answered with status {response.status_code}.")
        return answer
