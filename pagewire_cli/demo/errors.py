"""What the demo reports in one line, with no traceback."""


class WalkthroughFailed(Exception):
    pass
