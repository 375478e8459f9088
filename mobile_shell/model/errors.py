"""The mistakes that a user of the shell can make."""


class ShellError(ValueError):
    """Its text names the cause, and is fit to show to the user or an agent."""
