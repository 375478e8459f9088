/** Checks a value against a schema by walking it, since compiling one needs `eval`. */

import { LongNumber, stringify } from "../wire/exact.ts";
import { isObject } from "../wire/jsonrpc.ts";
import { type Budget, type Pattern, spend } from "./patterns.ts";
import { type Schema, unique } from "./reading.ts";

/** About a second's work, and enough for the largest request. */
const MAX_STEPS = 12_000_000;
const MAX_PROBLEM = 2000;

const FORMATS = new Map([
  ["date", /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/],
  ["date-time", /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/i],
  ["email", /^[^@]+@[^@]+$/],
]);

/** The narrowest of JSON Schema's types that a value has. */
export function typeOf(value: unknown): string {
  if (value instanceof LongNumber) return /[.e]/i.test(value.text) ? "number" : "integer";
  return value === null ? "null" : Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

export const choicesOf = (schema: Schema): unknown[] | undefined => ("const" in schema ? [schema.const] : schema.enum);

/** One check of a value against a schema from `readSchema`. It throws if it would take too long. */
export class Validation implements Budget {
  steps = MAX_STEPS;
  /** Whether a pattern failed on a text over which the browser's own matcher would take long. */
  wouldHang = false;
  readonly #watchesTime: boolean;
  readonly #name: string;
  #choices?: Map<Schema, Set<string>>;
  #referred?: Map<Schema, Map<unknown, string | undefined>>;

  /** `name` is what the whole value is called. `wouldHang` is set only if the check `watchesTime`. */
  constructor(name: string, watchesTime = false) {
    this.#watchesTime = watchesTime;
    this.#name = name;
  }

  /** Text that is equal for equal values. */
  readonly #canonical = (value: Schema): string => {
    spend(this, 1);
    if (Array.isArray(value)) return `[${value.map(this.#canonical)}]`;
    if (typeOf(value) !== "object") return stringify(value === 0 ? 0 : value);
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => `${stringify(key)}:${this.#canonical(value[key])}`)}}`;
  };

  /** Each form of a recursive union leads to the same parts, so each part meets a reference's target only once. */
  #problemOnce(target: Schema, value: unknown, path: string): string | undefined {
    if (typeof value !== "object" || !value) return this.problem(target, value, path);
    this.#referred ??= new Map();
    const known = this.#referred.get(target) ?? new Map();
    this.#referred.set(target, known);
    if (!known.has(value)) known.set(value, this.problem(target, value, path));
    return known.get(value);
  }

  /** The first thing wrong with `value`, as a sentence that names the field. Undefined if nothing is. */
  problem(schema: Schema, value: unknown, path = ""): string | undefined {
    const field = path || this.#name;
    if (schema === false) return `${field} is not allowed`;
    if (!isObject(schema as unknown) || (value === null && schema.nullable)) return;
    spend(this, 5);

    let found: string | undefined;
    // A server's own check goes on past the first fault, to a text that would hang it.
    const goesOn = () => !found || (this.#watchesTime && !this.wouldHang);
    const against = (other: Schema, part = value, at = path) =>
      other && other === schema.$ref ? this.#problemOnce(other, part, at) : this.problem(other, part, at);
    const also = (other: Schema, part?: unknown, at?: string) => {
      const problem = goesOn() && against(other, part, at);
      if (problem) found = this.wouldHang ? problem : (found ?? problem);
    };
    const must = (rule: string, at = field) => {
      found ||= `${at} must ${rule}`.slice(0, MAX_PROBLEM);
    };
    const count = (size: number, keyword: string, unit: string) => {
      const [least, most] = [schema[`min${keyword}`], schema[`max${keyword}`]];
      if (size < least) must(`have at least ${least} ${unit}`);
      if (size > most) must(`have at most ${most} ${unit}`);
    };

    const type = typeOf(value);
    const kind = type === "integer" ? "number" : type;
    const types = Array.isArray(schema.type) ? schema.type : [schema.type ?? type];
    if (!types.includes(type) && !types.includes(kind)) must(`be of type ${types.join(" or ")}, not ${kind}`);
    const choices = choicesOf(schema);
    if (choices) {
      this.#choices ??= new Map();
      const allowed = this.#choices.get(schema) ?? new Set(choices.map(this.#canonical));
      this.#choices.set(schema, allowed);
      if (!allowed.has(this.#canonical(value))) {
        spend(this, choices.length);
        must(`be one of ${stringify(choices)}`);
      }
    }

    if (typeof value === "string") {
      const pattern: Pattern | undefined = schema.pattern;
      if (schema.minLength || schema.maxLength >= 0) count([...value].length, "Length", "characters");
      if (pattern && !pattern.test(value, this)) {
        this.wouldHang ||= this.#watchesTime && pattern.isSlowOn(value, this);
        must(`match ${pattern.written}`);
      }
      if (FORMATS.get(schema.format)?.test(value) === false) must(`have the format ${schema.format}`);
    } else if (kind === "number") {
      const number = value instanceof LongNumber ? +value.text : (value as number);
      const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
      if (number < minimum) must(`be at least ${minimum}`);
      if (number > maximum) must(`be at most ${maximum}`);
      if (number <= exclusiveMinimum) must(`be more than ${exclusiveMinimum}`);
      if (number >= exclusiveMaximum) must(`be less than ${exclusiveMaximum}`);
      // Rounding forgives binary fractions: 19.99 is a multiple of 0.01.
      if (multipleOf && +(number / multipleOf).toPrecision(15) % 1) must(`be a multiple of ${multipleOf}`);
    } else if (Array.isArray(value)) {
      count(value.length, "Items", "items");
      if (schema.uniqueItems && unique(value.map(this.#canonical)).length < value.length) must("not repeat an item");
      if (schema.contains && value.every((item, at) => against(schema.contains, item, `${path}[${at}]`)))
        must("contain a matching item");
      for (let at = 0; at < value.length && goesOn(); at++)
        also(schema.prefixItems?.[at] ?? schema.items, value[at], `${path}[${at}]`);
    } else if (isObject(value)) {
      const keys = Object.keys(value);
      const at = (key: string) => (path ? `${path}.${key}` : key);
      const own = (map: Schema, key: string) => (map && Object.hasOwn(map, key) ? map[key] : undefined);
      const need = (names: string[] = []) => {
        for (const name of names) if (!Object.hasOwn(value, name)) must("be given", at(name));
      };
      spend(this, keys.length);
      count(keys.length, "Properties", "fields");
      need(schema.required);
      for (const key of keys) {
        if (!goesOn()) break;
        const rules = [own(schema.properties, key)].filter((rule) => rule !== undefined);
        // A name may be one that an unreadable pattern allows.
        for (const [pattern, rule] of schema.patternProperties ?? [])
          if (!pattern || pattern.test(key, this)) rules.push(pattern ? rule : true);
        for (const rule of rules.length ? rules : [schema.additionalProperties]) also(rule, value[key], at(key));
        also(schema.propertyNames, key, at(key));
        need(own(schema.dependentRequired, key));
        also(own(schema.dependentSchemas, key));
      }
    }

    also(schema.$ref);
    for (const part of schema.allOf ?? []) also(part);
    for (const options of [schema.anyOf, schema.oneOf]) {
      if (!options || !goesOn()) continue;
      const problems: string[] = [];
      let fits = 0;
      for (const option of options) {
        const problem = against(option);
        if (problem) problems.push(problem);
        else if (++fits && options === schema.anyOf) break;
      }
      if (!fits) found = unique(problems).join(", or ").slice(0, MAX_PROBLEM) || `${field} is not allowed`;
      if (fits > 1) must("fit only one of its forms");
    }
    if (schema.not && !found && !against(schema.not)) must('not fit the schema under "not"');
    if (schema.if !== undefined) also(against(schema.if) ? schema.else : schema.then);
    return found;
  }
}
