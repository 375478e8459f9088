/**
 * Builds the extension into `extension/` under `pagewire/static/`, or under the folder given as an argument.
 * `pagewire extension` adds the page script, its chunks and the icon when it installs these files.
 */

import { join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const [folder = join(here, "../pagewire/static")] = process.argv.slice(2);
const sources = ["worker.ts", "carrier.ts", "before.ts", "after.ts", "panel.ts", "panel.html", "panel.css"];

await build({
  absWorkingDir: here,
  entryPoints: ["manifest.json", ...sources.map((name) => `src/${name}`)],
  entryNames: "[name]",
  loader: { ".json": "copy", ".html": "copy", ".css": "copy" },
  outdir: join(folder, "extension"),
  bundle: true,
  minify: true,
  charset: "utf8",
  format: "iife",
  target: "es2022",
});
