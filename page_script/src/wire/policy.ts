/** What a company allows, as far as a page needs it. `policy.py` has the whole, and docs/policy.md explains it. */

import type { Access } from "./access.ts";
import { object } from "./jsonrpc.ts";

export interface Policy {
  readonly rev: number;
  /** The highest level. */
  readonly access: Access;
  /** The longest life of a share, in seconds from when it was made. */
  readonly life?: number;
  /** Tools that are hidden and refused. `*` stands for any text. */
  readonly deny: readonly string[];
  /** Tools that need the user's approval for every call. */
  readonly ask: readonly string[];
  readonly pageTools: boolean;
  /** Who decided. */
  readonly by: string;
}

/** What holds on a relay with no issuer. */
export const NO_POLICY: Policy = { rev: 0, access: "full", deny: [], ask: [], pageTools: true, by: "" };

/** From the lowest to the highest. */
export const LEVELS: Access[] = ["read", "ask", "full"];

export const lower = (policy: Policy, access: Access): Access =>
  LEVELS.indexOf(access) > LEVELS.indexOf(policy.access) ? policy.access : access;

/** Whether any rule depends on which tool is called. */
export const namesTools = ({ deny, ask, pageTools }: Policy): boolean => !!(deny.length || ask.length || !pageTools);

/** `names` are all that one tool goes by. */
export const denies = ({ deny, pageTools }: Policy, ...names: unknown[]): boolean =>
  covers(pageTools ? deny : [...deny, "read_page", "submit_form"], names);

export const alwaysAsks = ({ ask }: Policy, ...names: unknown[]): boolean => covers(ask, names);

/** The tools that a call would reach through the `call_tool` of a workspace or a portal, at any depth. */
export function wrappedNames(name: string, input: unknown): string[] {
  const { name: inner, arguments: given } = object(input);
  return /(^|__)call_tool$/.test(name) && typeof inner === "string" ? [inner, ...wrappedNames(inner, given)] : [];
}

/** A workspace or a portal puts `app__` before a name, so a pattern may also begin after any `__`. */
const covers = (patterns: readonly string[], names: unknown[]): boolean =>
  patterns.some((pattern) =>
    names.some((name) => typeof name === "string" && endsLike(`__${pattern.toLowerCase()}`, `__${name.toLowerCase()}`)),
  );

/** Only `*` is special. It never backtracks. */
function endsLike(pattern: string, text: string): boolean {
  const parts = pattern.split("*");
  const last = parts.pop() as string;
  let at = 0;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.slice(at).endsWith(last);
}
