/** The script tag: `pagewire.js`, with its `data-` attributes. */

import { defaults, connect as ownConnect } from "./connect.ts";
import { loading } from "./early.ts";
import { connect } from "./index.ts";
import { Servers } from "./servers/index.ts";

const SCRIPT = /\/pagewire(\.\w+)?\.js($|\?)/;
/** How long a page whose tag cannot be read has to call `connect` itself, in milliseconds. */
const GRACE = 1000;

const hasOptions = (script?: HTMLScriptElement | null) =>
  ["connect", "relay", "key", "user", "shell", "badge"].some((name) => script && name in script.dataset);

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
  shell: data.shell?.split(/[\s,]+/).filter(Boolean),
  badge: data.badge !== "false",
});

if ("connect" in data) connect({ ...defaults, lazy: true }).catch((problem) => console.error("Pagewire:", problem));
else if (!tag && !current?.src) {
  setTimeout(() => {
    if (!Servers.current && connect === ownConnect)
      console.warn("Pagewire: could not read its tag, so data-connect is lost. Call Pagewire.connect({ relay }).");
  }, GRACE);
}
