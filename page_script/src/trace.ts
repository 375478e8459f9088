/** What a script can see of who is signed in, as one text that changes when they may have. */

import { type Area, cookies, keys, recall, size, store, stored, watchCookies } from "./storage.ts";
import { randomId } from "./wire/tokens.ts";

/** Any tab that sees a sign removes this key, which works even when storage is full. */
const KEY = "pagewire:no-sign-in:1";

/** The names under which apps keep who is logged in, once their words are set apart by spaces. */
const CREDENTIAL =
  /\b(o?auth(?!or(s|ed|ing)?\b)|sess|log(ged)? ?in|identity)|(auth|tokens?|jwt|login|session|sessid)\b|sessionid|\b([su]id|who|me|role|email)$|(user|account|member) ?(id|name|info|data)?$/;
/** Ours, what guards against forgery, what is about a list or a form, and what analytics keep. */
const NOISE =
  /^(pagewire|_(?!_|auth|token|sess|user)|(ajs|ai|rl|ph|mp|amp|tt|sbjs|nrba)_|ab\.|hmaccount)|[cx]srf|forgery|verification|page.?token|filter|draft|search|recent|analytic|telemetry|visit|replay|amplitude|intercom|pendo|statsig/i;
/** The fields of a record that say who it is about. */
const IDENTIFIER = /^(sub|_?id|u?uid|email|login|user.?(id|name))$/i;
const TIME = /(?<!\d)1[7-9]\d{8}(\d{3})?(?!\d)|\d{4}-\d\d-\d\dT[\d:.]+/g;

const isCredential = (name: string): boolean =>
  CREDENTIAL.test(name.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, " ").toLowerCase()) && !NOISE.test(name);

/** The fields of a JSON record that say who is signed in. Undefined if it is none, or names nobody. */
function identity(json: () => string, counts?: (name: string) => boolean): string | undefined {
  const found: string[] = [];
  let named = false;
  try {
    JSON.parse(json(), (name, value) => {
      if (typeof value === "object") return value;
      named ||= IDENTIFIER.test(name);
      if (IDENTIFIER.test(name) || counts?.(name)) found.push(essence(name, `${value}`));
    });
  } catch {
    return undefined;
  }
  return named ? found.sort().join() : undefined;
}

/** An entry without what changes while the login stays: a token's renewals, a user's preferences, and times. */
function essence(name: string, value: string): string {
  const claims = /eyJ[\w-]+\.([\w-]+)/.exec(value)?.[1]?.replace(/-/g, "+").replace(/_/g, "/");
  const who =
    (claims && identity(() => atob(claims))) ??
    (value[0] === "{" ? identity(() => value, isCredential) : undefined) ??
    (/refresh/i.test(name) ? !!value : value.replace(TIME, ""));
  return `${name}=${who}`;
}

let entries: { area: Area; name: string; value?: string }[] = [];
let listed = { second: 0, local: 0, session: 0 };
let jar: string | undefined;
let mark: string | undefined;
let trace = "";

/**
 * Differs after any sign, in any tab of the origin. It holds credentials, so only its digest may be stored.
 * It is read before every call. So storage is listed only when it has grown or shrunk, or else once a second.
 */
export function signInTrace(areas: Area[] = ["localStorage", "sessionStorage"]): string {
  const now = { second: Math.floor(Date.now() / 1000), local: size("localStorage"), session: size("sessionStorage") };
  let changed = now.second !== listed.second || now.local !== listed.local || now.session !== listed.session;
  if (changed) {
    const entriesOf = (area: Area) => keys(area).flatMap((name) => (isCredential(name) ? { area, name } : []));
    entries = areas.flatMap(entriesOf);
    listed = now;
  }
  for (const entry of entries) {
    const value = stored(entry.area, entry.name);
    changed ||= value !== entry.value;
    entry.value = value;
  }
  const nowJar = cookies();
  const nowMark = recall("localStorage", KEY);
  if (changed || nowJar !== jar || nowMark !== mark) {
    [jar, mark] = [nowJar, nowMark];
    const found = entries.map(({ name, value = "" }) => essence(name, value));
    for (const cookie of jar.split("; ")) {
      const [name = "", ...value] = cookie.split("=");
      if (isCredential(name)) found.push(essence(name, value.join("=")));
    }
    trace = mark + found.sort().join();
  }
  return trace;
}

/** Whether a tab of this origin may have a share that a sign would hold. */
export const isTraceArmed = (): boolean => !!recall("localStorage", KEY);

/** From now on, the next sign changes the trace. Until then nothing is stored. */
export function armTrace(): void {
  watchCookies();
  if (!isTraceArmed()) store("localStorage", KEY, randomId());
}

/** Tells every tab of the origin. */
export const reportSign = (): void => store("localStorage", KEY);
