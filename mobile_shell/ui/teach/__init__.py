"""The screens of teaching a tool."""
