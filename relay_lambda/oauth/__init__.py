"""The authorization server of `/me/mcp`. The front imports only `tokens` and `addresses`."""
