/** JSON text, read and written without changing a number. */

import { MAX_RESULT } from "./limits.ts";

/** A number that a double would change, as it was written. */
export class LongNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Any other number survives a double: it has at most 15 digits, and an exponent of at most two. */
const SUSPECT = /-?\d[\d.]{15}[-+.\de]*|-?\d[\d.]{0,15}e[-+]?\d{3,}/gi;
const TOKENS = RegExp(`\\\\.|"|${SUSPECT.source}`, "gi");

const HALF_CHARACTERS = /\p{Cs}/gu;

/** The browser's own test need not read a text that it keeps in single bytes. */
export const isWellFormed = (text: string): boolean =>
  (text as { isWellFormed?(): boolean }).isWellFormed?.() ?? text.search(HALF_CHARACTERS) < 0;

/** A value's JSON would be longer than any result may be. */
export class TooLarge extends RangeError {}

/** The digits and the exponent of a number, in one spelling for each value. */
function spelling(text: string): string {
  const [, whole = "", fraction = "", exponent = 0] = /(\d+)\.?(\d*)e?(.*)/i.exec(text) ?? [];
  const digits = /[1-9](?:\d*[1-9])?/.exec(whole + fraction);
  return digits ? `${digits[0]}e${+exponent + whole.length - digits.index}` : "0";
}

/** Past 2^53 a whole number stands for its neighbours too, even if it is written back the same. */
function survives(text: string): boolean {
  if (!/[.e]/i.test(text)) return Number.isSafeInteger(+text);
  const back = `${+text}`;
  return back === text || spelling(back) === spelling(text);
}

/** As `JSON.parse`, but with a `LongNumber` for each number that it would change. */
export function parse(text: string): unknown {
  const value = JSON.parse(text);
  if (text.match(SUSPECT)?.every(survives) ?? true) return value;
  const mark = `${Math.random()}:`;
  let quoted = false;
  const marked = text.replace(TOKENS, (token) => {
    if (token === '"') quoted = !quoted;
    return quoted || token === '"' || survives(token) ? token : `"${mark}${token}"`;
  });
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, part) =>
    typeof part === "string" && part.startsWith(mark) ? new LongNumber(part.slice(mark.length)) : part,
  );
}

/** The built-in class of a value, such as "Map". Unlike `instanceof`, it holds for another frame's values. */
export const classOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** Past this depth a value may be circular, which only the careful writer can tell. */
const PLAIN_LEVELS = 32;

/**
 * What is left of `room` after the least that `value` takes as JSON. Negative if it does not fit, or if
 * `JSON.stringify` would not write all of it as it is.
 */
function roomAfter(value: unknown, room: number, levels: number): number {
  if (typeof value === "string") return isWellFormed(value) ? room - value.length : -1;
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0) ? room - 1 : -1;
  if (typeof value !== "object" || !value) return typeof value === "bigint" ? -1 : room - 1;
  if (!levels || "toJSON" in value) return -1;
  let left = room - 1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left - 1, levels - 1);
    return left;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return -1;
  for (const key of Object.keys(value)) {
    left = roomAfter((value as Record<string, unknown>)[key], roomAfter(key, left - 4, 0), levels - 1);
    if (left < 0) break;
  }
  return left;
}

/** What a class offers: the names of its getters, whether it has other members, and whether it has private fields. */
function membersOf(prototype: object) {
  const members = { getters: [] as string[], hasMethods: false, hides: false };
  for (let at = prototype; Object.getPrototypeOf(at); at = Object.getPrototypeOf(at)) {
    members.hides ||= `${at.constructor}`.includes("this.#");
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(at))) {
      if (get) members.getters.push(name);
      else members.hasMethods ||= name !== "constructor";
    }
  }
  return members;
}

const quote = (text: string) => JSON.stringify(text.replace(HALF_CHARACTERS, "\ufffd"));

/**
 * As `JSON.stringify`, but it keeps BigInts, long numbers, -0, collections and errors, and writes U+FFFD for half a
 * character, which the official Python client cannot read. With `strict`, it throws at what JSON cannot hold.
 * It always throws at a circular value, and throws `TooLarge` rather than build a text far over a result's limit.
 */
export function stringify(root: unknown, strict = false, maxDepth = 1000): string {
  // The browser's own is ten times as fast.
  const quick = roomAfter(root, MAX_RESULT, Math.min(maxDepth, PLAIN_LEVELS)) >= 0 && JSON.stringify(root);
  return quick || carefully(root, strict, maxDepth);
}

function carefully(root: unknown, strict: boolean, maxDepth: number): string {
  /** Null for an object that is being written. A long text is kept, so that shared parts are written only once. */
  const seen = new Map<object, [text: string, depth: number] | null>();
  const classes = new Map<object, ReturnType<typeof membersOf>>();
  const bounded = (text: string) => {
    if (text.length > MAX_RESULT) throw new TooLarge("it is too large");
    return text;
  };
  const write = (given: unknown, key: string, depth: number): string | undefined => {
    if (depth > maxDepth) throw TypeError("it is nested too deeply");
    if (typeof given !== "object" || !given) return writeNew(given, key, depth);
    const known = seen.get(given);
    if (known === null) throw TypeError(`${key || "it"} is circular`);
    if (known && depth <= known[1]) return known[0];
    seen.set(given, null);
    const text = writeNew(given, key, depth);
    if (text && text.length > 200) seen.set(given, [text, depth]);
    else seen.delete(given);
    return text;
  };
  // biome-ignore lint/suspicious/noExplicitAny: it may be anything that a tool returned
  const writeNew = (given: any, key: string, depth: number): string | undefined => {
    // Old libraries give arrays, strings and even all objects a `toJSON` that returns JSON text.
    const toJSON = typeof given === "object" && !Array.isArray(given) && given?.toJSON;
    const converts = typeof toJSON === "function" && toJSON !== ({} as typeof given).toJSON;
    const value = converts ? given.toJSON(key) : given;
    const type = typeof value;
    if (type === "string") return quote(value);
    if (type === "number" && !Number.isFinite(value)) {
      if (strict) throw TypeError(`${key || "it"} is ${value}`);
      return "null";
    }
    if (type === "number" || type === "bigint" || type === "boolean" || value === null)
      return Object.is(value, -0) ? "-0.0" : `${value}`;
    if (type !== "object") return;
    if (value instanceof LongNumber) return value.text;
    let text = "";
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length; at++)
        text = bounded(`${text}${at ? "," : ""}${write(value[at], key, depth + 1) ?? null}`);
      return `[${text}]`;
    }
    let keys = Object.keys(value);
    const prototype = Object.getPrototypeOf(value);
    if (prototype && prototype !== Object.prototype && Object.getPrototypeOf(prototype)) {
      const kind = classOf(value);
      const instead = (other: unknown) => write(other, key, depth + 1);
      if (/^(Number|String|Boolean|BigInt)$/.test(kind)) return instead(value.valueOf());
      if (/Error$|Exception$/.test(kind)) return instead({ ...value, name: value.name, message: value.message });
      if (value[Symbol.iterator] && (kind !== "Object" || !keys.length)) {
        const items = [...value];
        const named = kind === "Map" && items.every(([name]) => typeof name === "string");
        return instead(named ? Object.fromEntries(items) : items);
      }
      const members = classes.get(prototype) ?? membersOf(prototype);
      classes.set(prototype, members);
      if (!keys.length) {
        // A library's answer may hold its request or an element, which nobody misses. Data must not go missing.
        const isIncidental = /Element$|Document$|^(Text|XMLHttpRequest|AbortSignal)$/.test(kind);
        const isOpaque = isIncidental || /Blob|File|Buffer|View|Promise|Response|Stream/.test(kind);
        const shown = isOpaque || (members.getters.length && kind !== "RegExp") ? "[object " : `${value}`;
        if (!shown.startsWith("[object ")) return quote(shown);
        if (isOpaque || (!members.getters.length && (members.hasMethods || members.hides))) {
          if (strict && !(isIncidental && depth))
            throw TypeError(`${key || "it"} is an object of the class ${value.constructor?.name}`);
          return quote(`[object ${kind}]`);
        }
      }
      // Getters are the only way to private fields.
      if (!keys.length || members.hides) keys = [...new Set([...keys, ...members.getters])];
    } else if (!prototype && (JSON as { isRawJSON?(value: unknown): boolean }).isRawJSON?.(value)) return value.rawJSON;
    for (const name of keys) {
      const member = write(value[name], name, depth + 1);
      if (member) text = bounded(`${text}${text && ","}${quote(name)}:${member}`);
    }
    return `{${text}}`;
  };
  const text = write(root, "", 0);
  if (!text && strict) throw TypeError(`it is a ${typeof root}`);
  return text ?? "null";
}
