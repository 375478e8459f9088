/** The types of frame header that an app receives. docs/protocol.md explains each field. */

import type { Json } from "./jsonrpc.ts";
import { check, count, flag, optional, type Rule, text } from "./records.ts";

/** From the front, about exchange `x`. */
export type ToApp = { x: string; load: string; to: string } & (
  | { t: "req"; i: number; of: number; done?: unknown[] }
  | { t: "ack"; n: number; probe?: boolean }
  | { t: "cancel" }
);

/** The relay's answer to a `code` frame, or its complaint about any frame. */
export type ControlReply = { id?: unknown } & (
  | { t: "coded"; code: string }
  | { t: "error"; why: string; message: string }
);

/** `now` is the relay's clock, in milliseconds since 1970. */
export type Welcome = { t: "welcome"; rev: number; now?: number };

export type Header = ToApp | ControlReply | Welcome | { t: "stale" | "replaced"; rev: number };

const ADDRESS = { x: text, load: text, to: text };

const RULES: Record<Header["t"], Record<string, Rule>> = {
  req: { ...ADDRESS, i: count, of: count, done: optional(Array.isArray) },
  ack: { ...ADDRESS, n: count, probe: optional(flag) },
  cancel: ADDRESS,
  welcome: { rev: count, now: optional(count) },
  stale: { rev: count },
  replaced: { rev: count },
  coded: { code: text },
  error: { why: text, message: text },
};

/** A header as `unpack` gave it, typed. Undefined if its type is unknown. Throws if it is malformed. */
export function read(raw: Json): Header | undefined {
  const { t } = check({ t: text }, raw) as { t: Header["t"] };
  return Object.hasOwn(RULES, t) ? (check(RULES[t], raw) as Header) : undefined;
}
