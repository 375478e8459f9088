"""The `pagewire` command and the demo."""
