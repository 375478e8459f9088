"""The checks that `scripts/test` runs can fail."""

import subprocess
import sys

import pytest

from scripts.check_imports import wrong_imports
from scripts.environment import ROOT


@pytest.mark.parametrize(
    ("file", "source", "allowed"),
    [
        ("relay_lambda/a.py", "from pagewire.wire.frames import pack\nfrom pagewire import wire\nimport boto3", True),
        ("relay_lambda/a.py", "from pagewire import connect", False),
        ("relay_lambda/local/a.py", "def late():\n    import mobile_shell.shell", False),
        ("pagewire/wire/a.py", "from ..session import Session", False),
        ("pagewire/a.py", "import pagewire_cli", False),
        ("mobile_shell/a.py", "import pagewire.session", True),
        ("mobile_shell/a.py", "import relay_lambda", False),
    ],
)
def test_imports_point_one_way(tmp_path, file, source, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(source)
    assert (list(wrong_imports(tmp_path)) == []) == allowed


def test_skipped_tests_and_expected_failures_fail_the_run(tmp_path):
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_package')")
    (tmp_path / "test_each.py").write_text("import pytest\ndef test_a(): pytest.skip()\ndef test_b(): pytest.xfail()")
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--continue-on-collection-errors"]
    result = subprocess.run([*command, "-p", "no:cacheprovider", tmp_path], capture_output=True, text=True)
    assert result.returncode == 1
    assert "2 failed, 1 error" in result.stdout
