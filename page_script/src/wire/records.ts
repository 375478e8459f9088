/** Checks the fields of a JSON object. */

import { isObject, type Json } from "./jsonrpc.ts";

export type Rule = (value: unknown) => boolean;

export const text: Rule = (value) => typeof value === "string";
export const flag: Rule = (value) => typeof value === "boolean";
export const count: Rule = (value) => Number.isSafeInteger(value) && (value as number) >= 0;

export const listOf =
  (rule: Rule): Rule =>
  (value) =>
    Array.isArray(value) && value.every(rule);

/** Null counts as absent. */
export const optional =
  (rule: Rule): Rule =>
  (value) =>
    value == null || rule(value);

/** Unknown keys are ignored. Throws an error that names the field and never quotes its value. */
export function check(rules: Record<string, Rule>, data: unknown): Json {
  if (!isObject(data)) throw TypeError("it is not a JSON object");
  for (const key of Object.keys(rules)) if (!rules[key]?.(data[key])) throw TypeError(`"${key}" is malformed`);
  return data;
}
