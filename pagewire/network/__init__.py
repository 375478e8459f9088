"""Makes every HTTP client and socket of apps, the shell, chat and the command, so that all take one route and trust."""

from pagewire.network.http import http_client, http_transport
from pagewire.network.problems import Cause, Problem, Unreachable, explain
from pagewire.network.tls import trust

__all__ = ["Cause", "Problem", "Unreachable", "explain", "http_client", "http_transport", "trust"]
