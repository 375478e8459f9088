"""Teach once: a person does a task, and it becomes a tool."""
