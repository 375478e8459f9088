"""One handler for each MCP transport. Each turns HTTP into envelopes, and what the app sends back into HTTP."""
