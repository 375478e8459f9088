"""The steps of signing in, with no HTTP: a browser's trip to the provider, and the code that an app redeems."""

import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from authlib.oauth2.rfc7636 import create_s256_code_challenge

from pagewire.wire.tokens import digest, random_id
from relay_lambda.audit import Log, named
from relay_lambda.company.checker import Checker, NotMember
from relay_lambda.company.provider import Denied, Provider, ProviderError, Unavailable, error_of
from relay_lambda.company.rules import Rules
from relay_lambda.company.sealing import seal, unseal
from relay_lambda.company.signins import Purpose, SignIn
from relay_lambda.keys import same
from relay_lambda.store.records import Records

REQUEST_LIFE = 900
"""Seconds that a person has at the provider."""
CODE_LIFE = 300

Why = Literal["request", "expired", "denied", "invalid", "unavailable", "member", "blocked", "code", "busy"]

_VERIFIER = re.compile(r"[A-Za-z0-9._~-]{43,128}")


class SignInError(Exception):
    """`why` picks the words for the person, and `cause` is for whoever runs the relay or wrote the app."""

    def __init__(self, why: Why, cause: str = "") -> None:
        super().__init__(cause or why)
        self.why, self.cause = why, cause


class ProviderRequest(NamedTuple):
    """An authorization request with which a browser was sent to the provider."""

    purpose: Purpose
    data: dict[str, Any]
    """What its starter wants back."""
    redirect_uri: str
    nonce: str
    verifier: str


class SignedIn(NamedTuple):
    """The credential works only once its code has been redeemed."""

    credential: str
    signin: SignIn


class Flow:
    """Every method blocks, and may raise `SignInError` or `StoreError`."""

    def __init__(self, records: Records, provider: Provider, checker: Checker, log: Log) -> None:
        self._records, self._provider, self._checker, self._log = records, provider, checker, log
        self._rules = Rules(records)

    def start(self, purpose: Purpose, data: dict[str, Any], redirect_uri: str, state: str, cookie: str) -> str:
        """Where to send the browser that is given `cookie`."""
        sent = ProviderRequest(purpose, data, redirect_uri, random_id(), secrets.token_urlsafe(48))
        try:
            url = self._provider.authorization_url(
                redirect_uri, state, sent.nonce, sent.verifier, offline=purpose != "oauth"
            )
        except ProviderError as failure:
            raise self._failed(failure) from None
        self._records.put(
            "flow", digest(state), {"sealed": seal(cookie, "flow", sent._asdict())}, time.time() + REQUEST_LIFE
        )
        return url

    def resume(self, state: str, cookie: str) -> ProviderRequest:
        """Once for each request, and only in the browser that left."""
        stored = self._records.get("flow", digest(state))
        opened = stored and unseal(cookie, "flow", stored["sealed"])
        if not opened or not self._records.take("flow", digest(state)):
            raise SignInError("expired")
        return ProviderRequest(**opened)

    def finish(self, sent: ProviderRequest, response: Mapping[str, str], source: str) -> SignedIn:
        """`response` is the query with which the provider sent the browser back."""
        credential = secrets.token_urlsafe(32)
        try:
            if (error := response.get("error")) is not None:
                raise error_of(error)
            self._provider.check_issuer(response.get("iss"))
            tokens = self._provider.exchange(response.get("code", ""), sent.redirect_uri, sent.verifier)
            signin = self._checker.first(tokens, sent.nonce, sent.purpose, credential)
        except ProviderError as failure:
            raise self._failed(failure, source) from None
        blocked = signin.refusal(self._rules.block_of(signin.person.id), time.time())
        who = {**named(signin.person), "source": source, "for": sent.purpose}
        self._log.write("signin", {**who, "outcome": "blocked" if blocked else "ok", "renewable": signin.renewable})
        self._log.count("Refusals" if blocked else "SignIns")
        if blocked:
            raise SignInError("blocked")
        return SignedIn(credential, signin)

    def issue_code(self, signed_in: SignedIn, challenge: str, origin: str | None) -> str:
        """A code for the app that made `challenge`. With `origin`, only that page redeems it."""
        code = secrets.token_hex(16)
        held = {"credential": signed_in.credential, "signin": signed_in.signin.write()}
        sealed = seal(code, "handoff", held | {"challenge": challenge, "origin": origin})
        self._records.put("handoff", digest(code), {"sealed": sealed}, time.time() + CODE_LIFE)
        return code

    def redeem(self, typed: str, verifier: str, origin: str | None) -> SignedIn:
        """Any attempt uses the code up. The credential is bound to `origin`, which is the request's."""
        code = re.sub(r"[\W_]", "", typed).lower()
        stored = self._records.take("handoff", digest(code))
        if not (held := stored and unseal(code, "handoff", stored["sealed"])):
            raise SignInError("code", "it is wrong, used or expired")
        if not _VERIFIER.fullmatch(verifier) or not same(create_s256_code_challenge(verifier), held["challenge"]):
            raise SignInError("code", "it was made for another verifier")
        if held["origin"] not in (None, origin):
            raise SignInError("code", "it was made for another origin")
        signin = replace(SignIn.read(held["signin"]), origin=origin)
        if signin.refusal(self._rules.block_of(signin.person.id), time.time()):
            raise SignInError("blocked")
        self._checker.keep(held["credential"], signin)
        return SignedIn(held["credential"], signin)

    def _failed(self, failure: ProviderError, source: str | None = None) -> SignInError:
        why: Why = "invalid"
        fields: dict[str, object] = {"source": source, "cause": str(failure)}
        match failure:
            case NotMember():
                why = "member"
                fields |= {**named(failure.person), "outcome": "not a member"}
            case Denied():
                why = "denied"
            case Unavailable():
                why = "unavailable"
        self._log.write("signin", {"outcome": why} | fields)
        self._log.count("Refusals" if why in ("member", "denied") else "ProviderErrors")
        return SignInError(why, str(failure))
