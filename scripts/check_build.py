"""Fails if the committed page script or extension is not what its source builds."""

import subprocess
import sys
import tempfile
from pathlib import Path

from environment import ROOT


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


with tempfile.TemporaryDirectory() as fresh:
    for source in ("page_script", "extension"):
        subprocess.run(["node", f"{source}/build.ts", fresh], cwd=ROOT, check=True)
    built, committed = contents(Path(fresh)), contents(ROOT / "pagewire/static")
if stale := sorted(str(name) for name in built | committed if built.get(name) != committed.get(name)):
    sys.exit(f"Stale in pagewire/static: {', '.join(stale)}. Run `npm run build` and commit the result.")
