"""What the official client hands back, in a form to print."""

from mcp.types import CallToolResult, TextContent


def text_of(result: CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


def cause_of(trouble: Exception) -> str:
    """One line that cannot drive a terminal. The client wraps whatever is raised inside it in groups."""
    while isinstance(trouble, ExceptionGroup):
        trouble = trouble.exceptions[0]
    return "".join(filter(str.isprintable, str(trouble)))[:500] or type(trouble).__name__
