"""The demo's fourth app: server-rendered pages and forms, with no script at all."""
