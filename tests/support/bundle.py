"""JavaScript with its imports from node_modules, as one script for a page."""

import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def bundle(entry, *options):
    """`import "pagewire"` gets the npm package's source."""
    command = [ROOT / "node_modules/.bin/esbuild", entry, "--bundle", "--alias:pagewire=./page_script/src/index.ts"]
    return subprocess.run([*command, *options], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
