"""The wire format and its rules, with no I/O. It loads neither `mcp` nor Flet, so the relay can import it."""
