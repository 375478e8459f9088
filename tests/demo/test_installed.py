"""The demo as a user gets it: installed away from the checkout, on a machine with no Node."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from scripts.environment import PINS, ROOT
from tests.extension.rig import extension_browser
from tests.support.processes import printed, process_group

pytestmark = [pytest.mark.full, pytest.mark.timeout(600)]

# The calendar's back end says that it saved the event, and keeps nothing.
FORGETFUL_CALENDAR = """
from pagewire_cli.demo.backend import Calendar, SampleApp
from pagewire_cli.main import main
Calendar.add = lambda self, user, entry: SampleApp.add(self, user, entry) and self.records.pop()
main()
"""


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, cwd=PINS)


def install(folder, source):
    uv("venv", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", folder / "venv", "--constraint", "python.txt", source)
    return folder / "venv/bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--out-dir", folder, ROOT)
    return install(folder, next(folder.glob("*.whl")))


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    return install(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}")


@pytest.fixture(scope="module")
def walk_through(tmp_path_factory, chromium):
    home, path = tmp_path_factory.mktemp("user"), tmp_path_factory.mktemp("path")
    programs = {program.name: program for folder in os.defpath.split(":") for program in Path(folder).iterdir()}
    for name, program in (programs | {"chromium": chromium}).items():
        if name not in ("node", "nodejs", "npm", "npx"):
            (path / name).symlink_to(program)

    def run(*command):
        command = [*command, "demo", "--walkthrough", "--headless"]
        return subprocess.run(command, cwd=home, env={"PATH": path, "HOME": home}, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_the_installed_walkthrough_succeeds(request, walk_through, source):
    result = walk_through(request.getfixturevalue(source) / "pagewire")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith("The trip is in all three apps.\n")


def test_the_walkthrough_fails_when_a_record_is_missing(from_wheel, walk_through):
    result = walk_through(from_wheel / "python", "-c", FORGETFUL_CALENDAR)
    assert result.returncode == 1
    assert result.stderr == "pagewire demo: the new record is missing from Calendar\n"


def test_the_wheel_has_each_file_of_the_packages(from_wheel):
    [installed] = from_wheel.parent.glob("lib/*/site-packages")
    listing = ["git", "ls-files", "pagewire", "pagewire_cli", "mobile_shell", "relay_lambda"]
    files = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert "pagewire/adapters/adapter.schema.json" in files
    assert [name for name in files if not (installed / name).exists()] == []


async def test_the_installed_demo_works_its_fourth_app_through_the_installed_extension(
    from_wheel, playwright, tmp_path
):
    pagewire = from_wheel / "pagewire"
    variables = {"PATH": os.defpath, "HOME": str(tmp_path), "PAGEWIRE_HOME": str(tmp_path / "home")}
    options = {"cwd": tmp_path, "env": variables}

    def set_up(home, profile):
        subprocess.run([pagewire, "extension", "--user-data-dir", profile], check=True, **options)
        return home / "extension"

    demo = process_group(pagewire, "demo", "--extension", "--walkthrough", stdout=subprocess.PIPE, **options)
    with patch("tests.extension.rig.install", set_up):
        async with demo as process:
            await printed(process, "MCP")
            async with extension_browser(playwright, tmp_path):
                assert b"Enter an amount from" in await process.stdout.readuntil(b"The claim is in Expenses.")
