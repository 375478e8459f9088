/** The script tag: `pagewire.js`, with its `data-` attributes. */

import { defaults } from "./connect.ts";
import { connect } from "./index.ts";

const tag = document.currentScript as HTMLScriptElement | null;
const data = tag?.dataset ?? {};

Object.assign(defaults, {
  relay: data.relay || (tag?.src ? new URL(tag.src).origin : undefined),
  key: data.key,
  user: data.user === "" ? null : data.user,
  shell: data.shell?.split(/[\s,]+/).filter(Boolean),
  badge: data.badge !== "false",
});

if ("connect" in data) connect(defaults).catch((problem) => console.error("Pagewire:", problem));
