"""What happens when a WebSocket opens, speaks and closes. The same code runs on Lambda and on one machine."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from pagewire.wire.frames import BadFrame, unpack
from pagewire.wire.headers import Code, Coded, Error, Hello, Pong, Replaced, Stale, Welcome, by_type, read
from pagewire.wire.limits import VERSION
from pagewire.wire.standing import Ending, Standing, refusal
from pagewire.wire.tokens import session_id
from relay_lambda.addresses import read_address, read_source
from relay_lambda.audit import Log, audit, named, report_store_error
from relay_lambda.codes import code_name, new_code
from relay_lambda.gateway import Gateway
from relay_lambda.headers import Moved, You
from relay_lambda.hello import HelloPayload, read_hello
from relay_lambda.keys import Secret, same
from relay_lambda.settings import Settings
from relay_lambda.store import ConnectionRow, SessionRow, Store, StoreError

if TYPE_CHECKING:
    from relay_lambda.company.admission import Admission

MAX_CODES = 200
"""For one session, in the lifetime of a code."""

_CONTROL = by_type(Hello, Code)
_ENDINGS = {"revoked": "revoked by an administrator", "other": "signed out"}
"""The audit log's words, where the wire's would be unclear."""

Job = Callable[[], None]
"""Work that needs the store, and so blocks."""


class ControlError(Exception):
    """A `hello` or `code` is refused. `why` and the message go to the app in an `error` frame."""

    def __init__(self, why: str, message: str) -> None:
        super().__init__(message)
        self.why = why


@dataclass(frozen=True)
class SocketHandlers:
    """Handles the gateway's three events. It keeps no state, so any process can take any event."""

    settings: Settings
    store: Store
    gateway: Gateway
    signing: Secret
    join: Secret
    log: Log
    admission: "Admission | None" = None
    """On a relay with an issuer."""

    def connect(self, connection: str, origin: str | None, source: str) -> bool:
        if not self.settings.origins.allow(origin):
            self._log_refusal("origin", origin, source)
            return False
        if origin is not None:
            self.store.write_connection_row(connection, ConnectionRow(origin))
        return True

    def disconnect(self, connection: str) -> None:
        if session := self.store.connection_row(connection).session:
            self.store.clear_connection(session, connection)

    def receive(self, connection: str, source: str, frame: bytes) -> Job | None:
        """Pass a reply on at once. Any frame that needs the store is returned as a job for the caller to run."""
        try:
            raw, payload = unpack(frame)
            if raw["t"] in ("res", "got", "no"):
                self._forward(connection, raw.get("x"), raw.get("to"), frame)
            elif raw["t"] == "who":
                self._post(connection, You(connection).pack())
            elif raw["t"] == "ping":
                self._post(connection, Pong().pack())
            elif raw["t"] in _CONTROL:
                return partial(self._control, connection, source, raw, payload)
            else:
                raise BadFrame("an app sends only hello, code, ping, got, res and no")
        except BadFrame as fault:
            self._send_error(connection, None, fault)
        return None

    def _forward(self, connection: str, x: object, to: object, frame: bytes) -> None:
        """Every chunk of a reply passes here, so the rest of its header is left for the front to read."""
        if not isinstance(x, str) or not isinstance(to, str):
            raise BadFrame('"x" and "to" must be strings')
        route = read_address(self.signing, to, x)
        # From another connection nothing passes. The app may have reconnected, so the front is told to look.
        self._post(route.front, frame if route.app == connection else Moved(x).pack())

    def _control(
        self, connection: str, source: str, raw: Mapping[str, object], payload: bytes, *, again: bool = False
    ) -> None:
        try:
            source = read_source(self.signing, connection, raw.get("source")) or source
            # Before the header is read, since another version's may have other fields.
            if raw["t"] == "hello" and type(raw.get("v")) is int and raw["v"] != VERSION:
                message = f"This relay speaks version {VERSION} of the protocol. Update the older side."
                raise ControlError("version", message)
            match read(_CONTROL, raw):
                case Hello(rev=rev):
                    hello = read_hello(payload)
                    if answer := self._hello(connection, source, rev, hello):
                        self._post(connection, answer)
                    elif self.admission and self.admission.after_check and not again:
                        job = partial(self._control, connection, source, raw, payload, again=True)
                        self.admission.after_check(hello.signin or "", job)
                case Code() as request:
                    self._post(connection, self._code(request).pack())
        except (BadFrame, ControlError) as fault:
            self._send_error(connection, raw.get("id"), fault)
        except StoreError as failure:
            # The app repeats the frame until it is answered.
            report_store_error(self.log, failure)

    def _hello(self, connection: str, source: str, rev: int, hello: HelloPayload) -> bytes | None:
        """The answer, or None while the app's sign-in is being checked. The app repeats an unanswered `hello`."""
        session = session_id(hello.resume)
        connection_row = self.store.connection_row(connection)
        if connection_row.session not in (None, session):
            raise BadFrame("a socket serves one session")
        has_key = not self.settings.key_required or self.join.accepts(partial(same, hello.key or ""))
        origin, shares = connection_row.origin, hello.expiries(rev, time.time())
        row = SessionRow(
            session, rev, hello.load, connection, hello.kind, origin, hello.user, shares, access=hello.access or {}
        )
        standing: Standing | None = None
        if self.admission:
            before = self.store.session(session)
            if before and before.rev > rev:
                return Stale(before.rev).pack()
            match self.admission.admit(row, before, hello.signin or ""):
                case (SessionRow() as row, Standing() as standing):
                    pass
                case (str() as why, person):
                    who = named(person) if person else {}
                    self._log_refusal("signin", origin, source, signin=why, session=session, **who)
                    if before and (ending := self.admission.refused(before)):
                        self._audit_shares(
                            before, replace(row, shares={}), source, dict.fromkeys(before.shares, ending)
                        )
                    return refusal(why).pack()
                case _:
                    return None
        # The key only opens a session, so rotating it ends no share.
        done, before = self.store.write_session(row, may_open=has_key)
        if not done and before:
            return Stale(before.rev).pack()
        if not done:
            self._log_refusal("key", connection_row.origin, source)
            fault = "The join key is wrong." if hello.key else "This relay needs a join key."
            raise ControlError("key", f"{fault} Ask whoever runs the relay for it.")
        if connection_row.session is None:
            self.store.write_connection_row(connection, connection_row._replace(session=row.session))
        if before and before.connection not in (None, connection) and before.load != row.load:
            self._post(str(before.connection), Replaced(rev).pack())
        if self.admission and before and before.shares.keys() - row.shares and self.admission.was_reported(before):
            before = None
        self._audit_shares(before, row, source, standing.ended if standing else {})
        if self.admission:
            self.admission.written(row)
        return Welcome(rev, round(time.time() * 1000)).pack(standing.pack() if standing else b"")

    def _audit_shares(
        self, before: SessionRow | None, row: SessionRow, source: str, ended: Mapping[str, Ending]
    ) -> None:
        earlier = before.shares if before else {}
        for digest, expires in row.shares.items():
            if digest not in earlier:
                audit(self.log, "share", row, digest, source, "created")
                self.log.count("Shares")
            elif expires != earlier[digest]:
                is_cut = row.owner and expires and not 0 < earlier[digest] < expires
                audit(self.log, "share", row, digest, source, "shortened" if is_cut else "extended")
        if before and row.owner:
            for digest, level in row.access.items():
                if level != before.access.get(digest, level):
                    audit(self.log, "share", row, digest, source, "level changed")
        if before:
            for digest in earlier.keys() - row.shares.keys():
                # Apps round an expiry up to a whole second.
                expired = 0 < earlier[digest] <= time.time() + 1
                outcome = "expired" if expired else "revoked"
                if ending := ended.get(digest):
                    outcome = _ENDINGS.get(ending, ending) if before.owner else ending
                audit(self.log, "revocation", before, digest, source, outcome)

    def _code(self, request: Code) -> Coded:
        session, digest = session_id(request.resume), request.share
        if _request_id(request.id) is None:
            raise BadFrame('"id" must be a short string or a whole number')
        row = self.store.session(session)
        if not row or not row.has(digest):
            raise ControlError("refused", "The relay does not know this share. It may have expired.")
        lifetime = self.settings.timeouts.code
        if self.store.count(f"codes {session}", lifetime) > MAX_CODES:
            raise ControlError(
                "refused", f"This app has made {MAX_CODES} codes in {lifetime:g} seconds. Try again later."
            )
        self.signing.refresh()
        while True:
            code = new_code()
            name = code_name(self.signing, code)
            if self.store.write_code(name, session, digest, time.time() + lifetime, str(request.id)):
                return Coded(request.id, code)

    def _send_error(self, connection: str, request_id: object, fault: BadFrame | ControlError) -> None:
        if isinstance(fault, BadFrame):
            self.log.count("BadFrames")
        why = fault.why if isinstance(fault, ControlError) else "frame"
        self._post(connection, Error(why, str(fault), _request_id(request_id)).pack())

    def _log_refusal(self, why: str, origin: str | None, source: str, **more: object) -> None:
        self.log.write("refusal", {"why": why, "origin": origin and origin[:300], "source": source, **more})
        self.log.count("Refusals")

    def _post(self, connection: str, frame: bytes) -> None:
        if self.gateway.post(connection, frame) in ("refused", "unsure"):
            self.log.count("Throttles")


def _request_id(name: object) -> str | int | None:
    return name if isinstance(name, str | int) and len(str(name)) <= 64 else None
