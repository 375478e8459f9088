/** What a relay with an issuer tells an app of its sign-in: the payload of `welcome`, or why it is refused. */

import { isObject, type Json, object } from "./jsonrpc.ts";
import { LEVELS, NO_POLICY, type Policy } from "./policy.ts";
import { check, count, flag, listOf, optional, text } from "./records.ts";

export type Refusal = "none" | "lapsed" | "disabled" | "blocked";

/** Someone whom the company's provider has vouched for. */
export interface Person {
  readonly id: string;
  readonly name: string;
  readonly email: string;
}

export interface Standing {
  person: Person;
  policy: Policy;
  /** By digest, why the relay ended a share. */
  ended?: Json;
  held?: boolean;
}

const POLICY = {
  rev: count,
  access: (value: unknown) => LEVELS.includes(value as never),
  life: optional(count),
  deny: listOf(text),
  ask: listOf(text),
  pageTools: flag,
  by: text,
};

/** Undefined from a relay with no issuer. Throws if it is malformed. */
export function readStanding(data: unknown): Standing | undefined {
  if (!isObject(data) || !data.person) return;
  const person = check({ id: text }, data.person) as unknown as Person;
  const policy = check(POLICY, { ...NO_POLICY, ...object(data.policy) }) as unknown as Policy;
  return { person, policy, ended: object(data.ended), held: data.held === true };
}
