"""The `Mcp-Param-*` headers of a tool call must mirror the arguments that its schema marks with `x-mcp-header`."""

from pagewire.wire.failures import Failure
from pagewire.wire.jsonrpc import Message


def check_headers(schema: object, arguments: Message, headers: dict[str, str]) -> None:
    """Raises `Failure` at the first header that disagrees with its argument."""
    if "x-mcp-header" in repr(schema):
        # Few tools have such headers, and importing `mcp` would add half a second to the shell's start.
        from mcp.shared.inbound import validate_mcp_param_headers

        named = {f"mcp-param-{name}": value for name, value in headers.items()}
        if mismatch := validate_mcp_param_headers(schema, arguments, named):
            raise Failure("invalid", f"{mismatch.message}.", rpc_code=mismatch.code)
