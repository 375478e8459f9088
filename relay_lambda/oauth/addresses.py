"""The paths of `/me/mcp` and its authorization server, below the relay's address."""

RESOURCE = "/me/mcp"
"""The protected resource, and the issuer too, so that all metadata lives under this one path."""
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
SERVER_METADATA = "/.well-known/oauth-authorization-server"
ENDPOINTS = "/me/oauth"
CONFIRMATION = "/me/confirm"
"""Served by the front, which alone can wait for a shell."""
BROWSER_COOKIE = "pagewire-browser"

SEGMENTS = ("me", ".well-known", "authorize", "token", "register")
"""The first segments of the authorization server's paths."""
