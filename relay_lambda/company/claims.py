"""Reads a person and their groups from what the provider says."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from pagewire.wire.standing import Person
from pagewire.wire.tokens import digest
from relay_lambda.company.settings import CompanySettings

_LONGEST = 128
# Controls, lone surrogates and line breaks.
_UNSHOWN = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def person_of(claims: Mapping[str, Any], settings: CompanySettings) -> Person:
    """Only the issuer and the subject say who it is. A name or an address can be changed, or given to another."""
    whole = f"{_text(claims.get('given_name'))} {_text(claims.get('family_name'))}"
    name = _text(claims.get("name")) or _text(whole) or _text(claims.get("preferred_username"))
    return Person(digest(f"person {settings.issuer.rstrip('/')} {claims['sub']}"), name, _email(claims, settings))


def groups_of(claims: Mapping[str, Any], settings: CompanySettings) -> list[str]:
    """Those of the person's groups that the settings name."""
    held = _held(claims, settings)
    named = {*settings.admin_groups, *settings.user_groups}
    if "email" in settings.groups_claims and (email := _email(claims, settings)):
        held |= {group for group in named if group.lower() == email.lower()}
    return sorted(held & named)


def describe_groups(claims: Mapping[str, Any], settings: CompanySettings) -> str:
    """What the provider sent, for an operator who expected another group."""
    claim = " or ".join(settings.groups_claims)
    if held := ", ".join(sorted(_held(claims, settings))):
        return f"the claim {claim} holds {_text(held)}{'…' if len(held) > _LONGEST else ''}, and case matters"
    # Entra ID leaves the groups out if there are more than 200.
    return "the provider left the groups out" if "_claim_names" in claims else f"the claim {claim} names no group"


def _held(claims: Mapping[str, Any], settings: CompanySettings) -> set[str]:
    return {group for value in _group_claims(claims, settings) for group in value if isinstance(group, str)}


def names_groups(claims: Mapping[str, Any], settings: CompanySettings) -> bool:
    return any(True for _ in _group_claims(claims, settings))


def _group_claims(claims: Mapping[str, Any], settings: CompanySettings) -> Iterator[list[object]]:
    for name in settings.groups_claims:
        # A claim's own name may have dots, as a URL does. Otherwise they lead into objects.
        value: object = claims
        for step in [name] if name in claims else name.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
        if value is not None and name != "email":
            yield value if isinstance(value, list) else [value]


def _email(claims: Mapping[str, Any], settings: CompanySettings) -> str:
    """Nothing unless it is verified. Entra ID says so in `xms_edov`, and some providers write a string."""
    verified = claims.get("email_verified", claims.get("xms_edov", settings.trust_email))
    email = claims.get("email")
    return email if str(verified).lower() in ("true", "1") and email == _text(email) else ""


def _text(value: object) -> str:
    text = value[: 4 * _LONGEST].translate(_REORDERING) if isinstance(value, str) else ""
    return " ".join("".join(" " if unicodedata.category(c) in _UNSHOWN else c for c in text).split())[:_LONGEST]
