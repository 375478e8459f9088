"""The socket Lambda. API Gateway calls `handler` for `$connect`, `$default` and `$disconnect`."""

import os
from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.data_classes.api_gateway_websocket_event import APIGatewayWebSocketEvent

from relay_lambda import aws
from relay_lambda.sockets import SocketHandlers


@cache
def _sockets(endpoint: str) -> SocketHandlers:
    settings = aws.read_settings()
    signing = aws.open_secret("PAGEWIRE_SIGNING_SECRET", settings.timeouts.probe)
    join = aws.open_secret("PAGEWIRE_JOIN_SECRET", settings.timeouts.probe)
    log, admission = aws.CloudWatch(), None
    if aws.has_issuer():
        from relay_lambda.aws_company import open_signins
        from relay_lambda.company.admission import Admission

        admission = Admission(open_signins(log))
    return SocketHandlers(settings, aws.open_store(), aws.ApiGateway(endpoint), signing, join, log, admission)


def handler(raw: dict[str, Any], context: object) -> dict[str, int]:
    event = APIGatewayWebSocketEvent(raw)
    about = event.request_context
    sockets = _sockets(os.environ.get("PAGEWIRE_GATEWAY_URL") or f"https://{about.domain_name}/{about.stage}")
    if about.event_type == "CONNECT":
        admitted = sockets.connect(about.connection_id, event.headers.get("origin"), about.identity.source_ip)
        return {"statusCode": 200 if admitted else 403}
    if about.event_type == "DISCONNECT":
        sockets.disconnect(about.connection_id)
    elif job := sockets.receive(about.connection_id, about.identity.source_ip, (event.body or "").encode()):
        job()
    return {"statusCode": 200}


# Lambda gives the start-up more CPU than it gives a small function's invocations.
if _endpoint := os.environ.get("PAGEWIRE_GATEWAY_URL"):
    _sockets(_endpoint)
