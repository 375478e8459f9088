/** Where page tools may go. */

import type { EngineSettings } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import { addressesIn, hasToken, MarkedLinks, signsOut, soundsLikeAction, unescaped } from "./actions.ts";
import type { Site } from "./site.ts";

export type Kind = "page" | "action" | "sign-out" | "excluded";

const REFUSALS: Record<Exclude<Kind, "page">, [reason: string, advice?: string]> = {
  excluded: ["The app's set-up keeps page tools out of that address."],
  "sign-out": ["That address signs the user in or out, which only they may do."],
  action: [
    "That address may change something when it is opened, so a read does not follow it.",
    "If that is what you want, give it to submit_form.",
  ],
};

const fold = (text: string) =>
  unescaped(text)
    .toLowerCase()
    .replace(/(?<!\d)0+(?=\d)/g, "");

/** The paths that a server may take `path` for: before it resolves dot segments, and after. */
function spellingsOf(path: string): string[] {
  const segments = fold(path)
    .split(/[/\\]/)
    .map((segment) => segment.replace(/[;?#\p{Cc}].*/su, "").trim());
  const resolved: string[] = [];
  for (const segment of segments)
    segment === ".." ? resolved.pop() : segment && segment !== "." && resolved.push(segment);
  // Windows ignores the dots that end a name.
  const joined = (some: string[]) => some.map((one) => one.replace(/(?<!\.)\.+$/, "")).filter(Boolean);
  return [segments, resolved].map((some) => `/${joined(some).join("/")}`);
}

/** A pattern is a path with all below it. `*` stands for any text, and a query for the parameters that must be there. */
function matcherOf(pattern: string, home: string): (url: URL) => boolean {
  const [path = "", query = ""] = pattern
    .trim()
    .replace(/^https?:\/\/[^/]*/i, "")
    .split("?");
  // An app may be mounted below its origin's root, and a set-up may count from either.
  const starts = [path, new URL(".", home).pathname + path].map((one) => spellingsOf(one)[1] as string);
  const source = (start: string) =>
    start
      .replace(/[^\w/*]/g, (mark) => (mark < "\x80" ? `\\${mark}` : mark))
      .replace(/\/\*+$/, "")
      .replace(/\*+/g, ".*") + (/\d$/.test(start) ? "(?!\\d)" : /\p{L}$/u.test(start) ? "(?![a-z])" : "");
  const paths = RegExp(`^(${starts.map(source).join("|")})`);
  const pairsOf = (search: string) =>
    [...new URLSearchParams(search.replaceAll(";", "&"))].map((pair) => pair.map((part) => fold(part).trim()));
  const wanted = pairsOf(query);
  return (url) =>
    spellingsOf(url.pathname).some((one) => paths.test(one)) &&
    wanted.every(([name, value]) =>
      pairsOf(url.search).some((pair) => pair[0] === name && (!value || value === "*" || pair[1] === value)),
    );
}

export class Access {
  readonly marked = new MarkedLinks();
  readonly #excluded: ((url: URL) => boolean)[];
  readonly #within?: string;

  constructor(site: Pick<Site, "home">, { exclude = [], within }: EngineSettings) {
    this.#within = within && `${spellingsOf(within)[1]}/`.replace("//", "/");
    this.#excluded = exclude.filter((one) => one.trim()).map((pattern) => matcherOf(pattern, site.home));
  }

  /** A single-page app's route is a path too. */
  isExcluded(url: URL): boolean {
    const within = this.#within;
    if (within && !spellingsOf(url.pathname).every((path) => `${path}/`.startsWith(within))) return true;
    if (!this.#excluded.length) return false;
    const route = /^#!?\/(?![/\\])/.test(url.hash) ? [new URL(url.hash.replace(/^#!?/, ""), url)] : [];
    return [url, ...route, ...addressesIn(url)].some((one) => this.#excluded.some((matches) => matches(one)));
  }

  /** With `isForm`, a token in the address is no sign of an action, as some apps put one in each form. */
  kindOf(url: URL, isForm = false): Kind {
    const all = [url, ...addressesIn(url)];
    const marks = all.map((one) => this.marked.kindOf(one));
    if (this.isExcluded(url)) return "excluded";
    if (all.some(signsOut) || marks.includes("sign-out")) return "sign-out";
    return all.some(soundsLikeAction) || marks.includes("action") || (!isForm && hasToken(url)) ? "action" : "page";
  }

  /** Throws a `Failure` unless a read may open the address. */
  checkRead(url: URL, isForm = false): void {
    const kind = this.kindOf(url, isForm);
    if (kind !== "page") throw refusal(kind);
  }
}

export function refusal(kind: Exclude<Kind, "page">): Failure {
  const [reason, advice] = REFUSALS[kind];
  return new Failure("denied", reason, { advice });
}
