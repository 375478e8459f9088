"""Workarounds for Flutter and Flet. Each file names the fault, so that it can be tried without at an upgrade."""
