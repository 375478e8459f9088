"""The options of `pagewire relay` that turn on sign-in. Each has the variable that the Lambdas read."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from relay_lambda.settings import BadSetting

if TYPE_CHECKING:
    from relay_lambda.company.settings import CompanySettings

_SINGLE = {
    "issuer": ("URL", "the company's OpenID Connect provider. With it, every share belongs to a person"),
    "client-id": ("ID", "the relay's client there, whose redirect URI is RELAY/signin/callback"),
    "signin-parameters": ("QUERY", "more parameters for the provider's sign-in page, such as domain_hint=example.com"),
    "recheck": ("SECONDS", "check each sign-in with the provider this often (default: 300)"),
    "outage": ("SECONDS", "how long shares work after their last check while the provider is down (default: 3600)"),
    "unchecked": ("SECONDS", "the life of a sign-in that came with no refresh token (default: 28800)"),
}
_LISTS = {
    "admin-group": ("GROUP", "its members are administrators"),
    "user-group": ("GROUP", "only its members and administrators may sign in (default: all whom the provider admits)"),
    "groups-claim": ("CLAIM", "where the groups are, such as roles or realm_access.roles (default: groups)"),
    "scopes": ("SCOPE", "ask the provider for this too, such as groups"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sign-in", "Each may be a variable instead: --client-id is PAGEWIRE_CLIENT_ID.")
    for name, (metavar, text) in (_SINGLE | _LISTS).items():
        group.add_argument(f"--{name}", action="append", default=[], metavar=metavar, help=text)
    group.add_argument(
        "--client-secret-file", type=Path, metavar="FILE", help="holds the client's secret (or $PAGEWIRE_CLIENT_SECRET)"
    )
    group.add_argument(
        "--trust-email", action="store_true", help="count an address as verified if the provider does not say"
    )


def read(arguments: argparse.Namespace) -> "CompanySettings | None":
    """None if there is no issuer. Raises `BadSetting`."""
    given = {"PAGEWIRE_TRUST_EMAIL": "true"} if arguments.trust_email else {}
    for name in _SINGLE | _LISTS:
        if values := getattr(arguments, key := name.replace("-", "_")):
            given[f"PAGEWIRE_{key.upper()}"] = ",".join(values if name in _LISTS else values[-1:])
    variables = os.environ | given
    if not variables.get("PAGEWIRE_ISSUER", "").strip():
        # Otherwise a slip would leave open a relay that is believed to be closed.
        if given or arguments.client_secret_file or variables.get("PAGEWIRE_CLIENT_ID"):
            raise BadSetting("the sign-in options need an issuer: --issuer https://… or PAGEWIRE_ISSUER")
        return None

    from relay_lambda.company.settings import CompanySettings

    secret = variables.get("PAGEWIRE_CLIENT_SECRET", "")
    if path := arguments.client_secret_file:
        try:
            secret = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise BadSetting(f"{path} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
        if not secret.strip():
            raise BadSetting(f"{path} is empty. For a client with no secret, leave out --client-secret-file")
    return CompanySettings.read(variables, secret)
