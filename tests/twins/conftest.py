import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.twins.driver import Driver

HERE = Path(__file__).parent
COMMANDS = {"python": [sys.executable, HERE / "python_app.py"], "page": ["node", HERE / "page_app.ts"]}


@pytest.fixture(scope="module")
def twins():
    """The process of each language's session."""
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        yield [stack.enter_context(subprocess.Popen(command, **pipes)) for command in COMMANDS.values()]


@pytest.fixture
def app(twins):
    """A connected session in each language. Every step fails if the two differ."""
    driver = Driver(twins)
    driver.connect()
    return driver
