"""The ways to show a page: frames in a browser, native WebViews, and Qt."""
