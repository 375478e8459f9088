"""The expense app's routes: a login, a list with a search, and a form with a CSRF token."""

import datetime
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import get_args
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pagewire_cli.demo.expenses import views
from pagewire_cli.demo.expenses.claims import Claim, Details
from pagewire_cli.demo.records import User

PASSWORD = "demo"
HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "default-src 'self'; img-src data:"}
Form = dict[str, str] | None
"""What a POST sent. None for a GET."""


@dataclass
class Session:
    user: str | None
    id: str = field(default_factory=secrets.token_urlsafe)
    token: str = field(default_factory=secrets.token_urlsafe)
    message: str = ""

    def show(self, heading: str, content: views.Html, status: int = 200) -> Response:
        message, self.message = self.message, ""
        return HTMLResponse(views.layout(heading, content, self.user, self.token, message), status, HEADERS)


class Expenses:
    name = "expenses"
    title = "Expenses"

    def __init__(self, url: str, signed_in: User | None) -> None:
        """A first visit is signed in as `signed_in`."""
        self.url = url
        self.claims: list[Claim] = []
        self._signed_in = signed_in
        self._sessions: dict[str, Session] = {}
        # Browsers share cookies between the ports of a host.
        self._cookie = f"{self.name}_{url.rpartition(':')[2]}"
        routes = [
            Route("/", self._guarded(self._list)),
            Route("/login", self._guarded(self._login, public=True), methods=["GET", "POST"]),
            Route("/logout", self._guarded(self._logout), methods=["POST"]),
            Route("/claims/new", self._guarded(self._new), methods=["GET", "POST"]),
            Route("/claims/{number:int}", self._guarded(self._edit), methods=["GET", "POST"]),
            Route("/style.css", lambda _: FileResponse(views.PAGES / "style.css", media_type="text/css")),
        ]
        self.asgi = Starlette(
            routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1"])]
        )

    def add(self, user: str, details: Details) -> Claim:
        self.claims.append(Claim(number=101 + len(self.claims), user=user, details=details))
        return self.claims[-1]

    def _guarded(
        self, view: Callable[[Request, Session, Form], Response], *, public: bool = False
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            session = self._sessions.get(request.cookies.get(self._cookie, "")) or Session(self._signed_in)
            body = (await request.body()).decode(errors="replace")
            form = dict(parse_qsl(body, keep_blank_values=True)) if request.method == "POST" else None
            if not (session.user or public):
                return self._keep(session, RedirectResponse("/login", 303))
            if form is not None and not secrets.compare_digest(form.get("csrf", "").encode(), session.token.encode()):
                return session.show("Not saved", views.error("The form has expired. Open it again."), 403)
            response = view(request, session, form)
            return response if "set-cookie" in response.headers else self._keep(session, response)

        return endpoint

    def _keep(self, session: Session, response: Response) -> Response:
        self._sessions[session.id] = session
        response.set_cookie(self._cookie, session.id, max_age=24 * 3600, httponly=True)
        return response

    def _login(self, request: Request, session: Session, form: Form) -> Response:
        if form and (user := form.get("username", "").lower()) in get_args(User) and form.get("password") == PASSWORD:
            self._sessions.pop(session.id, None)
            return self._keep(Session(user), RedirectResponse("/", 303))
        refusal = views.error("That username and password do not match.") if form else ""
        return session.show("Sign in", views.page("login", token=session.token, error=refusal, password=PASSWORD))

    def _logout(self, request: Request, session: Session, form: Form) -> Response:
        self._sessions.pop(session.id, None)
        return self._keep(Session(None), RedirectResponse("/login", 303))

    def _own(self, session: Session) -> dict[int, Claim]:
        return {claim.number: claim for claim in reversed(self.claims) if claim.user == session.user}

    def _list(self, request: Request, session: Session, form: Form) -> Response:
        query = request.query_params.get("q", "").strip()
        found = (each for each in self._own(session).values() if query.casefold() in each.details.purpose.casefold())
        return session.show("My claims", views.claim_list(found, query))

    def _new(self, request: Request, session: Session, form: Form) -> Response:
        details, wrong = _checked(form)
        if details and session.user:
            session.message = f"Claim {self.add(session.user, details).number} was sent for payment."
            return RedirectResponse("/", 303)
        values = form or {"day": str(datetime.date.today())}
        return session.show("New claim", views.claim_form(values, wrong, session.token, "Send claim"))

    def _edit(self, request: Request, session: Session, form: Form) -> Response:
        heading = f"Claim {request.path_params['number']}"
        if not (claim := self._own(session).get(request.path_params["number"])):
            return session.show(heading, views.error("You have no such claim."), 404)
        if claim.paid:
            return session.show(heading, views.paid_claim(claim), 409 if form else 200)
        details, wrong = _checked(form)
        if details:
            claim.details, session.message = details, f"{heading} was changed."
            return RedirectResponse("/", 303)
        return session.show(heading, views.claim_form(form or claim.details.model_dump(), wrong, session.token, "Save"))


def _checked(form: Form) -> tuple[Details | None, set[str]]:
    """A valid form's details, or the names of its wrong fields."""
    try:
        return None if form is None else Details.model_validate(form), set()
    except ValidationError as error:
        return None, {str(mistake["loc"][0]) for mistake in error.errors()}
