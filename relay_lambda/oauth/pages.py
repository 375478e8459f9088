"""The pages of a host's sign-in. Whatever is put in one is escaped here."""

import base64
import hashlib
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse

from relay_lambda.company.flow import SignInError
from relay_lambda.company.pages import ERRORS, is_chinese
from relay_lambda.oauth.addresses import CONFIRMATION, ENDPOINTS
from relay_lambda.oauth.redirects import destination
from relay_lambda.oauth.tokens import Ticket
from relay_lambda.oauth.words import WORDS

_STYLE = (
    "button.main{width:100%;margin-top:16px}a.plain{margin:8px 0 0;color:var(--main)}"
    "dl{display:block;margin:18px 0 12px}dt{margin-top:10px;font-size:14px}dd{font-weight:600}.details{margin-top:14px}"
)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
# With `form-action`, a browser would refuse the redirect to the provider. With no referrer, a form has no `Origin`.
_HEADERS = {
    "content-security-policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{_STYLE_HASH}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}


class Pages:
    """In the browser's first language, for the relay at `base`."""

    def __init__(self, request: Request, base: str) -> None:
        self._chinese = is_chinese(request)
        self._base = escape(base)

    def consent(self, ticket: Ticket, sealed: str) -> HTMLResponse:
        place, local = destination(ticket.redirect)
        facts = self._facts(
            publisher=escape(ticket.publisher) if ticket.publisher else self._say("publisher.none"),
            destination=self._say("destination.local", place=place) if local else escape(place),
        )
        warning = f'<p class="note warn">{self._say("local")}</p>' if local else ""
        form = (
            f'<form method="post" action="{self._base}{ENDPOINTS}/signin">'
            f'<input type="hidden" name="ticket" value="{escape(sealed)}">'
            f'<button class="main">{self._say("continue")}</button></form>'
        )
        return self._page(self._state("connect", ticket) + facts + warning + form + self._leave("cancel", ticket))

    def confirmation(self, ticket: Ticket, sealed: str) -> HTMLResponse:
        """It has a section for each state that the front may report."""
        account, cancel = self._facts(account=escape(ticket.account)), self._leave("cancel", ticket)
        again = f'<button class="main">{self._say("again")}</button>{self._leave("back", ticket)}'
        endings = {
            "looking": "",
            "asking": f'<p class="code"></p>{account}{cancel}',
            "away": account + cancel,
            "absent": account + again,
            "allowed": f'<a class="main">{self._say("back", name=ticket.name)}</a>',
            "denied": self._leave("back", ticket, style="main"),
            **dict.fromkeys(("late", "busy", "broken"), again),
            "expired": self._leave("back", ticket, style="main"),
        }
        sections = "".join(
            f'<section id="{state}" hidden>{self._state(state, ticket)}{ending}</section>'
            for state, ending in endings.items()
        )
        script = f'<noscript>{self._say("script")}</noscript><script src="{self._base}/confirm.js"></script>'
        data = f' aria-live="polite" data-ticket="{escape(sealed)}" data-address="{self._base}{CONFIRMATION}"'
        return self._page(sections + script, data=data)

    def refusal(
        self, why: str, status: int, *, details: str = "", ticket: Ticket | None = None, **answer: str
    ) -> HTMLResponse:
        """Anyone can register an address, so the person chooses whether to go there with `answer`."""
        content = self._state(why) + self._details(details)
        if ticket:
            place = destination(ticket.redirect)[0]
            content += f'<a class="main" href="{escape(ticket.answer(**answer))}">{self._say("back", name=place)}</a>'
        return self._page(content, status)

    def not_signed_in(self, error: SignInError, ticket: Ticket) -> HTMLResponse:
        status, words = ERRORS[error.why]
        content = f"<h1>{self._say('signin')}</h1><p>{escape(words[self._chinese])}</p>{self._details(error.cause)}"
        return self._page(content + self._leave("back", ticket, style="main"), status)

    def _details(self, details: str) -> str:
        return details and f'<p class="note details">{self._say("details", details=details)}</p>'

    def _say(self, key: str, **values: str) -> str:
        isolated = {name: f"<bdi>{escape(value)}</bdi>" for name, value in values.items()}
        return escape(WORDS[key][self._chinese]).format(**isolated)

    def _state(self, key: str, ticket: Ticket | None = None) -> str:
        name = ticket.name if ticket else ""
        return f"<h1>{self._say(key, name=name)}</h1><p>{self._say(f'{key}.text', name=name)}</p>"

    def _facts(self, **rows: str) -> str:
        return f"<dl>{''.join(f'<dt>{self._say(key)}</dt><dd>{markup}</dd>' for key, markup in rows.items())}</dl>"

    def _leave(self, key: str, ticket: Ticket, style: str = "plain") -> str:
        address = escape(ticket.answer(error="access_denied"))
        return f'<a class="{style}" href="{address}">{self._say(key, name=ticket.name)}</a>'

    def _page(self, content: str, status: int = 200, data: str = "") -> HTMLResponse:
        return HTMLResponse(
            f'<!doctype html><html lang="{"zh" if self._chinese else "en"}"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1"><title>Pagewire</title>'
            f'<link rel="icon" href="data:,"><link rel="stylesheet" href="{self._base}/pair.css">'
            f'<style>{_STYLE}</style><body class="frame"><header>Pagewire</header>'
            f"<main{data}>{content}</main></body></html>",
            status,
            _HEADERS,
        )
