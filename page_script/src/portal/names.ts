/** What frames' tools, prompts and resources are called. `mobile_shell/workspace/names.py` gives the same names. */

import { isObject, type Json, object } from "../wire/jsonrpc.ts";
import { digest } from "../wire/tokens.ts";

const MAX_NAME = 64;
const SCHEME = "pagewire://";
const ESCAPES: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\" };

/** Python's `ascii`, whose result the shell digests. */
function ascii(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[^ -~]|[\\']/gu, (letter) => {
    if (letter === "'") return letter === quote ? "\\'" : letter;
    const code = (letter.codePointAt(0) as number).toString(16);
    const [mark, width] = code.length <= 2 ? ["x", 2] : code.length <= 4 ? ["u", 4] : ["U", 8];
    return ESCAPES[letter] ?? `\\${mark}${code.padStart(width as number, "0")}`;
  });
  return quote + escaped + quote;
}

/** One name that a host dislikes can make it reject every tool, so the result is always of the plainest kind. */
export function outerName(app: string, name: string): string {
  const whole = `${app}__${name}`;
  const safe = whole.replace(/[^\w-]/gu, "_");
  if (safe === whole && whole.length <= MAX_NAME) return whole;
  return `${safe.slice(0, MAX_NAME - 7)}_${digest(ascii(name)).slice(0, 6)}`;
}

export const outerUri = (app: string, uri: unknown): string => `${SCHEME}${app}/${uri}`;

/** The app's id and the page's own URI. Empty if `outer` names no app. */
export const splitUri = (outer: unknown): string[] => /^pagewire:\/\/([^/]+)\/(.*)/s.exec(`${outer}`)?.slice(1) ?? [];

/** A resource, a template or a link. */
export function outerResource(app: string, item: Json): Json {
  const keys = ["uri", "uriTemplate"].filter((key) => key in item);
  return { ...item, ...Object.fromEntries(keys.map((key) => [key, outerUri(app, item[key])])) };
}

/** A host may fetch a web address by itself. */
const outerBlock = (app: string, block: Json): Json =>
  block.type === "resource_link" && !/^https?:/.test(`${block.uri}`) ? outerResource(app, block) : block;

const outerMessage = (app: string, message: Json): Json => ({
  ...message,
  content: outerBlock(app, object(message.content)),
});

/** A result whose resources and links can be read through the portal. */
export function outerResult(app: string, result: Json): Json {
  for (const [key, rename] of Object.entries({
    content: outerBlock,
    messages: outerMessage,
    contents: outerResource,
  })) {
    const items = result[key];
    if (Array.isArray(items))
      return { ...result, [key]: items.map((item) => (isObject(item) ? rename(app, item) : item)) };
  }
  return result;
}
