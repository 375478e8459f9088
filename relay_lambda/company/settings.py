"""What an operator chooses about sign-in, checked once at the start."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from relay_lambda.origins import LOOPBACK_HOST
from relay_lambda.settings import BadSetting, split_list

DISCOVERY = "/.well-known/openid-configuration"
GOOGLE = "https://accounts.google.com"
_OWN_PARAMETERS = {"client_id", "redirect_uri", "response_type", "response_mode", "state", "nonce"}


@dataclass(frozen=True)
class CompanySettings:
    """Making one raises `BadSetting` if it is not valid. Times are in seconds."""

    issuer: str
    client_id: str
    client_secret: str = field(default="", repr=False)
    """Only what talks to the provider needs it."""
    admin_groups: tuple[str, ...] = ()
    user_groups: tuple[str, ...] = ()
    """Only their members and administrators may sign in. Without any, all whom the provider lets through may."""
    groups_claims: tuple[str, ...] = ("groups",)
    scopes: tuple[str, ...] = ()
    """Asked for beside the usual ones."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """For the provider's authorization request. An empty value leaves out one that the relay would send."""
    trust_email: bool = False
    """Addresses count as verified if the provider does not say."""
    client_documents: bool = True
    """OAuth fetches hosts' metadata documents, which a relay with no way to the internet cannot."""
    recheck: float = 300
    """The age at which a sign-in is checked with the provider again, on its app's next heartbeat."""
    outage: float = 3600
    """How long after its last good check a sign-in works while the provider is out of reach."""
    unchecked: float = 8 * 3600
    """The life of what cannot be checked again, such as a sign-in that came with no refresh token."""
    slack: float = 180
    """How late a check may be. A hidden tab's heartbeats can be two minutes apart."""
    reread: float = 10
    """The age at which a front reads a busy session's records again. It admits on them half as long again."""
    read_timeout: float = 10
    """How long open calls and streams go on while those records cannot be read."""
    access_life: float = 3600
    """Of an OAuth access token."""
    reuse: float = 10
    """For which an OAuth refresh token that was just spent may be sent again."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "issuer", self.issuer.strip().removesuffix(DISCOVERY))
        if not is_secure(self.issuer) or "?" in self.issuer or "#" in self.issuer:
            raise BadSetting(f"the issuer must look like https://login.example.com, not {self.issuer!r}")
        if not self.client_id:
            raise BadSetting("an issuer needs the id of the relay's client there: --client-id or PAGEWIRE_CLIENT_ID")
        if self.issuer.rstrip("/") == GOOGLE and not self.user_groups:
            raise BadSetting(
                "Google vouches for anyone's account, so name your domain: "
                "--groups-claim hd,email --user-group example.com, or PAGEWIRE_GROUPS_CLAIM and PAGEWIRE_USER_GROUP"
            )
        for name in ("recheck", "outage", "unchecked", "slack", "reread", "read_timeout"):
            if not 0 < getattr(self, name) < math.inf:
                raise BadSetting(f"{name} must be more than 0 seconds")
        if own := [name for name in self.parameters if name in _OWN_PARAMETERS or name.startswith("code_")]:
            raise BadSetting(f"the relay sets the sign-in parameter {own[0]} itself")
        if "openid" not in self.parameters.get("scope", "openid").split():
            raise BadSetting("the sign-in parameter scope must hold openid, as in scope=openid+profile+email")

    @classmethod
    def read(cls, variables: Mapping[str, str], client_secret: str = "") -> Self:
        """From variables like the environment's. An empty one counts as absent."""

        def text(name: str) -> str:
            return variables.get(f"PAGEWIRE_{name}", "").strip()

        def groups(name: str) -> tuple[str, ...]:
            # A group's name may have spaces.
            return tuple(filter(None, map(str.strip, text(name).split(","))))

        def switch(name: str, default: bool) -> bool:
            if (value := text(name).lower()) not in ("", "true", "false"):
                raise BadSetting(f"PAGEWIRE_{name} must be true or false, not {value!r}")
            return value == "true" if value else default

        times: dict[str, Any] = {}
        for name in ("recheck", "outage", "unchecked"):
            try:
                times[name] = float(text(name.upper()) or getattr(cls, name))
            except ValueError:
                raise BadSetting(f"{name} must be a number of seconds, not {text(name.upper())!r}") from None
        return cls(
            text("ISSUER"),
            text("CLIENT_ID"),
            client_secret.strip(),
            groups("ADMIN_GROUP"),
            groups("USER_GROUP"),
            tuple(split_list(text("GROUPS_CLAIM"))) or cls.groups_claims,
            tuple(split_list(text("SCOPES"))),
            dict(parse_qsl(text("SIGNIN_PARAMETERS"), keep_blank_values=True)),
            switch("TRUST_EMAIL", cls.trust_email),
            switch("CLIENT_DOCUMENTS", cls.client_documents),
            **times,
        )


def is_secure(url: str) -> bool:
    """HTTPS, or plain HTTP that stays on this machine."""
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and (parts.scheme == "https" or is_loopback_url(url))
    except ValueError:
        return False


def is_loopback_url(url: str) -> bool:
    return re.fullmatch(rf"http://{LOOPBACK_HOST}(?::[0-9]{{1,5}})?(?:/[!-~]*)?", url) is not None
