/** Signs that someone signed in or out, for a page that does not say who is logged in. */

import { type Area, cookies, keys, recall, size, store, stored } from "./storage.ts";
import { randomId } from "./wire/tokens.ts";

/** Any tab that sees a sign removes this key, which works even when storage is full. */
const KEY = "pagewire:no-sign-in:1";

/** An address whose last part signs someone in or out. */
const ACTION = /(?<![a-z])((log|sign)[-_]?(in|out|on|off)|switch[-_]?(user|account))(\.\w+)?\/?$/i;
/** The words on a control that does. */
const LABEL = /^\s*((log|sign)[ -]?(in|out)( (as|with) .*)?|退出登录|登录|登出|注销)\s*$/i;
/** An address on the way through a sign-in. */
const PLACE = /(?<![a-z])((log|sign)[-_]?(in|out|on|off)|o?auth(enticate|orize)?|sso|saml|oidc|cas)(?![a-z])/i;
/** The names under which apps keep who is logged in. */
const CREDENTIAL =
  /auth(?!or\b)|token|jwt|sess|log(ged)?.?in|ident|(?<![a-z])([su]id|who|me|role|email)$|(user|account|member).?(id|name|info|data)?$/i;
/** Ours, those of analytics, and tokens that change with every response. */
const NOISE = /^(pagewire|_[^_]|ajs_)|xsrf/i;

const withoutQuery = (address: string): string => address.replace(/[?#].*/, "");

export const isSignInAction = (address: unknown): boolean => ACTION.test(withoutQuery(`${address}`));

export const isSignInPlace = (address: string): boolean => PLACE.test(withoutQuery(address));

/** A value without what changes while the login stays: a token's renewals, and times. */
function essence(value: string): string {
  try {
    const { sub } = JSON.parse(
      atob(/eyJ[\w-]+\.([\w-]+)/.exec(value)?.[1]?.replace(/-/g, "+").replace(/_/g, "/") ?? ""),
    );
    if (sub) return `${sub}`;
  } catch {
    // It is no JSON Web Token.
  }
  return value.replace(/(?<!\d)1[7-9]\d{8}(\d{3})?(?!\d)/g, "");
}

const isCredential = (name = "") => CREDENTIAL.test(name) && !NOISE.test(name);

/** The trace is read before every call, and listing a large storage takes longer than the call. */
const listings: Partial<Record<Area, { stamp: string; names: string[] }>> = {};

function credentialsIn(area: Area): string[] {
  const stamp = `${size(area)} ${Math.floor(Date.now() / 1000)}`;
  if (listings[area]?.stamp !== stamp) listings[area] = { stamp, names: keys(area).filter(isCredential) };
  return listings[area].names.map((name) => `${name}=${stored(area, name)}`);
}

let seen: string | undefined;
let meaning = "";

/** Differs after any sign, in any tab of the origin. It holds credentials, so only its digest may be stored. */
export function signInTrace(): string {
  const [jar, kept] = [cookies(), [...credentialsIn("localStorage"), ...credentialsIn("sessionStorage")]];
  if (seen !== jar + kept) {
    seen = jar + kept;
    const found = jar.split("; ").filter((cookie) => isCredential(cookie.split("=")[0]));
    meaning = [...found, ...kept].sort().map(essence).join();
  }
  return recall("localStorage", KEY) + meaning;
}

/** From now on, the next sign changes the trace. Until then nothing is stored. */
export function armTrace(): void {
  if (!recall("localStorage", KEY)) store("localStorage", KEY, randomId());
}

/** Tells every tab of the origin. */
export const reportSign = (): void => store("localStorage", KEY);

/** A new password is someone else's, and a tool's form is filled by the agent. */
const isSecret = (field: Partial<HTMLInputElement>): boolean =>
  !!field.matches?.("[type=password]:not([autocomplete=new-password], [toolname] *), [autocomplete=one-time-code]");

const secretFields = () => [...document.querySelectorAll("input")].filter(isSecret);

export const asksForPassword = (): boolean => secretFields().some((field) => field.offsetWidth);

/**
 * Reports the signs that this page shows, and calls `onSign` after each.
 * If the page before it `asked` for a password too, that is part of the site's design and no sign.
 */
export function watchForSigns(signal: AbortSignal, asked: boolean, onSign: () => void): void {
  const report = () => {
    reportSign();
    onSign();
  };
  const on = (type: string, isSign: (target: HTMLInputElement & HTMLFormElement) => unknown) =>
    addEventListener(type, (event) => isSign(event.composedPath()[0] as never) && report(), { signal, capture: true });
  on("input", isSecret);
  on("click", (target) => LABEL.test(target.closest?.("a, button, [role=menuitem]")?.textContent ?? ""));
  on("submit", (form) => isSignInAction(form.getAttribute("action")));
  // A password manager or a script may fill a field without an event.
  on("pagehide", () => secretFields().some((field) => field.value));
  const onLoad = () => !asked && asksForPassword() && report();
  if (document.readyState === "complete") onLoad();
  else addEventListener("load", onLoad, { signal });
  const requests = new PerformanceObserver((list) => {
    const isCall = (entry: PerformanceEntry) =>
      /fetch|xml|beacon/.test((entry as PerformanceResourceTiming).initiatorType);
    if (list.getEntries().some((entry) => isCall(entry) && isSignInAction(entry.name))) report();
  });
  requests.observe({ type: "resource" });
  signal.addEventListener("abort", () => requests.disconnect());
  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener(
    "navigate",
    (event) =>
      isSignInAction((event as Event & { destination: { url: string } }).destination.url.replace(/#!?\//, "/")) &&
      report(),
    { signal },
  );
}
