/** The types of frame header that an app receives. docs/protocol.md explains each field. */

import type { Json } from "./jsonrpc.ts";
import { check, count, flag, optional, type Rule, text } from "./records.ts";

type Address = { x: string; load: string; to: string };

export type Req = Address & { t: "req"; i: number; of: number; done?: unknown[]; mark?: number; by?: number };

export type Ack = Address & {
  t: "ack";
  n: number;
  probe?: boolean;
  echo?: number;
  have?: unknown[];
  mark?: number;
  until?: number;
  policy?: number;
};

/** From the front, about exchange `x`. */
export type ToApp = Req | Ack | (Address & { t: "cancel" });

/** The relay's answer to a `code` frame, or its complaint about any frame. */
export type ControlReply = { id?: unknown } & (
  | { t: "coded"; code: string }
  | { t: "error"; why: string; message: string; signin?: string }
);

/** `now` is the relay's clock, in milliseconds since 1970. */
export type Welcome = { t: "welcome"; rev: number; now?: number };

export type Header = ToApp | ControlReply | Welcome | { t: "stale" | "replaced"; rev: number };

const ADDRESS = { x: text, load: text, to: text };
const [number, list] = [optional(count), optional(Array.isArray)];

const RULES: Record<Header["t"], Record<string, Rule>> = {
  req: { ...ADDRESS, i: count, of: count, done: list, mark: number, by: number },
  ack: {
    ...ADDRESS,
    n: count,
    probe: optional(flag),
    echo: number,
    have: list,
    mark: number,
    until: number,
    policy: number,
  },
  cancel: ADDRESS,
  welcome: { rev: count, now: number },
  stale: { rev: count },
  replaced: { rev: count },
  coded: { code: text },
  error: { why: text, message: text, signin: optional(text) },
};

/** A header as `unpack` gave it, typed. Undefined if its type is unknown. Throws if it is malformed. */
export function read(raw: Json): Header | undefined {
  const { t } = check({ t: text }, raw) as { t: Header["t"] };
  return Object.hasOwn(RULES, t) ? (check(RULES[t], raw) as Header) : undefined;
}
