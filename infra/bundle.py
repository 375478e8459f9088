"""Fills a folder with a Lambda function's code, or the layer's: `bundle.py socket|front|signin|admin|jose FOLDER`.

The functions are pure Python. Only the layer has compiled code, from wheels for the template's runtime and processor,
so any machine can build it, with no Docker. boto3 comes from the runtime.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEMPLATE = (ROOT / "infra/template.yaml").read_text("utf-8")
RUNTIME = re.findall(r"Runtime: python(\S+)", TEMPLATE)[0]
PROCESSOR = "aarch64" if re.search(r"Architectures:\W+arm64", TEMPLATE) else "x86_64"
GLIBC = ["2014", "_2_17", "_2_26", "_2_28", "_2_34"]
"""The wheels that Amazon Linux 2023 can load."""

LIBRARIES = {
    "socket": ["aws-lambda-powertools"],
    "front": ["aws-lambda-powertools", "starlette", "uvicorn", "websockets"],
    "signin": ["aws-lambda-powertools", "starlette", "httpx2[socks]", "websockets"],
    "admin": ["aws-lambda-powertools", "starlette"],
    "jose": ["authlib", "joserfc"],
}
LIBRARY_PARTS = {
    "socket": [],
    "front": ["static"],
    "signin": ["static", "network", "signals.py", "wording.py"],
    "admin": ["static"],
}
"""What a function needs of `pagewire`, beside the wire format."""


def install(name: str, target: Path) -> None:
    platforms = [f"manylinux{version}_{PROCESSOR}" for version in GLIBC] if name == "jose" else ["any"]
    wheels = ["--only-binary=:all:", f"--python-version={RUNTIME}", *(f"--platform={each}" for each in platforms)]
    wheels.append(f"--implementation={'cp' if name == 'jose' else 'py'}")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts", *wheels]
    pins = ROOT / "scripts/pins/python.txt"
    subprocess.run([*pip, "--constraint", str(pins), "--target", str(target), *LIBRARIES[name]], check=True)
    shutil.rmtree(target / "bin", ignore_errors=True)


def copy_source(function: str, target: Path) -> None:
    unused = shutil.ignore_patterns("local", "extension", "__pycache__", *([] if function == "front" else ["released"]))
    shutil.copytree(ROOT / "relay_lambda", target / "relay_lambda", ignore=unused)
    for part in ["wire", "__init__.py", *LIBRARY_PARTS[function]]:
        if part.endswith(".py"):
            shutil.copy(ROOT / "pagewire" / part, target / "pagewire")
        else:
            shutil.copytree(ROOT / "pagewire" / part, target / "pagewire" / part, ignore=unused)
    if function == "front":
        # As text, because a checkout on Windows may have changed its line ends.
        (target / "run.sh").write_text((ROOT / "infra/run.sh").read_text(), newline="\n")
        (target / "run.sh").chmod(0o755)


def bundle(name: str, target: Path) -> None:
    install(name, target)
    if name in LIBRARY_PARTS:
        copy_source(name, target)
    # Lambda cannot write bytecode, so without it every cold start compiles the source. A zip file rounds file times.
    compile_all = [f"python{RUNTIME}", "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", str(target)]
    if not shutil.which(compile_all[0]) or subprocess.call(compile_all):
        print(f"With python{RUNTIME} on the PATH, the bundle would hold bytecode and start sooner.", file=sys.stderr)


if __name__ == "__main__":
    bundle(sys.argv[1], Path(sys.argv[2]))
