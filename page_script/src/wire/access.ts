/** What each access level allows. */

import { isObject, object } from "./jsonrpc.ts";
import { digest } from "./tokens.ts";

export type Access = "read" | "ask" | "full";

/** The methods that cannot write. Any other does, unless it calls a read-only tool. */
export const READS = new Set([
  "completion/complete",
  "initialize",
  "logging/setLevel",
  "notifications/cancelled",
  "notifications/initialized",
  "notifications/progress",
  "notifications/roots/list_changed",
  "ping",
  "prompts/get",
  "prompts/list",
  "resources/list",
  "resources/read",
  "resources/subscribe",
  "resources/templates/list",
  "resources/unsubscribe",
  "server/discover",
  "subscriptions/listen",
  "tools/list",
]);

export const isReadOnly = (tool: unknown): boolean => object(object(tool).annotations).readOnlyHint === true;

export function verdict(access: Access, method: string, tool?: unknown): "run" | "ask" | "refuse" {
  if (access === "full" || READS.has(method) || (method === "tools/call" && isReadOnly(tool))) return "run";
  return access === "ask" ? "ask" : "refuse";
}

/** A digest of a JSON value that does not depend on the order of its keys. */
export const fingerprint = (value: unknown): string => digest(JSON.stringify(sorted(value)));

function sorted(value: unknown): unknown {
  if (!isObject(value)) return Array.isArray(value) ? value.map(sorted) : value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return { "": keys.sort().map((key) => [key, sorted(value[key])]) };
}
