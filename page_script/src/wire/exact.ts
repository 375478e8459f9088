/** JSON text, read and written without changing a number. */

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

export const HALF_CHARACTERS = /\p{Cs}/gu;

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

/** Whether `JSON.stringify` writes all of `value` as it is, halves of characters aside. */
function isPlain(value: unknown, levels: number): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== "object" || !value) return typeof value !== "bigint";
  const isList = Array.isArray(value);
  if (!levels || "toJSON" in value || !(isList || Object.getPrototypeOf(value) === Object.prototype)) return false;
  for (const member of isList ? value : Object.values(value)) if (!isPlain(member, levels - 1)) return false;
  return true;
}

const quote = (text: string) => JSON.stringify(text.replace(HALF_CHARACTERS, "\ufffd"));

/**
 * As `JSON.stringify`, but it keeps BigInts, long numbers, -0, collections and errors, and writes U+FFFD for half a
 * character, which the official Python client cannot read. With `strict`, it throws at what JSON cannot hold.
 */
export function stringify(root: unknown, strict = false, maxDepth = 1000): string {
  // The browser's own is ten times as fast.
  const quick = isPlain(root, maxDepth) && JSON.stringify(root);
  if (quick && !quick.includes("\\ud")) return quick;
  // biome-ignore lint/suspicious/noExplicitAny: it may be anything that a tool returned
  const write = (given: any, key: string, depth: number): string | undefined => {
    if (depth > maxDepth) throw TypeError("it is circular, or nested too deeply");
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
      for (let at = 0; at < value.length; at++) text += `${at ? "," : ""}${write(value[at], key, depth + 1) ?? null}`;
      return `[${text}]`;
    }
    const keys = Object.keys(value);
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
      if (!keys.length) {
        // A library's answer may hold its request or an element, which nobody misses. Data must not go missing.
        if (strict && (!depth || /Blob|File|Buffer|View|Promise|Response|Stream/.test(kind)))
          throw TypeError(`${key || "it"} is an object of the class ${value.constructor?.name}`);
        return quote(`[object ${kind}]`);
      }
    } else if (!prototype && (JSON as { isRawJSON?(value: unknown): boolean }).isRawJSON?.(value)) return value.rawJSON;
    for (const name of keys) {
      const member = write(value[name], name, depth + 1);
      if (member) text += `${text && ","}${quote(name)}:${member}`;
    }
    return `{${text}}`;
  };
  const text = write(root, "", 0);
  if (!text && strict) throw TypeError(`it is a ${typeof root}`);
  return text ?? "null";
}
