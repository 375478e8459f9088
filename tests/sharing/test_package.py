"""The npm package, as someone who installs it meets it."""

import json
import shutil
import subprocess

import pytest

from tests.support.bundle import ROOT
from tests.support.host import text_of

TOOLS = ROOT / "node_modules/.bin"
CONSUMER = """
import { type Access, connect, navigationTool, type Session, type Share } from "pagewire";

const access: Access = "read";
const tool = navigationTool({ routes: ["/trips"], navigate: (path) => history.pushState(null, "", path) });

export async function start(relay: string): Promise<string> {
  await (document as any).modelContext.registerTool(tool);
  const session: Session = await connect({ relay });
  const share: Share = await session.share({ access });
  // @ts-expect-error: there is no such level
  const wrong = () => session.share({ access: "admin" });
  return share.url;
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    subprocess.run(["npm", "pack", "--silent", "--pack-destination", folder], cwd=ROOT / "page_script", check=True)
    shutil.rmtree(ROOT / "page_script/dist")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "main.ts").write_text(CONSUMER)
    subprocess.run(["npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz")], cwd=folder, check=True)
    return folder


@pytest.mark.full
def test_it_brings_no_other_package_and_can_be_imported_where_there_is_no_page(project):
    assert [path.name for path in project.glob("node_modules/[!.]*")] == ["pagewire"]
    program = 'console.log(JSON.stringify(Object.keys(await import("pagewire"))))'
    exported = subprocess.check_output(["node", "--input-type=module", "-e", program], cwd=project)
    assert json.loads(exported) == ["connect", "navigationTool", "portal"]


@pytest.mark.parametrize("module", ["nodenext", "preserve"])
@pytest.mark.full
def test_a_consumer_passes_strict_type_checks(project, module):
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", module]
    subprocess.run([TOOLS / "tsc", *options, "main.ts"], cwd=project, check=True)


@pytest.mark.full
async def test_a_bundled_consumer_serves_a_host(project, site, context, relay, agent):
    site.add(
        "/main.js",
        subprocess.check_output([TOOLS / "esbuild", "main.ts", "--bundle", "--format=esm"], cwd=project, text=True),
    )
    page = await context.new_page()
    await page.goto(site.add("/", "<!doctype html>"))
    url = await page.evaluate("async (relay) => (await import('/main.js')).start(relay)", relay)
    await page.get_by_role("button", name="Pagewire: Shared").wait_for()
    assert "/trips" in text_of(await agent.call(url, "navigate", {"path": "/trips"}))


@pytest.mark.full
async def test_a_bundler_splits_the_engine_off_and_only_a_page_that_asks_loads_it(project, site, context, relay, agent):
    (project / "split.js").write_text('export { connect } from "pagewire";')
    options = ["--bundle", "--format=esm", "--splitting", "--outdir=out"]
    subprocess.run([TOOLS / "esbuild", "split.js", *options], cwd=project, check=True)
    for path in (project / "out").iterdir():
        site.add(f"/{path.name}", path.read_text("utf-8"))
    page = await context.new_page()
    await page.goto(site.add("/", "<!doctype html><h1>Open claims</h1>"))
    connect = "async (options) => void (window.session = await (await import('/split.js')).connect(options))"
    fetched = "performance.getEntriesByType('resource').filter(({name}) => name.includes('engine')).length"
    await page.evaluate(connect, {"relay": relay})
    assert await page.evaluate(fetched) == 0
    await page.evaluate(connect, {"relay": relay, "pageTools": True})
    url = await page.evaluate("session.share({access: 'read'}).then(({url}) => url)")
    assert await page.evaluate(fetched) == 1
    assert "Open claims" in text_of(await agent.call(url, "read_page", {}))
