"""The admin Lambda. The front invokes `handler` with each request under `/admin`."""

import asyncio

from relay_lambda import aws, aws_company, invocation
from relay_lambda.admin.app import admin_app

_log = aws.CloudWatch()
_app = admin_app(aws_company.open_signins(_log), _log)


def handler(event: invocation.Event, context: object) -> invocation.Event:
    return asyncio.run(invocation.serve(_app, event["http"]))
