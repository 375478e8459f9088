"""Two workers may want a stock app before it is installed."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts import environment
from tests.stock import sandbox

pytestmark = pytest.mark.full


def test_an_environment_that_two_want_at_once_is_made_once(tmp_path, monkeypatch, capfd):
    (tmp_path / "empty.txt").touch()
    monkeypatch.setattr(environment, "PINS", tmp_path)
    monkeypatch.setattr(environment, "STOCK", tmp_path / "stock")
    with ThreadPoolExecutor() as pool:
        [python] = set(pool.map(environment.stock_python, ["empty", "empty"]))
    subprocess.run([python, "-c", ""], check=True)
    assert capfd.readouterr().err.count("Installing empty") == 2  # the environment, and its packages


async def test_data_that_two_want_at_once_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "STOCK", tmp_path)

    async def prepare(folder):
        await asyncio.sleep(0)
        (folder / "data").write_text(folder.name)

    async def read():
        async with sandbox.copy_of("sample", prepare) as folder:
            return (folder / "data").read_text()

    one, other = await asyncio.gather(read(), read())
    assert one == other
