/** Checks an adapter against the same schema as `pagewire adapter check`. */

import schema from "../../../../pagewire/adapters/adapter.schema.json" with { type: "json" };
import { readSchema, type Schema } from "../../schemas/reading.ts";
import { Validation } from "../../schemas/validation.ts";
import { LongNumber, parse, stringify } from "../../wire/exact.ts";
import { isObject, object } from "../../wire/jsonrpc.ts";
import type { Adapter } from "./format.ts";
import { checkNames } from "./names.ts";

const MAX_DEPTH = 32;

let rules: Schema;

/** A copy in which the script's long numbers are of this chunk's class. */
function adoptNumbers(value: unknown, levels: number): unknown {
  if (levels < 0) throw Error(`it is nested more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) return value.map((item) => adoptNumbers(item, levels - 1));
  if (!isObject(value)) return value;
  const isInstance = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) && value.constructor !== Object;
  if (isInstance && `${Object.keys(value)}` === "text") return new LongNumber(`${value.text}`);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, adoptNumbers(member, levels - 1)]));
}

/** A reviewer would read the first of two equal keys, and a parser keeps the last. */
export function parsedAdapter(text: string): unknown {
  const adapter = parse(text);
  const objects: Set<string>[] = [];
  for (const [token, key, colon] of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g)) {
    if (!key) token === "{" ? objects.push(new Set()) : objects.pop();
    const keys = colon && objects.at(-1);
    if (keys && keys.size === keys.add(JSON.parse(key as string)).size) throw Error(`it has the key ${key} twice`);
  }
  return adapter;
}

/** A copy that the page can no longer change. Throws at the first mistake, with its place. */
export function checked(given: unknown): Adapter {
  const adapter = parse(stringify(adoptNumbers(given, MAX_DEPTH), true));
  const { version } = object(adapter);
  if (typeof version === "number" && version > 1) throw Error(`version is ${version}, which needs a newer Pagewire`);
  rules ??= readSchema(schema, "", () => {});
  const problem = new Validation("it").problem(rules, adapter);
  if (problem) throw Error(problem);
  checkNames(adapter as Adapter);
  return adapter as Adapter;
}
