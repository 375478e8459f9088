"""The relay: a directory of apps and a forwarder between them and MCP hosts."""
