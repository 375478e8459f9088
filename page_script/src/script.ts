/** The script tag: `pagewire.js`, with its `data-` attributes. */

import { type ChunkName, chunkSource, runScript } from "./chunks.ts";
import { defaults, connect as ownConnect } from "./connect.ts";
import { loading } from "./early.ts";
import { connect } from "./index.ts";
import { Servers } from "./servers/index.ts";

/** The chunks that were built with this script. */
declare const CHUNKS: Record<ChunkName, { version: string; integrity: string }>;

const SCRIPT = /\/pagewire(\.\w+)?\.js($|\?)/;
/** How long a page whose tag cannot be read has to call `connect` itself, in milliseconds. */
const GRACE = 1000;

const list = (text?: string) => text?.split(/[\s,]+/).filter(Boolean);

const hasOptions = (script?: HTMLScriptElement | null) =>
  ["connect", "relay", "key", "user", "shell", "badge", "pageTools", "adapter"].some(
    (name) => script && name in script.dataset,
  );

// A module has no `currentScript`. Nor has text that a framework fetched and evaluated, or it has the framework's.
const current = document.currentScript as HTMLScriptElement | null;
const named = [current, ...document.querySelectorAll("script")].filter((script) => SCRIPT.test(script?.src ?? ""));
const tag = hasOptions(current)
  ? current
  : (loading?.tag ?? document.querySelector<HTMLScriptElement>("script[type=pagewire]") ?? named[0]);
const data = tag?.dataset ?? {};
const fetched = () => performance.getEntriesByType("resource").find(({ name }) => SCRIPT.test(name))?.name;
const address = tag?.src || fetched() || current?.src;

Object.assign(defaults, {
  relay: data.relay || (address ? new URL(address).origin : undefined),
  key: data.key,
  user: data.user === "" ? null : data.user,
  shell: list(data.shell),
  badge: data.badge !== "false",
  pageTools: "pageTools" in data && data.pageTools !== "false",
  adapter: data.adapter || undefined,
  exclude: list(data.exclude),
});

if (address) {
  chunkSource.fetch = (name) => {
    const { version, integrity } = CHUNKS[name];
    const href = new URL(`pagewire-${name}.js?v=${version}`, address).href;
    return runScript({ href, integrity, nonce: tag?.nonce ?? "" });
  };
}

if ("connect" in data) connect({ ...defaults, lazy: true }).catch((problem) => console.error("Pagewire:", problem));
else if (!tag && !current?.src) {
  setTimeout(() => {
    if (!Servers.current && connect === ownConnect)
      console.warn("Pagewire: could not read its tag, so data-connect is lost. Call Pagewire.connect({ relay }).");
  }, GRACE);
}
