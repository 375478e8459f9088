"""What `flet build` would put on a phone. The same releases are installed here, in their builds for this machine."""

import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image
from uv import find_uv_bin

from mobile_shell.model.config import load_config

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FLET = PROJECT["tool"]["flet"]

# Of the compiled packages that the app could need, these are the releases that Flet has built for phones.
PHONE_WHEELS = {
    "cffi": "2.0.0",
    "cryptography": "48.0.0",
    "msgpack": "1.1.2",
    "pillow": "12.2.0",
    "pydantic-core": "2.47.0",
    "pyzbar": "0.1.9",
    "rpds-py": "2026.5.1",
    "websockets": "16.0",
}

IMPORT_EVERYTHING = """
import importlib, importlib.util, pathlib, sys
sys.path[:0] = sys.argv[1:]
for absent in ("boto3", "moto", "PySide6", "flet_web", "zxingcpp", "keyring", "relay_lambda"):
    assert importlib.util.find_spec(absent) is None, absent

import mobile_shell.phone.main
early = [name for name in sys.modules if name.startswith("mobile_shell.chat")]
assert not early, f"opening the shell waits for {early}"

for path in pathlib.Path(sys.argv[2], "mobile_shell").glob("**/chat/[a-z]*.py"):
    importlib.import_module(".".join(path.relative_to(sys.argv[2]).with_suffix("").parts))
assert "mobile_shell.ui.chat.screen" in sys.modules
"""


def requirements(system):
    """As `flet build` collects them: the project's, by marker, and then the platform's."""
    wanted = map(Requirement, PROJECT["project"]["dependencies"] + FLET[system.lower()]["dependencies"])
    phone = {"platform_system": system, "sys_platform": system.lower()}
    return sorted(
        str(each).partition(";")[0]
        for each in wanted
        if each.name not in FLET["dev_packages"] and (not each.marker or each.marker.evaluate(phone))
    )


def uv(*arguments, needs):
    done = subprocess.run([find_uv_bin(), "pip", *arguments], input="\n".join(needs), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def phone_packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phone")
    options = ("--python", sys.executable, "--only-binary", ":all:", "--target", folder)
    uv("install", *options, "-r", "-", needs=requirements("Android"))
    return folder


def test_android_and_ios_get_the_same_packages():
    assert requirements("Android") == requirements("iOS")


@pytest.mark.full
def test_the_set_resolves_to_the_phone_wheels_on_the_python_that_is_built_in():
    options = ("--python", sys.executable, "--python-version", "3.14")
    resolved = uv("compile", *options, "-", needs=requirements("Android")).split()
    assert {f"{name}=={version}" for name, version in PHONE_WHEELS.items()} <= set(resolved)


@pytest.mark.full
def test_every_compiled_package_in_the_set_has_a_phone_wheel(phone_packages):
    compiled = {
        (canonicalize_name(package.name), package.version)
        for package in distributions(path=[str(phone_packages)])
        if "Root-Is-Purelib: false" in package.read_text("WHEEL")
    }
    assert ("pydantic-core", "2.47.0") in compiled
    assert compiled <= PHONE_WHEELS.items()


@pytest.mark.full
def test_the_app_and_chat_import_from_the_phones_packages_alone(phone_packages, tmp_path):
    for package in ("pagewire", "mobile_shell"):
        shutil.copytree(ROOT / package, tmp_path / package)
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", IMPORT_EVERYTHING, phone_packages, tmp_path], text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_the_apps_folder_holds_the_entry_point_the_icon_and_a_sample_set_up():
    folder = ROOT / FLET["app"]["path"]
    assert (folder / f"{FLET['app']['module']}.py").is_file()
    assert load_config(folder / "company.example.toml").apps
    with Image.open(folder / "assets" / "icon.png") as icon:
        assert icon.size == (1024, 1024)
