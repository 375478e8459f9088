/** Carries out a reading: finds a value in an answer, in the page, or in other values. */

import { invalid } from "../../forms/fill.ts";
import { stringify } from "../../wire/exact.ts";
import { baseOf, type Fetched, parsePage } from "../fetched.ts";
import { bestOf, Misfit, quoted } from "../values.ts";
import { formatDate, instantOf } from "./dates.ts";
import { CREDENTIALS, type Reading } from "./format.ts";
import { between, jsonIn, partOfAddress, select, valuesOf } from "./parts.ts";
import { credentialOf, nonceOf } from "./sources.ts";
import {
  fillData,
  fillPointer,
  fillSelector,
  fillText,
  isRecord,
  type Lookup,
  namesIn,
  own,
  scalarText,
} from "./templates.ts";

const RESULT_ROWS = 50;
const MAX_LISTED = 15;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

export type Source = Pick<Fetched, "url" | "text" | "page"> & Partial<Pick<Fetched, "status" | "headers">>;

/** Where a reading stands: at an element, at a value, or else at the whole of its source. */
export interface Cursor {
  source: Source;
  node?: ParentNode;
  value?: unknown;
  /** The value is not text to be parsed. So an argument can never bring structure of its own. */
  isData?: boolean;
}

export interface Context {
  lookup: Lookup;
  /** A named step's answer. Undefined if that step was left out. */
  answerOf(step: string): Source | undefined;
  latestPage(): ParentNode | undefined;
  /** Hides credentials in a text that is about to be shortened. */
  masker(): (text: string) => string;
}

const parsedAnswers = new WeakMap<Source, unknown>();

function dataAt({ source, node, value, isData }: Cursor): unknown {
  if (node) return jsonIn(node.textContent ?? "");
  if (value !== undefined) return isData || typeof value !== "string" ? value : jsonIn(value);
  if (!parsedAnswers.has(source)) parsedAnswers.set(source, jsonIn(source.text));
  return parsedAnswers.get(source);
}

/** JSON often carries a piece of a page. */
const nodeAt = ({ source, node, value }: Cursor) =>
  node ?? (value === undefined ? source.page : typeof value === "string" ? parsePage(value) : undefined);

const comparable = (value: unknown) => (scalarText(value) ?? stringify(value)).replace(/\s+/g, " ").trim();

/** One value if all are the same. */
const unlessSame = (values: unknown[]) => (distinct(values).length > 1 ? values : values.slice(0, 1));

const distinct = (values: unknown[]) =>
  values.length > 1 ? [...new Map(values.map((value) => [stringify(value), value])).values()] : values;

/** What a reading looks for, for an error. */
export function described({ optional, secret, fields, map, date, utc, as, join, limit, ...rest }: Reading): string {
  return stringify(rest).slice(0, 300);
}

export class Reader {
  readonly #context: Context;
  readonly #isResult: boolean;

  /** In a result, several values make a list, and long lists are cut. */
  constructor(context: Context, isResult = false) {
    this.#context = context;
    this.#isResult = isResult;
  }

  /** Undefined if the value is absent. Throws a `Misfit` if one that is needed is not found. */
  read(reading: Reading, at: Cursor): unknown {
    const found = this.#find(reading, at);
    if (found && found.length > 1 && !this.#isResult)
      throw new Misfit(`Several values fit ${described(reading)}: ${this.#listed(found)}.`);
    if (found?.length) return found.length > 1 ? found : found[0];
    if ("default" in reading) return fillData(reading.default, this.#context.lookup);
    if (!found || reading.optional || this.#isResult) return;
    throw new Misfit(this.missing(reading, at));
  }

  /** Says that a reading finds nothing, and what the JSON has where its pointer goes astray. */
  missing(reading: Reading, given: Cursor): string {
    const { rows, select, after, before, json, items = rows || select || after || before ? undefined : json } = reading;
    const sentence = `Nothing fits ${described(reading)}.`;
    const [keys, at] = [
      items === undefined ? items : fillPointer(items, this.#context.lookup),
      this.#start(reading, given),
    ];
    if (!keys || !at) return sentence;
    let data = dataAt(at);
    if (data === undefined) return `${sentence} It is not JSON.`;
    for (const key of keys) {
      if (own(data, key) === undefined && isRecord(data))
        return `${sentence} In place of ${this.#listed([key])} it has ${this.#listed(Object.keys(data)) || "nothing"}.`;
      data = own(data, key);
    }
    return sentence;
  }

  /** What a condition finds that fits it. Undefined if it uses an absent value. */
  matches(condition: Reading, at: Cursor): unknown[] | undefined {
    const { lookup } = this.#context;
    const found = this.#find({ ...condition, optional: true }, at)?.flat();
    if (!found) return;
    const wanted = "equals" in condition && [fillData(condition.equals, lookup)].flat().map(comparable);
    const part = condition.contains && comparable(fillText(condition.contains, lookup));
    const fitting = found.filter((value) => {
      if (!wanted && part === undefined) return value !== null;
      const text = comparable(value);
      return (!wanted || wanted.includes(text)) && text.includes(part ?? "");
    });
    return condition.absent ? (fitting.length ? [] : [true]) : fitting;
  }

  #listed(values: unknown[]): string {
    const mask = this.#context.masker();
    const all = distinct(values);
    const shown = all.slice(0, MAX_LISTED).map((value) => quoted(mask(comparable(value))));
    return shown.join(", ") + (all.length > MAX_LISTED ? ` and ${all.length - MAX_LISTED} more` : "");
  }

  #start(reading: Reading, given: Cursor): Cursor | undefined {
    const source = reading.from ? this.#context.answerOf(reading.from) : given.source;
    if (!source) return;
    const at = (value: unknown, isData = false) => ({ source, value: value ?? null, isData });
    if (reading.value !== undefined) return at(fillData(reading.value, this.#context.lookup), true);
    if (reading.address) return at(source.url);
    if (reading.status) return at(source.status);
    if (reading.header) return at(source.headers?.get(reading.header));
    if (reading.now) return at(new Date().toISOString());
    if (reading.nonce) return at(nonceOf(reading));
    if (CREDENTIALS.some((kind) => kind in reading)) return at(credentialOf(reading, this.#context.latestPage()));
    return reading.from ? { source } : given;
  }

  /** Each different value that the reading finds. Undefined if it uses an absent value. */
  #find(reading: Reading, given: Cursor): unknown[] | undefined {
    const { fields, where, default: _, map, date, after, before, join, ...own } = reading;
    const filters = reading.all ? [] : where;
    if (namesIn([own, filters]).some((name) => this.#context.lookup(name) === undefined)) return;
    const at = this.#start(reading, given);
    if (!at) return;
    if (at.value === null && !at.isData) return [];
    const isList = reading.rows !== undefined || reading.items !== undefined;
    const found = isList ? this.#fromRows(reading, at) : this.#values(reading, at);
    if (join !== undefined && found.length) return [this.#joined(found.flat(), join, reading)];
    return this.#isResult ? unlessSame(found) : distinct(found);
  }

  #joined(items: unknown[], join: string, { value }: Reading): string {
    const texts = items.map((item) => scalarText(item) ?? (item === null ? "" : stringify(item)));
    const split = join && value && !this.#isResult && items.length && texts.find((text) => text.includes(join));
    if (split) throw invalid(`${this.#listed([split])} holds ${quoted(join)}, which parts the items.`);
    return texts.join(join);
  }

  #rows({ rows, items }: Reading, at: Cursor): Cursor[] | undefined {
    const { lookup } = this.#context;
    const { source } = at;
    if (rows) {
      const root = nodeAt(at);
      return root && select(root, fillSelector(rows, lookup) as string).map((node) => ({ source, node }));
    }
    const list = (fillPointer(items as string, lookup) as string[]).reduce(own, dataAt(at));
    if (list === null || isRecord(list) || Array.isArray(list))
      return Object.entries(list ?? []).map(([key, value]) => {
        const isKeyed = isRecord(list) && !isRecord(value) && !Array.isArray(value);
        return { source, value: isKeyed ? { key, value } : value, isData: true };
      });
  }

  #fromRows(reading: Reading, at: Cursor): unknown[] {
    const { where = [], all, limit = this.#isResult ? RESULT_ROWS : Infinity } = reading;
    const rows = this.#rows(reading, at);
    if (!rows) return [];
    if (where.length && !all) return this.#picked(reading, rows);
    const kept = rows.filter((row) => where.every((test) => this.matches(test, row)?.length !== 0));
    const values = kept.slice(0, limit).flatMap((row) => {
      const found = unlessSame(this.#values(reading, row));
      return found.length > 1 ? [found] : found;
    });
    const more = kept.length - limit;
    return [more > 0 && this.#isResult ? [...values, `[${more} more are left out.]`] : values];
  }

  /** The value of the one row that meets the conditions; or a list, if a condition is given one. */
  #picked(reading: Reading, rows: Cursor[]): unknown[] {
    const { lookup } = this.#context;
    const where = reading.where as Reading[];
    const wanting = where.filter(({ absent }) => !absent);
    const asked = wanting.find(({ equals, contains }) => namesIn([equals, contains]).length) ?? wanting[0] ?? {};
    const { equals, contains, ...key } = asked;
    const wanted = fillData(equals === undefined ? contains : equals, lookup);
    const others = rows.filter((row) => where.every((test) => test === asked || this.matches(test, row)?.length !== 0));
    const keys = others.map((row) => this.matches(equals === undefined ? asked : key, row)?.map(comparable) ?? []);
    const pick = (one: unknown): unknown[] => {
      const text = comparable(one);
      const fitting = others.filter((_, at) => (equals === undefined ? keys[at]?.length : keys[at]?.includes(text)));
      const found = distinct(fitting.flatMap((row) => this.#values(reading, row)));
      const name = one === undefined ? described(wanting.length ? asked : { where }) : this.#listed([one]);
      if (found.length > 1) {
        const candidates = fitting
          .slice(0, 100)
          .map(({ node, value }) => (node ? valuesOf(node, {}, "", "")[0] : value));
        throw invalid(
          `${fitting.length} entries fit ${name}, so none was chosen.`,
          `They are ${this.#listed(candidates)}.`,
        );
      }
      if (fitting.length || (!Array.isArray(wanted) && (reading.optional || "default" in reading))) return found;
      const all = others.flatMap((row) => this.matches(key, row) ?? []);
      const near = bestOf(
        all,
        (value) => comparable(value).toLowerCase().includes(text.toLowerCase()),
        () => true,
      );
      throw invalid(`No entry fits ${name}.`, near.length ? `The nearest are ${this.#listed(near)}.` : undefined);
    };
    if (equals === undefined || !Array.isArray(wanted)) return pick(wanted);
    const once = new Map([...new Set(wanted)].map((one) => [one, pick(one)]));
    const picked = wanted.map((one) => once.get(one) as unknown[]);
    return picked.every((found) => found.length) ? [picked.map(([value]) => value)] : [];
  }

  #values(reading: Reading, at: Cursor): unknown[] {
    const { source } = at;
    const root = reading.select ? nodeAt(at) : undefined;
    const selected = (selector: string) =>
      root ? select(root, fillSelector(selector, this.#context.lookup) as string) : [];
    const places = reading.select ? selected(reading.select).map((node) => ({ source, node })) : [at];
    return places
      .flatMap((place) => this.#narrowed(reading, place))
      .map((place) => this.#converted(reading, reading.fields ? this.#record(reading, place) : place.value));
  }

  /** Unless the reading has `fields`, each cursor is at a value. */
  #narrowed(reading: Reading, at: Cursor): Cursor[] {
    const { lookup } = this.#context;
    const { source } = at;
    const { after, before, json, segment, parameter, fields } = reading;
    const field = reading.field && fillText(reading.field, lookup);
    const cuts = !!(after || before);
    let places = [at];
    const change = (next: (place: Cursor) => unknown, isData?: boolean) => {
      places = places.flatMap((place) => {
        const value = next(place);
        return value === undefined ? [] : { source, value, isData: isData ?? place.isData };
      });
    };
    if (reading.attribute || field || reading.text || (at.node && (cuts || (json === undefined && !fields)))) {
      const node = nodeAt(at);
      places = node ? valuesOf(node, reading, field, source.url).map((value) => ({ source, value })) : [];
    }
    const textAt = ({ value }: Cursor) => (value === undefined ? source.text : (scalarText(value) ?? ""));
    if (cuts) change((place) => between(textAt(place), after, before));
    if (json !== undefined) change((place) => (fillPointer(json, lookup) as string[]).reduce(own, dataAt(place)), true);
    if (segment !== undefined || parameter) {
      const base = source.page ? baseOf(source.page, source.url) : source.url;
      change((place) => partOfAddress(textAt(place), base, reading));
    }
    if (!fields) change(({ value }) => (value === undefined ? source.text : value));
    return places;
  }

  #record({ fields = {} }: Reading, at: Cursor): unknown {
    const members = Object.entries(fields).map(([name, reading]) => [name, this.read(reading, at)]);
    return Object.fromEntries(members.filter(([, value]) => value !== undefined));
  }

  #converted(reading: Reading, given: unknown): unknown {
    const { map, date, utc, as } = reading;
    if (!map && !date && !as) return given;
    if (Array.isArray(given)) return given.map((item) => this.#converted(reading, item));
    let value = given;
    const refuse = (problem: string, advice?: string) => {
      // A result follows the app's work, and is better shown as it is than not at all.
      if (this.#isResult) return value;
      throw invalid(`${this.#listed([value])} ${problem}.`, advice);
    };
    if (map) {
      const swapped = own(map, scalarText(value) ?? "null");
      value =
        swapped === undefined ? refuse("is not a choice", `Give one of ${this.#listed(Object.keys(map))}.`) : swapped;
    }
    if (value === null) return value;
    if (date) {
      const instant = instantOf(scalarText(value) ?? "");
      const advice = "Give one such as 2030-01-31 or 2030-01-31T09:00.";
      value = instant === undefined ? refuse("is not a date", advice) : formatDate(instant, date, utc);
    }
    const text = scalarText(value) ?? stringify(value);
    if (as === "number") return NUMBER.test(text) ? jsonIn(text) : refuse("is not a number");
    return as ? text : value;
  }
}
