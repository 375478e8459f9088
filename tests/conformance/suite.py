"""Runs the official conformance suite against a URL, and reads its verdicts."""

import asyncio
import json
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.bundle import ROOT

PACKAGE = ROOT / "node_modules/@modelcontextprotocol/conformance"
REVISIONS = ["2025-11-25", "2026-07-28"]

# What a server written for the legacy era has no way to say. docs/conformance.md gives the reasons.
BEYOND_LEGACY = {
    "1.x": {"input-required-result-basic-elicitation", "input-required-result-ignore-extra-params"},
    "2.x": {"input-required-result-basic-elicitation", "server-stateless"},
}


@dataclass
class Score:
    kind: str
    revision: str
    total: int
    failures: dict[str, str]
    """Each scenario that did not pass, with the suite's words. A warning counts as not passing."""

    def __str__(self):
        return f"{self.kind} {self.revision} {self.total - len(self.failures)}/{self.total}"

    @property
    def as_expected(self):
        translated = self.revision == "2026-07-28" and re.search("object|factory", self.kind)
        return self.failures.keys() == (BEYOND_LEGACY[self.kind[:3]] if translated else set())


def scored_scenarios(revision):
    requirements = (PACKAGE / f"requirements/{revision}.yaml").read_text(encoding="utf-8")
    return re.findall(r"^  - (\S+)", re.search(r"^server:\n(.*?)^client:", requirements, re.M | re.S)[1], re.M)


def complaint(results, scenario):
    found = [
        path for path in results.glob("*/checks.json") if re.match(rf"server-{scenario}-\d{{4}}-", path.parent.name)
    ]
    checks = json.loads(found[0].read_text(encoding="utf-8")) if found else []
    bad = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
    if not bad and not any(check["status"] == "SUCCESS" for check in checks):
        return "no check ran"
    return "; ".join(f"{check['id']}: {check.get('errorMessage', check['status'])}" for check in bad)


async def score(kind, url, revision):
    with TemporaryDirectory() as results:
        arguments = ["server", "--url", url, "--requirements", revision, "--output-dir", results]
        process = await asyncio.create_subprocess_exec(
            "node", PACKAGE / "dist/index.js", *arguments, stdout=asyncio.subprocess.DEVNULL
        )
        try:
            await process.wait()
        finally:
            if process.returncode is None:
                process.kill()
        complaints = {scenario: complaint(Path(results), scenario) for scenario in scored_scenarios(revision)}
    return Score(kind, revision, len(complaints), {scenario: why for scenario, why in complaints.items() if why})
