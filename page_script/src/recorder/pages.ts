/** The page itself: its markup, its address, and what its scripts can read. */

import type { Control } from "../forms/controls.ts";
import { attempt, keys, stored } from "../storage.ts";
import { type Log, MAX_TEXT } from "./log.ts";
import { isPassword, type Passwords } from "./passwords.ts";
import { type Scope, targetOf } from "./scope.ts";

/** Characters of cookies and of each web storage. The shortest values go first, and tokens are short. */
const MAX_STORE = 100_000;

/** An element's markup, without styles, drawings and passwords. The copy is inert: it loads and runs nothing. */
export function markupOf(element: Element): string {
  const copy = element.ownerDocument.implementation.createHTMLDocument("").importNode(element, true);
  for (const part of copy.querySelectorAll("style,svg > :not(title),pagewire-badge")) part.remove();
  const originals = element.querySelectorAll<Control>("input");
  copy.querySelectorAll("input").forEach((input, at) => {
    if (isPassword(originals[at] ?? input)) input.removeAttribute("value");
  });
  return copy.outerHTML;
}

export class Pages {
  readonly #log: Log;
  readonly #passwords: Passwords;
  /** The document that the last page event was of. */
  #current = document;
  #url = location.href;
  #stores = "";
  /** Its window, which a frame keeps when it loads another. */
  #frame: Window | null = null;
  readonly #told = new WeakSet<Document>();

  /** `onRoute` runs when the address changes without a load. */
  constructor(scope: Scope, log: Log, passwords: Passwords, onRoute: () => void) {
    this.#log = log;
    this.#passwords = passwords;
    const route = (address = location.href) => {
      if (address === this.#url) return;
      this.#url = address;
      onRoute();
      log.add({ kind: "route", at: log.now(), url: address });
    };
    for (const name of ["pushState", "replaceState"]) {
      scope.observe(History.prototype, name, (_, _state, _title, address?: string) => {
        if (address != null) route(new URL(address, document.baseURI).href);
      });
    }
    scope.on(["popstate", "hashchange"], () => route());
    // In an app made of frames, the page is the one that the person works in. An editor's blank frame is none.
    scope.on(["pointerdown", "keydown"], (event) => {
      const page = targetOf(event)?.ownerDocument;
      if (page && page !== this.#current && /^http/.test(page.location.href)) this.tell(page);
    });
    scope.inEachWindow((view) => {
      if (view !== window && view === (this.#frame as unknown) && /^http/.test(view.location.href))
        this.tell(view.document);
    });
  }

  /** Sends a document as it is now. */
  tell(page = this.#current.defaultView ? this.#current : document, at = this.#log.now(), url = page.URL): void {
    const view = page.defaultView as Window;
    const [timing] = view.performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    const html = page.documentElement ? markupOf(page.documentElement) : "";
    const isNew = !this.#told.has(page);
    this.#told.add(page);
    this.#current = page;
    this.#frame = view;
    this.#log.add({
      kind: "page",
      at,
      url,
      title: page.title,
      html,
      cut: html.length > MAX_TEXT,
      status: timing?.responseStatus ?? 0,
      redirected: !!timing?.redirectCount,
      how: isNew ? (/^(reload|back_forward)$/.exec(timing?.type ?? "")?.[0] ?? "navigate") : "start",
      zone: -new Date().getTimezoneOffset(),
    });
  }

  /** Sends the cookies and web storage, if they have changed. */
  tellStores(): void {
    // A sandboxed page has no cookies.
    const cookies = (attempt(() => document.cookie) ?? "")
      .split("; ")
      .map((pair) => /^([^=]*)=?(.*)$/s.exec(pair)?.slice(1) as [string, string]);
    const [local, session] = (["localStorage", "sessionStorage"] as const).map((area) =>
      this.#fitting(keys(area).map((key) => [key, stored(area, key) ?? ""])),
    );
    const stores = { cookies: this.#fitting(cookies), local, session };
    const text = JSON.stringify(stores);
    if (text !== this.#stores) this.#log.add({ kind: "stores", at: this.#log.now(), ...stores });
    this.#stores = text;
  }

  /** The shell has dropped what it was told. */
  retell(at: number): void {
    this.#stores = "";
    this.tell(undefined, at);
  }

  #fitting(entries: [string, string][]): Record<string, string> {
    let room = MAX_STORE;
    const fitting = entries
      .filter(([name]) => name && !name.startsWith("pagewire"))
      .sort(([, one], [, other]) => one.length - other.length)
      .filter(([name, value]) => {
        room -= name.length + value.length;
        return room >= 0;
      });
    return Object.fromEntries(fitting.map(([name, value]) => [name, this.#passwords.underName(name, value)]));
  }
}
