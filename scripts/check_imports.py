"""Fails if an import points the wrong way, or the wire format loads a library that a Lambda cannot afford."""

import ast
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

# What each folder may import of the project, beside itself. `pagewire_cli` may import anything.
ALLOWED = {
    "pagewire/wire": [],
    "pagewire": [],
    "relay_lambda": ["pagewire.wire", "pagewire.web_server"],
    "mobile_shell": ["pagewire"],
}
PROJECT = ["pagewire", "relay_lambda", "mobile_shell", "pagewire_cli", "tests"]


def imports(path: Path, package: str) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node.lineno, f"{module}.{alias.name}") for alias in node.names)


def within(name: str, packages: list[str]) -> bool:
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def wrong_imports(root: Path) -> Iterator[str]:
    for folder, allowed in ALLOWED.items():
        for path in sorted((root / folder).rglob("*.py")):
            relative = path.relative_to(root)
            for line, name in imports(path, ".".join(relative.parent.parts)):
                if within(name, PROJECT) and not within(name, [folder.replace("/", "."), *allowed]):
                    yield f"{relative}:{line}: {folder} must not import {name}"


def heavy_imports() -> Iterator[str]:
    for module in pkgutil.iter_modules(importlib.import_module("pagewire.wire").__path__):
        importlib.import_module(f"pagewire.wire.{module.name}")
    yield from (f"pagewire.wire loads {name}" for name in ("mcp", "flet") if name in sys.modules)


if __name__ == "__main__":
    sys.exit("\n".join([*wrong_imports(Path(__file__).parent.parent), *heavy_imports()]) or None)
