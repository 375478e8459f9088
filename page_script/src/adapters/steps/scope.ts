/** What one call knows: its arguments, the adapter's named values, and the answers so far. */

import type { Json } from "../../wire/jsonrpc.ts";
import { baseOf, urlOf } from "../fetched.ts";
import { MASK, SECRET_NAME } from "../secrets.ts";
import type { Site } from "../site.ts";
import { Misfit } from "../values.ts";
import { type Adapter, CREDENTIALS, type Reading, type Readings } from "./format.ts";
import { type Context, Reader, type Source } from "./reader.ts";
import { isRecord, namesIn, scalarText } from "./templates.ts";

/** The page as it is on screen. Readings only look at it. */
export const screen = (): Source => ({ url: location.href, text: "", page: document });

export class Scope implements Context {
  readonly site: Site;
  readonly adapter: Adapter;
  readonly reader = new Reader(this);
  /** The answer of the last step that ran. */
  last?: Source;
  /** The call's arguments. */
  readonly input: Json;
  readonly #home: string;
  readonly #readings: Map<string, Reading>;
  readonly #values: Map<string, unknown>;
  /** Values that are read again for each step, since an answer may renew a token. */
  readonly #current = new Map<string, unknown>();
  readonly #secret = new Set<string>();
  readonly #answers = new Map<string, Source>();
  #page?: ParentNode;
  #base?: string;

  constructor(site: Site, adapter: Adapter, home?: string, values: Readings = {}, input: Json = {}) {
    this.site = site;
    this.adapter = adapter;
    this.input = input;
    this.#home = home ?? location.href;
    this.#readings = new Map(Object.entries({ ...adapter.values, ...values }));
    this.#values = new Map(Object.entries(input));
  }

  readonly lookup = (name: string): unknown => {
    const reading = this.#readings.get(name);
    if (!reading) return this.#values.get(name);
    const known = reading.now || reading.nonce ? this.#values : this.#current;
    if (!known.has(name)) known.set(name, this.read(name, reading));
    return known.get(name);
  };

  answerOf = (step: string): Source | undefined => this.#answers.get(step);
  latestPage = (): ParentNode | undefined => this.#page;
  masker = (): ((text: string) => string) => this.site.secrets.masker();

  /** Whether `name` is an argument, or is read from the page. Others come from steps. */
  isKnown = (name: string): boolean => this.#values.has(name) || this.#readings.has(name);

  /** A reader for which no name stands for a credential. */
  resultReader(): Reader {
    const lookup = (name: string) => {
      const value = this.lookup(name);
      return this.#secret.has(name) ? MASK : value;
    };
    return new Reader({ ...(this as Context), lookup }, true);
  }

  /** A named value, which is hidden if it is a credential. */
  read(name: string, reading: Reading, source = screen()): unknown {
    const isCredential = CREDENTIALS.some((kind) => kind in reading);
    let value: unknown;
    try {
      value = this.reader.read(reading, { source });
    } catch (thrown) {
      // The reader's own error would quote what it found.
      if (!isCredential || (reading.secret === false && !(thrown instanceof Misfit))) throw thrown;
      const advice = reading.sentHeader
        ? "Ask the user to open anything in the app, and try again."
        : "The user may need to sign in again.";
      throw new Misfit(`The page has no ${name} for the adapter to send.`, advice);
    }
    const isSecret =
      isCredential ||
      SECRET_NAME.test(name) ||
      namesIn([reading.value, reading.default]).some((used) => this.#secret.has(used));
    if (reading.secret ?? isSecret) {
      this.#secret.add(name);
      this.hide(value);
    }
    return value;
  }

  /** Keeps a value out of results and errors. */
  hide(value: unknown): void {
    if (isRecord(value) || Array.isArray(value)) for (const part of Object.values(value)) this.hide(part);
    const text = scalarText(value) ?? "";
    // An app may echo a token without its scheme, such as "Bearer", or as it stood in a step's address.
    const inQuery = `${new URLSearchParams({ "": text })}`.slice(1).replaceAll("+", "%20");
    for (const part of [text, text.replace(/^\w+ /, ""), inQuery]) this.site.secrets.add(part);
  }

  answered(answer: Source, name?: string): void {
    this.last = answer;
    this.#page = answer.page ?? this.#page;
    this.#current.clear();
    if (name) this.#answers.set(name, answer);
  }

  take(readings: Readings = {}, source: Source): void {
    for (const [name, reading] of Object.entries(readings)) this.#values.set(name, this.read(name, reading, source));
  }

  /** The values of a step that is left out are known to be absent. */
  leaveOut(readings: Readings = {}): void {
    for (const name of Object.keys(readings)) this.#values.set(name, undefined);
  }

  /** The address at which the app is mounted, which ends in a slash. */
  get base(): string {
    for (const choice of this.#base ? [] : (this.adapter.base ?? ["/"])) {
      const isFixed = typeof choice === "string";
      const [found] = isFixed ? [choice] : (this.reader.matches(choice, { source: screen() }) ?? []);
      const url =
        typeof found === "string" && urlOf(found || "/", isFixed ? this.#home : baseOf(document, location.href));
      if (!url || !this.site.has(url)) continue;
      this.#base = url.origin + url.pathname.replace(/\/?$/, "/");
      break;
    }
    if (this.#base) return this.#base;
    throw new Misfit(
      "The page on screen does not show where the app is.",
      "Ask the user to open the app's first page.",
    );
  }
}
