/** Keeps cookies, tokens and passwords out of every result and error. */

import type { EngineTool } from "../engine.ts";
import { attribute, type Control } from "../forms/controls.ts";
import { allStored, attempt } from "../storage.ts";
import { Failure, reasonOf } from "../wire/failures.ts";
import { isObject } from "../wire/jsonrpc.ts";

export const MASK = "[hidden]";

/** The name of a field, a parameter or a key whose value is a credential. */
export const SECRET_NAME =
  /(?<!(page|next|continuation)[-_]?)token(?!s|iz)|[cx]srf|nonce|secret(?!ar)|sectok|passw|pwd|jwt|bearer|credential|viewstate|sess(ion)?[-_]?(id|key)?$|(api|access|private|auth)[-_]?key|(^|[-_.])(sid|auth|authorization|sig|signature|cookie)$/i;
/** A credential that is known by its shape, or by the name that stands before it, as on a debugging page. */
const SHAPED =
  /\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]*|(?<=(?:(?<!(?:page|next|continuation)[-_]?)token|[cx]srf|secret|sess(?:ion)?_?(?:id|key)?|api_?key)\\?["']? ?[=:] ?\\?["']?|Bearer )(?=[\w.%+/-]{0,40}\d)[\w.%+/-]{16,}=*/gi;
/** The part of a path that lets anyone in who knows it. Words that make a title have no capital after a small letter. */
const IN_PATH =
  /(?<=\/(?:invit(?:e|ation)|join|feed|ical|reset|token|webhook)s?\/)(?=[\w.-]{0,60}?(?:[a-z][A-Z]|[\da-f]{20}))[\w.-]{20,}/g;
/** The word at which a text was cut short. Half of a credential would not be recognised as one. */
const CUT_WORD = /(?<![\w.%+/=|~-])[\w.%+/=|~-]+(?=\n\[\d+ more characters are left out)/g;
/** The end of the words that stand before a credential that a page prints. */
const CAPTION = /\b((api|access|secret|private) key|token|secret)( is)?[\s:]{0,50}$/i;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A shorter value would be found in ordinary text. */
const MIN_LENGTH = 8;
const MAX_PRINTED = 300;
const MAX_KEPT = 500;
/** Web storage also holds whole caches, which are not searched. */
const MAX_STORED = 100_000;

const looksRandom = (value: string) => /^[\w.%+/=:|-]{16,}$/.test(value) && /\d[a-z]+\d|[a-z]\d+[a-z]/i.test(value);

/** The words just before an element, in its own block or the one before. */
function captionOf(element: Element): string {
  let node: Node | null = element;
  for (let steps = 0; node && steps < 8; steps++) {
    const before: Node | null = node.previousSibling;
    const text = before?.textContent?.trim();
    if (text) return text.slice(-100);
    node = before ?? node.parentNode;
  }
  return "";
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The cookies that scripts may read. */
export function cookies(): Map<string, string> {
  const pairs = (attempt(() => document.cookie) ?? "").split("; ").map((pair) => pair.split(/=(.*)/s));
  return new Map(pairs.map(([name = "", value = ""]) => [name, decoded(value)]));
}

export class Secrets {
  /** The latest come last. */
  readonly #values = new Set<string>();

  add(value: string): void {
    if (value.length < MIN_LENGTH) return;
    this.#values.delete(value);
    this.#values.add(value);
    if (this.#values.size > MAX_KEPT) this.#values.delete(this.#values.values().next().value as string);
  }

  /** Notes the tokens and passwords of a page. Its other hidden values are never read, and may be ordinary words. */
  learn(page: ParentNode): void {
    for (const input of page.querySelectorAll<Control>("input[type=hidden],input[type=password]"))
      if (input.type === "password" || SECRET_NAME.test(input.name)) this.add(input.value);
    for (const printed of page.querySelectorAll("pre,code,samp,input[readonly]")) {
      const text = (attribute(printed, "value") ?? printed.textContent).trim();
      if (text.length < MAX_PRINTED && looksRandom(text) && CAPTION.test(captionOf(printed))) this.add(text);
    }
    for (const meta of page.querySelectorAll("meta[name][content]")) {
      const name = attribute(meta, "name") as string;
      if (SECRET_NAME.test(name) && !/param|header/i.test(name)) this.add(attribute(meta, "content") as string);
    }
  }

  #learnStored(key: string, text: string): void {
    const note = (name: string, value: unknown) => {
      if (typeof value === "string" && SECRET_NAME.test(name)) this.add(value);
      return value;
    };
    try {
      note(key, JSON.parse(text, note));
    } catch {
      if (looksRandom(text) && !UUID.test(text)) this.add(text);
      note(key, text);
    }
  }

  #learnFromBrowser(): void {
    this.learn(document);
    for (const [name, value] of cookies()) if (SECRET_NAME.test(name) || looksRandom(value)) this.add(value);
    for (const [key, text] of allStored()) if (text.length < MAX_STORED) this.#learnStored(key, text);
  }

  /** A function that masks what is known now, also where it is escaped for an address or for JSON. */
  masker(): (text: string) => string {
    this.#learnFromBrowser();
    const spellings = [...this.#values].flatMap((value) => [
      value,
      `${new URLSearchParams({ "": value })}`.slice(1),
      JSON.stringify(value).slice(1, -1),
      value.replaceAll("/", "\\/"),
    ]);
    const longestFirst = [...new Set(spellings)].sort((one, other) => other.length - one.length);
    return (text) =>
      longestFirst
        .reduce((rest, value) => rest.replaceAll(value, MASK), text)
        .replace(SHAPED, MASK)
        .replace(IN_PATH, MASK)
        .replace(CUT_WORD, "");
  }

  /** A copy of a result with its secrets masked. */
  clean<Value>(result: Value): Value {
    const mask = this.masker();
    const visit = (value: unknown): unknown => {
      if (typeof value === "string") return mask(value);
      if (Array.isArray(value)) return value.map(visit);
      if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
      const isBytes = (key: string) => "mimeType" in value && (key === "data" || key === "blob");
      return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, isBytes(key) ? part : visit(part)]));
    };
    return visit(result) as Value;
  }

  #cleanError(thrown: unknown): Error {
    const mask = this.masker();
    if (!(thrown instanceof Failure)) return Error(mask(reasonOf(thrown)));
    return new Failure(thrown.code, mask(thrown.reason), { ...thrown, advice: thrown.advice && mask(thrown.advice) });
  }

  /** The tool, with its results and errors cleaned. A preview is for the user alone, but its errors are not. */
  guard(tool: EngineTool): EngineTool {
    const { execute, preview } = tool;
    const rethrow = (thrown: unknown): never => {
      throw this.#cleanError(thrown);
    };
    return {
      ...tool,
      execute: (input, call) => (async () => this.clean(await execute(input, call)))().catch(rethrow),
      preview: preview && ((input, signal) => preview(input, signal).catch(rethrow)),
    };
  }
}
