"""An MCP host inside the shell. Nothing is imported here, so that the shell opens without `mcp`."""
