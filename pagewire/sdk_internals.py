"""Every private name of the `mcp` package that Pagewire uses. `tests/mcp/test_sdk_canaries.py` guards them."""

from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer


def lowlevel_server(server: MCPServer[Any]) -> Server[Any]:
    """The high-level server offers no public way to be served on streams."""
    return server._lowlevel_server
