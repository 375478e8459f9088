"""The code of each release, from the repository's history."""

import subprocess
import tarfile

import pytest

from tests.support.bundle import ROOT

RELEASES = {"0.1.0": "0cb31a3"}


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    """A folder with that release's packages. Python that is started there imports them and not today's."""
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", RELEASES[request.param], "pagewire", "pagewire_cli", "relay_lambda"]
    with (
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as git,
        tarfile.open(fileobj=git.stdout, mode="r|") as archive,
    ):
        archive.extractall(folder, filter="data")
    return folder
