"""The shell's state and its rules: apps, tabs, grants and storage. Nothing here draws, or imports Flet."""
