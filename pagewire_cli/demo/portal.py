"""A sample company portal: one page, behind a login, that shows the sample apps in frames."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterable
from html import escape
from string import Template

from starlette.responses import HTMLResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from pagewire_cli.demo.backend import HERE, SampleApp
from pagewire_cli.demo.records import User
from relay_lambda.front.pages import script_tag


class Portal(SampleApp):
    name = "portal"
    title = "Company portal"
    description = "Share this page once, and an agent can work in all your apps."

    def __init__(
        self, url: str, script: Callable[[], dict[str, str]], signed_in: User | None, apps: Iterable[SampleApp]
    ) -> None:
        super().__init__(url, script, signed_in)
        self._apps = list(apps)

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/", self.page),
            Route("/login", self.login, methods=["POST"]),
            Mount("/static", StaticFiles(directory=HERE / "static")),
        ]

    def render(self, user: User | None) -> HTMLResponse:
        """The page as a company would serve it: with the tag that never delays it, and under a strict policy."""
        attributes = self._script() | {"data-user": user or ""}
        source = attributes.pop("src")
        tag = script_tag(source, " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items()))
        apps = [
            {"id": app.name, "name": app.title, "url": app.url, "description": app.description} for app in self._apps
        ]
        content = Template((HERE / f"pages/{'portal' if user else 'login'}.html").read_text("utf-8"))
        html = self.layout(user, tag, content.substitute(apps=escape(json.dumps(apps))))

        relay = source.rpartition("/")[0]
        loader = tag.rpartition("<script>")[2].removesuffix("</script>")
        digest = base64.b64encode(hashlib.sha256(loader.encode()).digest()).decode()
        policy = (
            f"default-src 'self'; img-src data:; script-src 'self' {relay} 'sha256-{digest}'; "
            f"connect-src 'self' {relay} {re.sub('^http', 'ws', relay)}; "
            f"frame-src {' '.join(app.url for app in self._apps)}; frame-ancestors 'none'"
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})
