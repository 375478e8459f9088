"""The sign-in Lambda. The front invokes `handler` with requests, and the other functions to have a sign-in checked."""

import asyncio
from functools import lru_cache

from starlette.types import ASGIApp

from relay_lambda import aws, aws_company, invocation
from relay_lambda.company.service import SignInService
from relay_lambda.oauth.app import oauth_app

NO_SECRET = "none"
"""What the stack's secret holds at first, and for a public client."""
_REREAD = 30
"""Seconds for which a secret's value serves."""

_settings, _log = aws.read_settings(), aws.CloudWatch()
_signing = aws.open_secret("PAGEWIRE_SIGNING_SECRET", _REREAD)
_client_secret = aws.open_secret("PAGEWIRE_CLIENT_SECRET_ARN", _REREAD, lambda text: [text.strip()])
# One loop for all invocations, since the apps' locks and clients belong to it.
_runner = asyncio.Runner()


@lru_cache(maxsize=1)
def _assemble(client_secret: str) -> tuple[SignInService, ASGIApp]:
    company = aws_company.read_settings("" if client_secret == NO_SECRET else client_secret)
    service = SignInService(company, _settings, aws_company.open_records(), _log)
    return service, oauth_app(service, _settings, aws.open_store(), _signing, _log)


def handler(event: invocation.Event, context: object) -> invocation.Event:
    _client_secret.refresh()
    service, oauth = _assemble(_client_secret.values[0])
    if "recheck" in event:
        service.checker.recheck(**event["recheck"])
        return {}
    _signing.refresh()
    request = event["http"]
    app = service.app if request["scope"]["path"].startswith("/signin") else oauth
    return _runner.run(invocation.serve(app, request))
