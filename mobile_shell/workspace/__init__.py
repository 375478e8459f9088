"""The shell seen as one MCP server: all its tabs, and tools to open more."""
