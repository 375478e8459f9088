/**
 * Digests of the cookies that a page's scripts cannot read, by which the shell sees that a login has changed.
 *
 * The browser lists only the cookies of hosts that are allowed on every port and scheme, with their parent domains. It
 * gives any cookie of an allowed address by name, though, so the names are taken from the site's own requests.
 */

import { patternOf } from "./sites.ts";
import { ignore } from "./turns.ts";

/** Milliseconds. */
const TIMEOUT = 5000;
const MAX_NAMES = 200;

type Headers = chrome.webRequest.HttpHeader[] | undefined;

const named = (headers: Headers, wanted: string) =>
  (headers ?? []).flatMap(({ name, value }) => (name.toLowerCase() === wanted ? (value ?? []) : []));

/** The names of one origin's cookies. */
class Names {
  readonly all = new Set<string>();
  readonly known: Promise<unknown>;
  readonly #seen = new AbortController();

  constructor(url: string) {
    const filter = { urls: [patternOf(url)] };
    chrome.webRequest.onSendHeaders.addListener(this.#sent, filter, ["requestHeaders", "extraHeaders"]);
    chrome.webRequest.onHeadersReceived.addListener(this.#received, filter, ["responseHeaders", "extraHeaders"]);
    this.known = this.#provoke(url).catch(ignore);
  }

  stop(): void {
    chrome.webRequest.onSendHeaders.removeListener(this.#sent);
    chrome.webRequest.onHeadersReceived.removeListener(this.#received);
  }

  /**
   * One request shows the cookies that were set before. An address below the page's gets the same ones. The page's own
   * may be an action, which a server that ignores the method would do again.
   */
  async #provoke(page: string): Promise<void> {
    const { origin, pathname } = new URL(page);
    const url = `${origin}${pathname.replace(/\/$/, "")}/.pagewire`;
    // The answer comes once the browser has taken the listeners.
    await chrome.runtime.getPlatformInfo();
    const signal = AbortSignal.any([this.#seen.signal, AbortSignal.timeout(TIMEOUT)]);
    await fetch(url, { method: "OPTIONS", credentials: "include", redirect: "manual", signal });
  }

  readonly #sent = ({ requestHeaders, initiator }: chrome.webRequest.OnSendHeadersDetails) => {
    this.#add(named(requestHeaders, "cookie").flatMap((header) => header.split(";")));
    if (initiator === location.origin) this.#seen.abort();
  };

  readonly #received = ({ responseHeaders }: chrome.webRequest.OnHeadersReceivedDetails): undefined => {
    this.#add(named(responseHeaders, "set-cookie"));
  };

  /** The oldest go first, since each sign-in may leave a cookie with a name of its own. */
  #add(cookies: string[]): void {
    for (const cookie of cookies) {
      const name = cookie.replace(/=.*/s, "").trim();
      this.all.delete(name);
      this.all.add(name);
    }
    for (const name of [...this.all].slice(0, -MAX_NAMES)) this.all.delete(name);
  }
}

const watched = new Map<string, Names>();

async function digest(text: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(hash)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** By name, for each HttpOnly cookie that a request to `url` would carry. */
export async function hiddenCookies(url: string): Promise<Record<string, string>> {
  const { origin } = new URL(url);
  const names = watched.get(origin) ?? new Names(url);
  watched.set(origin, names);
  await names.known;
  const cookies = await Promise.all([...names.all].sort().map((name) => chrome.cookies.get({ url, name })));
  const digests = cookies.flatMap((cookie) =>
    cookie?.httpOnly ? digest(cookie.value).then((hex) => [cookie.name, hex]) : [],
  );
  return Object.fromEntries(await Promise.all(digests));
}

export function watchOnly(origins: string[]): void {
  for (const [origin, names] of watched) {
    if (origins.includes(origin)) continue;
    names.stop();
    watched.delete(origin);
  }
}
