"""Tokens, passwords and signatures. A tool reads a token afresh, and holds none."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from mobile_shell.teach.inference.addresses import as_opened
from mobile_shell.teach.inference.decisions import AGENT_GIVES, ARGUMENT, Decider, argument, fixed, left_out
from mobile_shell.teach.inference.exchanges import Exchange
from mobile_shell.teach.inference.names import (
    NONCE,
    PERSON,
    SIGNATURE,
    UUID,
    is_password_name,
    is_token_name,
    looks_random,
    mentions,
)
from mobile_shell.teach.inference.parameters import of_password, title_of
from mobile_shell.teach.inference.plan import OMITTED, Part, Source, Unteachable, refusal
from mobile_shell.teach.inference.recording import STAND_IN
from mobile_shell.teach.inference.showing import Showing
from mobile_shell.teach.inference.slots import Slot
from mobile_shell.teach.inference.traces import from_clock, in_answers, in_page, in_stores, in_writes, nonce
from pagewire.wording import Text

#: Headers that say what kind of request it is.
_PLAIN = re.compile(
    r"accept|content-type|x-requested-with|prefer|x-http-method-override|[a-z-]+-request|x-inertia|x-pjax|turbo-frame"
)
#: Headers for monitoring, caches and the screen, which the app does without.
_NEEDLESS = re.compile(
    r"trace(parent|state)|baggage|sentry-trace|newrelic|x-(datadog|b3|amzn-trace|newrelic|dtpc).*|hx-(current-url|target|trigger.*)"
    r"|if-(none-match|modified-since)|cache-control|pragma|accept-language|x-turbo-request-id|x-sec-purpose"
)
_KEYS = frozenset(["auth", "access", "credential", "credentials", "password"])


def _signed(name: str) -> Unteachable:
    return refusal(
        f"The page signs its requests (“{name}”). Only its own script can make that signature.",
        f"页面会给请求签名（“{name}”），只有它自己的脚本才能生成这个签名。",
    )


def password(slot: Slot) -> Source | None:
    """The agent gives a password that a task sets."""
    if not (isinstance(slot.value, str) and slot.value and (is_password_name(slot.name) or STAND_IN in slot.value)):
        return None
    parameter = of_password(slot.text, title_of(slot))
    return Source(ARGUMENT, AGENT_GIVES, lambda plan: plan.argument(parameter), sure=True)


def is_credential(slot: Slot) -> bool:
    if not isinstance(slot.value, str) or len(slot.text) < 8:
        return False
    return is_token_name(slot.name) or (mentions(slot.name, SIGNATURE) and looks_random(slot.text))


def secrets_of(showing: Showing) -> set[str]:
    """Values that must not be in an adapter."""
    found = set()
    for exchange in showing.exchanges:
        cookies = exchange.stores.cookies if exchange.stores else {}
        named = [*cookies.items(), *exchange.headers.items(), *(exchange.submit.entries if exchange.submit else ())]
        found |= {
            unquote(value).split(" ")[-1] for name, value in named if is_token_name(name) and isinstance(value, str)
        }
    return {value for value in found if len(value) >= 8}


def is_secret(slot: Slot) -> bool:
    """Whether the browser keeps it for this user."""
    if not (stores := slot.exchange.stores) or len(slot.text) < 8:
        return False
    is_stored = slot.text in (*stores.local.values(), *stores.session.values())
    return is_stored or any(slot.text in unquote(one) for one in stores.cookies.values())


def _traced(showing: Showing, slot: Slot) -> list[Source]:
    return [*in_stores(slot), *in_writes(showing, slot), *in_page(showing, slot), *in_answers(showing, slot)]


def _sent_header(name: str) -> Source:
    label = Text("What the page itself last sent", "页面自己最近发送的值")
    return Source("sent", label, lambda plan: plan.value(name, {"sentHeader": name}), sure=True)


def credential(showing: Showing, slot: Slot) -> Source:
    if traced := _traced(showing, slot):
        return replace(traced[0], sure=True)
    if mentions(slot.name, SIGNATURE):
        raise _signed(slot.name)
    if header := next((name for name, value in slot.exchange.headers.items() if value == slot.text), None):
        return _sent_header(header)
    if UUID.fullmatch(slot.text) and mentions(slot.name, NONCE | {"client"}):
        return replace(nonce(slot), sure=True)
    raise refusal(
        "The page sent a secret code with the task. Pagewire could not find where it came from, so a tool cannot get "
        f"a new one. (The app calls this token “{slot.name}”.)",
        f"页面发送了一个令牌，但找不到它的来源，因此工具无法取得新的。（应用称之为“{slot.name}”。）",
    )


def _header(decider: Decider, slot: Slot) -> Any:
    showing, name = decider.plan.showing, slot.name
    scheme = re.match(r"[A-Za-z]+ (?=\S+$)", slot.text) if is_token_name(name) else None
    bare = replace(slot, value=slot.text[scheme.end() :]) if scheme else slot
    traced = _traced(showing, bare)
    if sure := [one for one in traced if one.sure]:
        return f"{scheme[0] if scheme else ''}{sure[0].build(decider.plan)}"
    others = [
        one.headers[name] for one in showing.exchanges if name in one.headers and one.shape != slot.exchange.shape
    ]
    is_steady = slot.text in others
    if not is_steady and (mentions(name, SIGNATURE) or re.search(r"(?i)signature=|hmac", slot.text)):
        raise _signed(name)
    if not is_token_name(name) and (own := list(as_opened(slot))):
        return decider.decide(slot, [*own, replace(_sent_header(name), sure=False)])
    if is_token_name(name) or mentions(name, _KEYS) or is_steady:
        return _sent_header(name).build(decider.plan)
    if clock := list(from_clock(showing, slot)):
        return clock[0].build(decider.plan)
    if mentions(name, NONCE) or UUID.fullmatch(slot.text):
        return nonce(slot).build(decider.plan)
    if looks_random(slot.text):
        if others:
            raise _signed(name)
        return _sent_header(name).build(decider.plan)
    is_plain = slot.exchange in showing.reads and not mentions(name, PERSON)
    sent = replace(_sent_header(name), sure=False)
    kept = [] if is_secret(slot) or showing.echoed(slot.text, slot.exchange) else [fixed(slot, sure=is_plain)]
    return decider.decide(slot, [*traced, sent, *kept, argument(slot), left_out()])


def headers_of(decider: Decider, exchange: Exchange) -> Part:
    found = {}
    for name, value in exchange.headers.items():
        slot = Slot(exchange, ("headers", name), name, value)
        if _NEEDLESS.fullmatch(name) or not value or not re.fullmatch(r"[\w-]+", name, re.A):
            continue
        # The engine writes the usual types itself, a multipart body's boundary among them.
        own_type = {"json": r"[\w/.-]+\+json", "file": "application/octet-stream"}.get(exchange.encoding)
        if name == "content-type" and not (own_type and re.match(own_type, value)):
            continue
        written = fixed(slot).build(decider.plan) if _PLAIN.fullmatch(name) else _header(decider, slot)
        if written is not OMITTED:
            found[name] = written
    return found
