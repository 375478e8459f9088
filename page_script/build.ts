/** Builds what the relay serves into `pagewire/static/`, or into the folder given as an argument. */

import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const outdir = process.argv[2] ?? join(here, "../pagewire/static");

const { outputFiles } = await build({
  absWorkingDir: here,
  entryPoints: { pagewire: "src/script.ts" },
  outdir,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  write: false,
});

await mkdir(outdir, { recursive: true });
for (const { path, contents } of outputFiles) {
  // A running relay must never serve half a file.
  await writeFile(`${path}.${process.pid}`, contents);
  await rename(`${path}.${process.pid}`, path);
}
