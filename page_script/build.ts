/**
 * Builds what the relay serves into `pagewire/static/`, or into the folder given as an argument.
 * With `--package`, builds the npm package's module into `dist/` instead.
 */

import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin, transform } from "esbuild";
import { shield } from "./shield.ts";
import * as styles from "./src/badge/styles.ts";

const here = import.meta.dirname;
const source = (path: string) => readFile(join(here, "src", path), "utf8");

// Older phones must understand the result, so the minifier may not bring in newer syntax.
const minifyCss = async (css: string) =>
  (await transform(css, { loader: "css", minify: true, target: "safari16.4" })).code.trim();

const minifiedStyles: Plugin = {
  name: "minified styles",
  setup(builder) {
    builder.onLoad({ filter: /badge[/\\]styles\.ts$/ }, async () => {
      const sheets = Object.entries(styles).map(async ([name, css]) => {
        return `export const ${name} = ${JSON.stringify(await minifyCss(css))};`;
      });
      return { contents: (await Promise.all(sheets)).join("\n") };
    });
  },
};

async function compile(options: BuildOptions): Promise<string> {
  const { outputFiles } = await build({
    absWorkingDir: here,
    bundle: true,
    target: "es2022",
    plugins: [minifiedStyles],
    ...options,
    write: false,
  });
  return outputFiles[0].text;
}

const bundle = (entry: string, options: BuildOptions) => compile({ entryPoints: [`src/${entry}`], ...options });

/** For code that runs in other people's pages. */
async function shielded(entry: string, options: BuildOptions, define?: Record<string, string>): Promise<string> {
  const contents = await shield(await bundle(entry, { format: "esm", external: options.external, define }));
  const tsconfigRaw = { compilerOptions: { alwaysStrict: true } };
  return compile({ stdin: { contents, resolveDir: join(here, "src") }, tsconfigRaw, ...options });
}

/** As the relay names and checks a file. */
function identityOf(text: string): { version: string; integrity: string } {
  const hash = createHash("sha384").update(text).digest();
  return { version: hash.toString("hex", 0, 8), integrity: `sha384-${hash.toString("base64")}` };
}

async function save(folder: string, files: Record<string, string>): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    // A running relay must never serve half a file.
    await writeFile(`${path}.${process.pid}`, text);
    await rename(`${path}.${process.pid}`, path);
  }
}

/** Each chunk's folder. */
const CHUNKS = { engine: "adapters", portal: "portal", company: "company", https: "https" };

/** By name. */
async function chunks(options: BuildOptions): Promise<[string, string][]> {
  return Promise.all(
    Object.entries(CHUNKS).map(async ([name, folder]) => [name, await shielded(`${folder}/index.ts`, options)]),
  );
}

const asFiles = (built: [string, string][]) =>
  Object.fromEntries(built.map(([name, text]) => [`pagewire-${name}.js`, text]));

const [argument = join(here, "../pagewire/static")] = process.argv.slice(2);
if (argument === "--package") {
  const files = asFiles(await chunks({ format: "esm" }));
  await save(join(here, "dist"), {
    "index.js": await shielded("package.ts", { format: "esm", external: Object.keys(files).map((name) => `*${name}`) }),
    ...files,
    LICENSE: await readFile(join(here, "../LICENSE"), "utf8"),
  });
} else {
  const script: BuildOptions = { format: "iife", minify: true };
  const built = await chunks(script);
  await save(argument, {
    ...asFiles(built),
    "pagewire-recorder.js": await shielded("recorder/index.ts", script),
    "pair.html": await source("pair/pair.html"),
    "pair.css": await minifyCss(styles.CONTROLS + (await source("pair/pair.css"))),
    "pair.js": await bundle("pair/index.ts", script),
    "confirm.js": await bundle("confirm/index.ts", script),
    "admin.html": await source("admin/admin.html"),
    "admin.css": await minifyCss(styles.CONTROLS + (await source("admin/admin.css"))),
    "admin.js": await bundle("admin/index.ts", script),
    "loader.js": await bundle("loader.ts", script),
  });
  const define = { CHUNKS: JSON.stringify(Object.fromEntries(built.map(([name, text]) => [name, identityOf(text)]))) };
  await save(argument, { "pagewire.js": await shielded("script.ts", script, define) });
}
