import shutil

import pytest


@pytest.fixture(scope="session")
def chromium(playwright):
    """The program that the other tests' browser is."""
    return shutil.which("chromium") or playwright.chromium.executable_path
