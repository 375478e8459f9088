"""Fills a folder with one Lambda function's code: `bundle.py socket|front FOLDER`.

The bundles are pure Python, so one build serves any processor and needs no Docker. boto3 comes from the runtime.
"""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = "3.13"
LIBRARIES = {
    "socket": ["aws-lambda-powertools"],
    "front": ["aws-lambda-powertools", "starlette", "uvicorn", "websockets"],
}


def bundle(function: str, target: Path) -> None:
    pure = ["--only-binary=:all:", "--platform=any", "--implementation=py", f"--python-version={RUNTIME}"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts", *pure]
    pins = ROOT / "scripts/pins/python.txt"
    subprocess.run([*pip, "--constraint", str(pins), "--target", str(target), *LIBRARIES[function]], check=True)
    shutil.rmtree(target / "bin", ignore_errors=True)

    unused = shutil.ignore_patterns("local", "extension", "__pycache__", *([] if function == "front" else ["released"]))
    for folder in ["relay_lambda", "pagewire/wire", *(["pagewire/static"] if function == "front" else [])]:
        shutil.copytree(ROOT / folder, target / folder, ignore=unused)
    shutil.copy(ROOT / "pagewire/__init__.py", target / "pagewire")
    if function == "front":
        # As text, because a checkout on Windows may have changed its line ends.
        (target / "run.sh").write_text((ROOT / "infra/run.sh").read_text(), newline="\n")
        (target / "run.sh").chmod(0o755)

    # Lambda cannot write bytecode, so without it every cold start compiles the source. A zip file rounds file times.
    compile_all = [f"python{RUNTIME}", "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", str(target)]
    if not shutil.which(compile_all[0]) or subprocess.call(compile_all):
        print(f"With python{RUNTIME} on the PATH, the bundle would hold bytecode and start sooner.", file=sys.stderr)


if __name__ == "__main__":
    bundle(sys.argv[1], Path(sys.argv[2]))
