"""The relay on one machine: the handlers that run on AWS, over SQLite and a stand-in for API Gateway."""

from relay_lambda.local.relay import LocalRelay, local_relay

__all__ = ["LocalRelay", "local_relay"]
