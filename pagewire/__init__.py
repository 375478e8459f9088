"""Serve an MCP server through a Pagewire relay."""
