/** Checks a value against a JSON Schema by walking it, since compiling one needs `eval`. */

import { isObject } from "../wire/jsonrpc.ts";

// biome-ignore lint/suspicious/noExplicitAny: each keyword has its own shape, and is read only where it is tested
type Schema = any;

const FORMATS: Record<string, RegExp> = {
  date: /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/,
  "date-time": /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/i,
  email: /^[^@]+@[^@]+$/,
};

/** JSON in which equal values are equal text. */
const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, part) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );

function matches(pattern: string, text: string): boolean {
  try {
    return RegExp(pattern, "u").test(text);
  } catch {
    // Patterns as people write them, such as `\-` outside a class, are often legal only without the flag.
    return RegExp(pattern).test(text);
  }
}

/** What a reference within the schema names: `#/a/pointer` or `#anchor`. */
function target(root: Schema, reference: string): Schema {
  const [anchor, ...steps] = decodeURIComponent(reference.slice(1)).split("/");
  let node = root;
  if (anchor)
    JSON.stringify(root, (_, part) => {
      if (part?.$anchor === anchor) node = part;
      return part;
    });
  for (const step of steps) node = node?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  return node;
}

/** The first thing wrong with `value`, as a sentence that names the field. Falsy if nothing is. */
export function violation(schema: Schema, value: unknown, path = "", root: Schema = schema): string | undefined {
  const field = path || "the input";
  if (schema === false) return `${field} is not allowed`;
  if (!isObject(schema as unknown) || (value === null && schema.nullable)) return;

  let found: string | undefined;
  const against = (other: Schema, part = value, at = path) => violation(other, part, at, root);
  const also = (other: Schema, part?: unknown, at?: string) => {
    found ||= against(other, part, at);
  };
  const must = (broken: unknown, rule: string, at = field) => {
    if (broken) found ||= `${at} must ${rule}`;
  };
  const count = (size: number, keyword: string, unit: string) => {
    const [least, most] = [schema[`min${keyword}`], schema[`max${keyword}`]];
    must(size < least, `have at least ${least} ${unit}`);
    must(size > (most ?? size), `have at most ${most} ${unit}`);
  };

  const kind = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const types = [schema.type ?? kind].flat();
  must(
    !types.includes(kind) && !(types.includes("integer") && Number.isInteger(value)),
    `be of type ${types.join(" or ")}, not ${kind}`,
  );
  const choices = "const" in schema ? [schema.const] : schema.enum;
  if (choices) must(!choices.map(canonical).includes(canonical(value)), `be one of ${canonical(choices)}`);

  if (typeof value === "string") {
    if (schema.minLength || schema.maxLength >= 0) count([...value].length, "Length", "characters");
    must(schema.pattern && !matches(schema.pattern, value), `match ${schema.pattern}`);
    must(FORMATS[schema.format]?.test(value) === false, `have the format ${schema.format}`);
  } else if (typeof value === "number") {
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
    must(value < minimum, `be at least ${minimum}`);
    must(value > maximum, `be at most ${maximum}`);
    must(value <= exclusiveMinimum, `be more than ${exclusiveMinimum}`);
    must(value >= exclusiveMaximum, `be less than ${exclusiveMaximum}`);
    // Rounding forgives binary fractions: 19.99 is a multiple of 0.01.
    must(+(value / multipleOf).toPrecision(15) % 1, `be a multiple of ${multipleOf}`);
  } else if (Array.isArray(value)) {
    const tuple = Array.isArray(schema.items);
    const [first, rest] = tuple ? [schema.items, schema.additionalItems] : [schema.prefixItems, schema.items];
    count(value.length, "Items", "items");
    must(schema.uniqueItems && new Set(value.map(canonical)).size < value.length, "not repeat an item");
    must(schema.contains && value.every((item) => against(schema.contains, item)), "contain a matching item");
    for (const [index, item] of value.entries()) also(first?.[index] ?? rest, item, `${path}[${index}]`);
  } else if (isObject(value)) {
    const keys = Object.keys(value);
    const at = (key: string) => (path ? `${path}.${key}` : key);
    const need = (names: unknown) => {
      if (Array.isArray(names)) for (const name of names) must(!Object.hasOwn(value, name), "be given", at(name));
    };
    count(keys.length, "Properties", "fields");
    need(schema.required);
    for (const key of keys) {
      const rules = Object.entries<Schema>(schema.patternProperties ?? {})
        .filter(([pattern]) => matches(pattern, key))
        .map(([, rule]) => rule);
      if (Object.hasOwn(schema.properties ?? {}, key)) rules.push(schema.properties[key]);
      for (const rule of rules.length ? rules : [schema.additionalProperties]) also(rule, value[key], at(key));
      also(schema.propertyNames, key, at(key));
      const dependent = schema.dependentRequired?.[key] ?? schema.dependencies?.[key];
      need(dependent);
      also(schema.dependentSchemas?.[key] ?? dependent);
    }
  }

  if (schema.$ref?.[0] === "#") also(target(root, schema.$ref));
  for (const part of schema.allOf ?? []) also(part);
  for (const options of [schema.anyOf, schema.oneOf]) {
    if (!options || found) continue;
    const problems = options.map((option: Schema) => against(option)).filter(Boolean);
    if (problems.length === options.length) found = [...new Set(problems)].join(", or ");
    must(options === schema.oneOf && options.length - problems.length > 1, "fit only one of its forms");
  }
  if (schema.not) must(!against(schema.not), `not fit ${canonical(schema.not)}`);
  if (schema.if) also(against(schema.if) ? schema.else : schema.then);
  return found;
}
