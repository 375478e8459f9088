"""A sample company app: a login, a list and a form. Only its page's script tag knows of Pagewire."""

import mimetypes
import secrets
from collections.abc import Callable
from html import escape
from pathlib import Path
from string import Template
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from pagewire_cli.demo.records import DIRECT, Entry, Event, Notice, Trip, User, flights_to, require_manager

HERE = Path(__file__).parent
Record = dict[str, Any]

# Python reads types from Windows' registry, where these are often text/plain. A browser then refuses the files.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


class Login(BaseModel):
    user: User | None


class SampleApp:
    name: str
    title: str
    description: str
    entry: type[Entry]

    def __init__(self, url: str, script: Callable[[], dict[str, str]], signed_in: User | None) -> None:
        """`script` gives the attributes of the Pagewire script tag. A first visit is signed in as `signed_in`."""
        self.url = url
        self.records: list[Record] = []
        self._script = script
        self._signed_in = signed_in
        self._logins: dict[str, User | None] = {}
        # Browsers share cookies between the ports of a host.
        self._cookie = f"{self.name}_{url.rpartition(':')[2]}"
        self.asgi = Starlette(
            routes=self.routes(),
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1"])],
            exception_handlers={HTTPException: _refusal},
        )

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/", self.page),
            Route("/login", self.login, methods=["POST"]),
            Route("/api/records", self.list_records),
            Route("/api/records", self.add_record, methods=["POST"]),
            Mount("/static", StaticFiles(directory=HERE / "static")),
        ]

    def add(self, user: User, entry: Entry) -> Record:
        fields = entry.model_dump(mode="json", exclude_none=True) | entry.admit(user)
        record = {"id": f"{entry.prefix}-{len(self.records) + 1}", "user": user, **fields}
        self.records.append(record)
        return record

    def shows(self, record: Record, user: User) -> bool:
        return True

    def user(self, request: Request) -> User:
        user = self._logins.get(request.cookies.get(self._cookie, ""))
        if user is None:
            raise HTTPException(401, f"Sign in to {self.title} first.")
        return user

    async def page(self, request: Request) -> Response:
        login = request.cookies.get(self._cookie, "")
        user = self._logins.get(login, self._signed_in)
        response = self.render(user)
        response.headers["Cache-Control"] = "no-store"
        return response if login in self._logins else self._remember(user, response)

    def render(self, user: User | None) -> HTMLResponse:
        attributes = self._script() | {"data-user": user or ""}
        written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items())
        content = (HERE / f"pages/{self.name if user else 'login'}.html").read_text("utf-8")
        return HTMLResponse(self.layout(user, f"<script {written}></script>", content))

    def layout(self, user: User | None, tag: str, content: str) -> str:
        return Template((HERE / "pages/layout.html").read_text("utf-8")).substitute(
            name=self.name,
            title=self.title,
            description=self.description,
            user=user or "",
            tag=tag,
            module=self.name if user else "page",
            content=content,
        )

    async def login(self, request: Request) -> Response:
        """Sign in, or out with a null user."""
        user = (await _read(request, Login)).user
        self._logins.pop(request.cookies.get(self._cookie, ""), None)
        return self._remember(user, JSONResponse({"user": user}))

    async def list_records(self, request: Request) -> Response:
        user = self.user(request)
        return JSONResponse([record for record in self.records if self.shows(record, user)])

    async def add_record(self, request: Request) -> Response:
        return JSONResponse(self.add(self.user(request), await _read(request, self.entry)), 201)

    def _remember(self, user: User | None, response: Response) -> Response:
        login = secrets.token_urlsafe(16)
        self._logins[login] = user
        response.set_cookie(self._cookie, login, max_age=24 * 3600, httponly=True)
        return response


class Trips(SampleApp):
    name = "trips"
    title = "Business trips"
    description = "Request a business trip and pick a flight."
    entry = Trip

    def routes(self) -> list[BaseRoute]:
        return [
            *super().routes(),
            Route("/approvals", self.page),
            Route("/api/flights", self.flights),
            Route("/api/approvals", self.approve, methods=["POST"]),
        ]

    def shows(self, record: Record, user: User) -> bool:
        return user in ("manager", record["user"])

    async def flights(self, request: Request) -> Response:
        self.user(request)
        flights = flights_to(request.query_params.get("destination", ""))
        return JSONResponse({"direct": flights is DIRECT, "flights": flights})

    async def approve(self, request: Request) -> Response:
        require_manager(self.user(request), "approve a trip")
        wanted = (await _read(request, TripId)).id
        for record in self.records:
            if record["id"] == wanted:
                record["status"] = "approved"
                return JSONResponse(record)
        raise HTTPException(404, f"There is no trip {wanted}.")


class TripId(BaseModel):
    id: str


class Away(SampleApp):
    name = "away"
    title = "Out of office"
    description = "Tell colleagues when you are away."
    entry = Notice


class Calendar(SampleApp):
    name = "calendar"
    title = "Calendar"
    description = "Your own days and the company's."
    entry = Event

    def shows(self, record: Record, user: User) -> bool:
        return bool(record["calendar"] == "company" or record["user"] == user)


Model = TypeVar("Model", bound=BaseModel)


async def _read(request: Request, model: type[Model]) -> Model:
    # Another site's form cannot send this type, so it cannot write with the user's cookie.
    if request.headers.get("content-type") != "application/json":
        raise HTTPException(415, "Send application/json.")
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        first = error.errors()[0]
        raise HTTPException(422, ": ".join([*map(str, first["loc"]), first["msg"]])) from None


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code)
