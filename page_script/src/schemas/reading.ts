/** Reads a JSON Schema of any draft, as servers in any language write it, into one form: that of 2020-12. */

import { LongNumber, stringify } from "../wire/exact.ts";
import { isObject, type Json } from "../wire/jsonrpc.ts";
import { Pattern } from "./patterns.ts";

/**
 * A schema that was read. Its `$ref` is the schema that it names, its `pattern` a `Pattern`, and its
 * `patternProperties` a list of such patterns with their schemas.
 */
// biome-ignore lint/suspicious/noExplicitAny: each keyword has its own shape, and is read only where it is tested
export type Schema = any;

export const HOLDS_ONE = /^(items|additionalProperties|contains|propertyNames|not|if|then|else|unevaluated\w+)$/;
export const HOLDS_LIST = /^(prefixItems|(all|any|one)Of)$/;
export const HOLDS_MAP = /^(properties|dependentSchemas)$/;
const COUNT = /^(min|max)(Length|Items|Properties|Contains)$/;
const BOUND = /^((exclusiveM|m)(inimum|aximum)|multipleOf)$/;
/** What only references needed, and what Ajv would take for an order. */
const LEFT_OUT = /^(\$(defs|id|anchor|async|vocabulary|dynamic\w+|recursive\w+)|id|definitions|__proto__)$/;

const TYPES = Object.entries({
  string: /^(str(ing)?|text)$/i,
  integer: /^(u?int(eger|\d*)|long)$/i,
  number: /^(number|float\d*|double|decimal)$/i,
  boolean: /^bool(ean)?$/i,
  array: /^(array|list)$/i,
  object: /^(object|dict|map)$/i,
  null: /^(null|none)$/i,
});

export const unique = <Item>(items: Item[]): Item[] => [...new Set(items)];

export const mapValues = (map: Json, change: (value: Schema, key: string) => unknown): Json =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));

/** What a reference within the schema names: `#/a/pointer` or `#anchor`. */
function target(root: Schema, reference: string): unknown {
  const [address, fragment = ""] = reference.split("#");
  const [anchor, ...steps] = decodeURIComponent(fragment).split("/");
  const find = (part: Schema): unknown => {
    if (typeof part !== "object" || !part) return;
    const named = anchor ? part.$anchor === anchor || part.$id === `#${anchor}` : part.$id === address;
    return named ? part : Object.values(part).map(find).find(Boolean);
  };
  let node: Schema = anchor || address ? find(root) : root;
  for (const step of steps) node = node?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  return node;
}

/** Throws at a mistake that has no one meaning. `warn` hears of each rule that will not be checked. */
export function readSchema(root: unknown, name: string, warn: (problem: string) => void): Schema {
  const known = new Map<unknown, Schema>();

  const read = (given: Schema, path: string): Schema => {
    if (typeof given === "boolean") return given;
    // PHP writes an empty object as [], and Go an absent one as null.
    if (given === null || (Array.isArray(given) && !given.length)) return {};
    const raw: Schema = typeof given === "string" ? { type: given } : given;
    if (!isObject(raw as unknown)) throw TypeError(`${path} is not a schema`);
    if (known.has(raw)) return known.get(raw);
    const schema: Schema = {};
    known.set(raw, schema);

    for (const [key, value] of Object.entries<Schema>(raw)) {
      if (LEFT_OUT.test(key) || (value === null && key !== "const" && key !== "default")) continue;
      const at = `${path}.${key}`;
      const mistake = (expected: string): never => {
        throw TypeError(`${at} is ${stringify(value).slice(0, 80)}, which is not ${expected}`);
      };
      const list = (): Schema[] => (Array.isArray(value) ? value : mistake("a list"));
      const map = (): Json => (isObject(value) ? value : value.length === 0 ? {} : mistake("an object"));
      const all = () => list().map((part, index) => read(part, `${at}[${index}]`));
      const pattern = (written: unknown) => {
        try {
          return new Pattern(typeof written === "string" ? written : mistake(""));
        } catch {
          warn(`${at} is not checked, because JavaScript cannot read ${stringify(written)}`);
        }
      };

      if (key === "type") {
        const names = [value].flat().map(String);
        const types = names.map((name) => TYPES.find(([, spellings]) => spellings.test(name))?.[0]);
        if (names.includes("any") || !names.length) continue;
        if (types.includes(undefined)) mistake("a type of JSON");
        schema.type = Array.isArray(value) ? unique(types) : types[0];
      } else if (key === "$ref") {
        const found = target(root, `${value}`);
        if (found === undefined) warn(`${at} is not checked, because ${stringify(value)} is not in the schema`);
        else schema.$ref = read(found, `${name}${value}`);
      } else if (key === "pattern") schema.pattern = pattern(value);
      else if (key === "patternProperties")
        schema[key] = Object.entries(map()).map(([written, rule]) => [pattern(written), read(rule, at)]);
      else if (key === "items" && Array.isArray(value)) {
        if (value.length) schema.prefixItems = all();
      } else if (key === "additionalItems") {
        if (Array.isArray(raw.items)) schema.items = read(value, at);
      } else if (key === "dependencies" || key === "dependentRequired") {
        for (const [field, rule] of Object.entries(map())) {
          const [kind, part] = Array.isArray(rule)
            ? ["dependentRequired", rule.map(String)]
            : ["dependentSchemas", read(rule, `${at}.${field}`)];
          schema[kind] = { ...schema[kind], [field]: part };
        }
      } else if (HOLDS_ONE.test(key)) schema[key] = read(value, at);
      else if (HOLDS_LIST.test(key)) schema[key] = all();
      else if (HOLDS_MAP.test(key)) schema[key] = mapValues(map(), (part, field) => read(part, `${at}.${field}`));
      else if (key === "required") {
        if (typeof value !== "boolean")
          schema[key] = (isObject(value) ? Object.values(value) : [value].flat()).map(String);
      } else if (key === "enum" || key === "examples") schema[key] = key === "enum" ? list() : [value].flat();
      else if (typeof value === "boolean" && key.startsWith("exclusiveM")) continue;
      else if (COUNT.test(key) || BOUND.test(key)) {
        const text = value instanceof LongNumber ? value.text : `${value}`;
        const number = text.trim() ? +text : Number.NaN;
        if (!Number.isFinite(number)) mistake("a number");
        if (COUNT.test(key) ? number < 0 || number % 1 : key === "multipleOf" && number < 0) mistake("a count");
        if (number || key !== "multipleOf") schema[key] = number;
      } else if (/^(title|description|format|\$comment|\$schema|content(Encoding|MediaType))$/.test(key)) {
        if (typeof value === "string") schema[key] = value;
      } else if (/^(uniqueItems|nullable|deprecated|readOnly|writeOnly)$/.test(key)) {
        if (typeof value === "boolean") schema[key] = value;
      } else schema[key] = value;
    }

    // Draft 4 and OpenAPI 3.0 mark a bound as exclusive, and draft 3 a property as required.
    for (const end of ["inimum", "aximum"]) {
      if (raw[`exclusiveM${end}`] !== true) continue;
      schema[`exclusiveM${end}`] = schema[`m${end}`];
      delete schema[`m${end}`];
    }
    const marked = Object.keys(schema.properties ?? {}).filter((field) => raw.properties[field]?.required === true);
    if (schema.required || marked.length) schema.required = unique([...(schema.required ?? []), ...marked]);
    return schema;
  };
  return read(root, name);
}
