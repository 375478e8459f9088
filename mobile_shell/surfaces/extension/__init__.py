"""The user's own browser as a surface, through the extension whose source is in `extension/`."""
