/** The rules that a JSON Schema cannot state. `adapters/names.py` has the same, and one table of cases tests both. */

import { type Adapter, type Reading, type Readings, type Step, stepWrites } from "./format.ts";
import { select } from "./parts.ts";
import { fillSelector, isRecord, namesIn, own } from "./templates.ts";

const STEP_TEMPLATES = "get submit path query headers fields extra button form multipart json file".split(" ");
const READING_TEMPLATES = "value rows items select field json equals contains default".split(" ");

function fail(place: string, problem: string): never {
  throw Error(`${place} ${problem}`);
}

/** Each member of a list or a record, with its place. */
const membersOf = <Member>(holder: Member[] | Record<string, Member> | undefined, place: string) =>
  Object.entries(holder ?? {}).map(([key, member]) => {
    return [Array.isArray(holder) ? `${place}[${key}]` : `${place}.${key}`, member, key] as const;
  });

function checkSelector(selector: unknown, place: string): void {
  try {
    if (typeof selector === "string") select(new DocumentFragment(), fillSelector(selector, () => "x") as string);
  } catch {
    fail(place, "is not a CSS selector that this browser knows");
  }
}

function add(known: Set<string>, name: string, place: string): void {
  if (known.has(name)) fail(place, "is a name that is already in use");
  known.add(name);
}

/** The names that are known so far. */
class Names {
  readonly values: Set<string>;
  readonly #steps = new Set<string>();

  constructor(values?: Set<string>) {
    this.values = new Set(values);
  }

  define(readings: Readings | undefined, place: string): void {
    for (const [at, reading, name] of membersOf(readings, place)) {
      this.reading(reading, at);
      add(this.values, name, at);
    }
  }

  template(value: unknown, place: string): void {
    if (isRecord(value) || Array.isArray(value)) {
      for (const [at, member] of membersOf(value, place)) this.template(member, at);
      return;
    }
    for (const name of namesIn(value))
      if (!this.values.has(name)) fail(place, `uses "${name}", which is no argument or earlier value`);
  }

  #uses(part: Step | Reading, place: string, keys: string[]): void {
    if (part.from && !this.#steps.has(part.from)) fail(`${place}.from`, "names no earlier step");
    for (const key of keys) this.template(own(part, key), `${place}.${key}`);
    for (const key of ["submit", "rows", "select"]) checkSelector(own(part, key), `${place}.${key}`);
  }

  readings(readings: Readings | (Reading | string)[] | undefined, place: string): void {
    for (const [at, reading] of membersOf(readings, place)) if (typeof reading !== "string") this.reading(reading, at);
  }

  reading(reading: Reading, place: string): void {
    this.#uses(reading, place, READING_TEMPLATES);
    this.readings(reading.where, `${place}.where`);
    this.readings(reading.fields, `${place}.fields`);
  }

  step(step: Step, place: string, isFirst: boolean): void {
    if (isFirst && (step.submit || step.follow)) fail(place, "needs an earlier step that gets its page");
    if (step.when) this.template(`{${step.when}}`, `${place}.when`);
    this.#uses(step, place, STEP_TEMPLATES);
    if (step.follow) this.reading(step.follow, `${place}.follow`);
    // An argument would choose the whole address.
    for (const key of ["value", "default"])
      if (own(step.follow, key) !== undefined) fail(`${place}.follow.${key}`, "is not allowed here");
    if (step.name) add(this.#steps, step.name, `${place}.name`);
    this.readings(step.expect, `${place}.expect`);
    this.readings(step.errors, `${place}.errors`);
    this.define(step.take, `${place}.take`);
  }
}

/** Throws at the first mistake of an adapter that fits the schema. */
export function checkNames(adapter: Adapter): void {
  const shared = new Names();
  shared.readings(adapter.base, "base");
  shared.define(adapter.values, "values");
  shared.template(adapter.headers, "headers");
  shared.readings(adapter.signedOut, "signedOut");
  shared.readings(adapter.errors, "errors");
  if (adapter.user) {
    const [names, { step, read }] = [new Names(shared.values), adapter.user];
    if (step) names.step(step, "user.step", true);
    if (step && stepWrites(step)) fail("user.step", "must only read");
    names.reading(read, "user.read");
  }
  for (const [place, tool] of membersOf(adapter.tools, "tools")) {
    const names = new Names(shared.values);
    for (const [at, , name] of membersOf(tool.arguments, `${place}.arguments`)) add(names.values, name, at);
    names.define(tool.values, `${place}.values`);
    for (const [at, step, index] of membersOf(tool.steps, `${place}.steps`)) names.step(step, at, index === "0");
    if (tool.result) names.reading(tool.result, `${place}.result`);
  }
}
