"""The checks that `scripts/test` runs can fail."""

import shutil
import subprocess
import sys

from scripts.environment import ROOT

PACKAGES = ["pagewire", "relay_lambda", "mobile_shell", "pagewire_cli"]
TYPE_ONLY = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import "


def copy_with(folder, sources, additions):
    for name in sources:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)
    for file, source in additions.items():
        with (folder / file).open("a") as module:
            module.write(f"\n{source}\n")


def test_each_rule_on_python_imports_can_be_broken(tmp_path):
    wrong = {
        "pagewire/gate/call.py": f"{TYPE_ONLY}pagewire.gate.guard",
        "pagewire/gate/handles.py": "import time\nimport pagewire.link",
        "pagewire/wire/seen.py": "import pagewire.signals",
        "relay_lambda/codes.py": "def late():\n    import mobile_shell.words, mcp, relay_lambda.sockets",
        "mobile_shell/chat/history.py": "import mobile_shell.ui.theme, websockets",
    }
    copy_with(tmp_path, [*PACKAGES, "pyproject.toml"], wrong)
    result = subprocess.run(["lint-imports", "--no-cache"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "Contracts: 0 kept" in result.stdout) == (1, True), result.stdout


def test_a_type_only_cycle_in_the_page_script_is_found(tmp_path):
    cycle = {"page_script/src/gate/call.ts": 'import type { Guard } from "./guard.ts";\nexport type Other = Guard;'}
    copy_with(tmp_path, ["page_script/src", "biome.json", ".gitignore"], cycle)
    result = subprocess.run([ROOT / "node_modules/.bin/biome", "lint"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "noImportCycles" in result.stderr) == (1, True), result.stderr


def test_skipped_tests_and_expected_failures_fail_the_run(tmp_path):
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_package')")
    (tmp_path / "test_each.py").write_text("import pytest\ndef test_a(): pytest.skip()\ndef test_b(): pytest.xfail()")
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--continue-on-collection-errors"]
    result = subprocess.run([*command, "-p", "no:cacheprovider", tmp_path], capture_output=True, text=True)
    assert result.returncode == 1
    assert "2 failed, 1 error" in result.stdout
