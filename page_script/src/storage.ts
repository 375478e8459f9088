/** Web storage, which may be full, or turned off by the user or a sandbox. */

import { digest } from "./wire/tokens.ts";

export type Area = "localStorage" | "sessionStorage";

/** What could be stored nowhere. It does not outlive the page. */
const fallback = new Map<string, string>();

export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Cookies ignore ports, and storage does not. */
const cookieName = (key: string): string => `pagewire-${digest(location.origin + key)}`;

/** With events to tell of changes, a reading still ends soon: a busy or frozen tab may get them after a call. */
const WATCHED = 20;

let jar = "";
let jarTime = Number.NEGATIVE_INFINITY;
/** For how many milliseconds a reading of the cookies serves. */
let jarLife = 1;
let watching = false;

/** Reading them asks another process, which costs more than a call. */
export function cookies(): string {
  const now = Date.now();
  if (Math.abs(now - jarTime) >= jarLife) {
    jar = attempt(() => document.cookie) ?? "";
    jarTime = now;
  }
  return jar;
}

/** Makes `cookies` read them anew. */
export function forgetCookies(): void {
  jarTime = Number.NEGATIVE_INFINITY;
}

/** From now on `cookies` follows each change. The event for what this page's own scripts set would come too late. */
export function watchCookies(): void {
  if (watching) return;
  watching = true;
  attempt(() => {
    const { set } = Object.getOwnPropertyDescriptor(Document.prototype, "cookie") as PropertyDescriptor;
    Object.defineProperty(Document.prototype, "cookie", {
      set(value) {
        set?.call(this, value);
        forgetCookies();
      },
    });
    // Plain http has none.
    const { cookieStore } = window as { cookieStore?: EventTarget };
    cookieStore?.addEventListener("change", forgetCookies);
    if (cookieStore) jarLife = WATCHED;
  });
}

export const keys = (area: Area): string[] => attempt(() => Object.keys(window[area])) ?? [];

/** The keys and values of both areas. */
export const allStored = (): [string, string][] =>
  (["localStorage", "sessionStorage"] as const).flatMap(
    (area) => attempt(() => Object.entries<string>(window[area])) ?? [],
  );

export const size = (area: Area): number => attempt(() => window[area].length) ?? 0;

function fromCookie(key: string): string | undefined {
  const all = cookies();
  return all.includes("pagewire-") ? all.split(`${cookieName(key)}=`)[1]?.split(";")[0] : undefined;
}

function toCookie(key: string, value?: string): void {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is asynchronous, and needs https.
  attempt(() => (document.cookie = `${cookieName(key)}=${value ?? ";max-age=0"};path=/;samesite=strict`));
  forgetCookies();
}

export const stored = (area: Area, key: string): string | undefined =>
  attempt(() => window[area].getItem(key)) ?? undefined;

export const recall = (area: Area, key: string): string | undefined =>
  stored(area, key) ?? (area === "localStorage" ? fromCookie(key) : undefined) ?? fallback.get(key);

/**
 * Without a value, removes the key. The earlier value never stays, even if the new one does not fit.
 * What is meant for `localStorage` is short and no secret, and other tabs must see it, so a cookie can stand in.
 */
export function store(area: Area, key: string, value?: string): void {
  const shared = area === "localStorage";
  fallback.delete(key);
  if (shared && fromCookie(key)) toCookie(key);
  if (value) attempt(() => window[area].setItem(key, value));
  if (value && stored(area, key) === value) return;
  attempt(() => window[area].removeItem(key));
  if (value && shared) toCookie(key, value);
  if (value && recall(area, key) !== value) fallback.set(key, value);
}
