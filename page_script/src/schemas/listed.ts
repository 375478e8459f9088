/**
 * Writes a schema as hosts see it: in the forms that the official clients and the model providers all accept. A rule
 * that has no such form goes into the description, so the result may allow more than its source.
 */

import { stringify } from "../wire/exact.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, mapValues, type Schema, unique } from "./reading.ts";
import { choicesOf, typeOf } from "./validation.ts";

/** How many schemas the references of one tool may grow into. */
const MAX_INLINED = 2000;

/** Each client reads these in its own way, and raises at a result that it takes to break one. */
const NOT_FOR_RESULTS = /^(pattern|format|multipleOf|not|if|then|else|\w*[cC]ontains|unevaluated\w+|\$schema)$/;

const distinct = (values: unknown[]) => [...new Map(values.map((value) => [stringify(value), value])).values()];

function note(schema: Schema, sentence: string): void {
  schema.description = schema.description ? `${schema.description}\n${sentence}` : sentence;
}

/** One schema for what fits both. Where they disagree, `b` stands. */
function both(a: Schema, b: Schema): Schema {
  const { then, else: _, ...unconditional } = a;
  const merged = { ...(b.if ? unconditional : a), ...b };
  if (a.required && b.required) merged.required = unique([...a.required, ...b.required]);
  if (a.properties && b.properties) {
    const own = mapValues(b.properties, (rule, name) => both(a.properties[name] ?? {}, rule));
    merged.properties = { ...a.properties, ...own };
  }
  return merged;
}

/** Gives a list of choices its type, and for a model takes out the empty string. Kimi and Gemini need both. */
function mendChoices(schema: Schema, forResults: boolean): Schema {
  const choices = choicesOf(schema);
  if (!choices) return schema;
  const types = unique(choices.map(typeOf));
  const named = types.includes("number") ? types.filter((type) => type !== "integer") : types;
  if (named.length) schema.type ??= named[1] ? named : named[0];
  if (!schema.enum) return schema;
  const rest = distinct(schema.enum).filter((choice) => forResults || choice !== "");
  if (!choices.length) note(schema, "There is nothing to choose.");
  else if (!forResults && choices.includes("")) note(schema, rest.length ? 'May also be "".' : 'Must be "".');
  if (rest.length) schema.enum = rest;
  else delete schema.enum;
  return schema;
}

/** A union of objects as one object, with the fields of all. Anthropic takes no union at the top. */
export function flattened({ anyOf, oneOf, ...schema }: Schema, forResults: boolean): Schema {
  const options: Schema[] = (anyOf ?? oneOf ?? [])
    .filter(({ type = "object" }: Schema) => [type].flat().includes("object"))
    .map((option: Schema) => flattened(option, forResults));
  if (!options.length) return schema;
  const rules = new Map<string, Schema[]>();
  for (const option of options)
    for (const [name, rule] of Object.entries(option.properties ?? {}))
      rules.set(name, [...(rules.get(name) ?? []), rule]);
  const properties = mapValues(Object.fromEntries(rules), (all) => {
    const forms: Schema[] = distinct(all);
    if (!forms[1]) return forms[0];
    if (!forms.every(choicesOf)) return { anyOf: forms };
    const description = unique(forms.flatMap((form) => form.description ?? [])).join("\n") || undefined;
    return mendChoices({ description, enum: forms.flatMap(choicesOf) }, forResults);
  });
  const required = (options[0].required ?? []).filter((name: string) =>
    options.every((option) => option.required?.includes(name)),
  );
  const forms = options.map(({ properties = {}, required = [], description }) => {
    const fields = unique([...required, ...Object.keys(properties)]).map((name) => {
      const [only, second] = choicesOf(properties[name] ?? {}) ?? [];
      const value = only === undefined || second !== undefined ? "" : `: ${stringify(only)}`;
      return `${name}${required.includes(name) ? "" : "?"}${value}`;
    });
    return `{${fields.join(", ")}}${description ? ` (${description})` : ""}`;
  });
  const merged = both({ type: "object", properties, ...(required.length && { required }) }, schema);
  note(merged, `One of these forms: ${forms.join(" or ")}.`);
  return merged;
}

/** Kimi takes no `type` beside a union. */
function mendUnion(schema: Schema, forResults: boolean): Schema {
  const { anyOf, oneOf, type, ...rest } = schema;
  const options: Schema[] | undefined = anyOf ?? oneOf;
  if (!options || (options.length && !type)) return schema;
  if (options.every((option) => "const" in option)) {
    const titled = options.filter((option) => option.title && option.title !== option.const);
    if (titled.length) note(rest, titled.map((option) => `${stringify(option.const)}: ${option.title}`).join("; "));
    return { type, enum: options.map((option) => option.const), ...rest };
  }
  if (rest.properties) return flattened(schema, forResults);
  return { ...rest, [anyOf ? "anyOf" : "oneOf"]: options.map((option) => mendUnion({ type, ...option }, forResults)) };
}

/** `source` is from `readSchema`. References are written out, since Copilot Studio drops a tool that has one. */
export function listed(source: Schema, forResults: boolean): Json {
  const open = new Set<Schema>();
  let inlined = 0;

  /** `depth` is how many more references may be followed. */
  const write = (node: Schema, depth: number, isInlined?: boolean): Schema => {
    if (typeof node === "boolean") return node ? {} : { not: {} };
    if (isInlined) inlined++;
    open.add(node);
    const { $ref, allOf = [], pattern, patternProperties, nullable, ...keywords } = node;
    const inner = (part: Schema) => write(part, depth, isInlined);
    let schema: Schema = {};
    for (const [key, value] of Object.entries<Schema>(keywords)) {
      if (forResults && NOT_FOR_RESULTS.test(key)) continue;
      if (HOLDS_ONE.test(key)) schema[key] = typeof value === "boolean" ? value : inner(value);
      else if (HOLDS_MAP.test(key)) schema[key] = mapValues(value, inner);
      else if (!HOLDS_LIST.test(key)) schema[key] = value;
      else if (value.length || key !== "prefixItems")
        schema[forResults && key === "oneOf" ? "anyOf" : key] = value.map(inner);
    }
    if (pattern && !forResults) {
      // Providers check a pattern's syntax with other engines, which have neither of these.
      if (pattern.flags || /\\[kpP]|\(\?<\w/.test(pattern.source)) note(schema, `Must match ${pattern.written}`);
      else schema.pattern = pattern.source;
    }
    if (patternProperties) {
      const rules = patternProperties.map(([key, rule]: Schema) => [key?.source, inner(rule)]);
      if (!forResults && patternProperties.every(([key]: Schema) => key?.flags === ""))
        schema.patternProperties = Object.fromEntries(rules);
      else delete schema.additionalProperties;
    }
    for (const part of allOf) schema = both(inner(part), schema);
    if ($ref !== undefined) {
      const ends = open.has($ref) || !depth || inlined > MAX_INLINED;
      const outline = { ...($ref.type && { type: $ref.type }), description: $ref.description };
      if (open.has($ref)) note(outline, "Has the same form as the value around it.");
      schema = both(ends ? outline : write($ref, depth - 1, true), schema);
    }
    open.delete(node);

    schema = mendChoices(mendUnion(schema, forResults), forResults);
    if (nullable) {
      if (schema.type) schema.type = unique([schema.type, "null"].flat());
      for (const [key, nothing] of Object.entries({ enum: null, anyOf: { type: "null" }, oneOf: { type: "null" } }))
        if (schema[key]) schema[key] = distinct([...schema[key], nothing]);
    }
    // OpenAI refuses an array without it.
    if (!forResults && [schema.type].flat().includes("array")) schema.items ??= {};
    return schema;
  };

  for (let depth = 32; ; depth >>= 1) {
    inlined = 0;
    const schema = write(source, depth);
    if (inlined <= MAX_INLINED || depth === 1) return schema;
  }
}
