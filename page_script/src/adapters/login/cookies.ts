/** Tells one sign-in from the next by its cookies, where pages do not tell people apart. */

import { digest } from "../../wire/tokens.ts";
import { cookies } from "../secrets.ts";
import type { Memory } from "./memory.ts";
import { shownOn } from "./shown.ts";

/** Frameworks replace this token at a sign-in, and scripts can read it where they cannot read the session's. */
const ANTI_FORGERY = /[cx]srf/i;
/** Preferences, messages, steps of a sign-on, and what proxies keep. */
const UNRELATED =
  /lang|locale|theme|flash|message|redirect|refresh|nonce|state|correlation|^_*cf|^aws|affinity|[cx]srf/i;

/** For how many milliseconds new cookies are put down to a form in which the same login name was typed again. */
const SIGNING_IN = 120_000;

const loginDigest = (name: string) => digest(name.trim().toLowerCase());

export class SignIns {
  readonly #memory: Memory;
  readonly #hidden: () => Promise<Record<string, string>>;

  /** `hidden` gives digests of the cookies that no script can read. */
  constructor(memory: Memory, hidden: () => Promise<Record<string, string>>) {
    this.#memory = memory;
    this.#hidden = hidden;
  }

  #visible(): [string, string][] {
    return [...cookies()].flatMap(([name, value]) => (ANTI_FORGERY.test(name) ? [[name, digest(value)]] : []));
  }

  async #read(withHidden: boolean): Promise<Record<string, string>> {
    const hidden = Object.entries(withHidden ? await this.#hidden() : {}).filter(([name]) => !UNRELATED.test(name));
    return Object.fromEntries([...this.#visible(), ...hidden].sort());
  }

  /** After a write, some apps replace the anti-forgery token, or a session's cookie that holds their messages. */
  async acceptChanges(withHidden: boolean): Promise<void> {
    const now = Object.entries(await this.#read(withHidden));
    const known = this.#memory.read().cookies;
    const replaced = now.filter(([name]) => typeof known?.[name] === "string");
    if (replaced[0]) this.#memory.note({ cookies: { ...known, ...Object.fromEntries(replaced) } });
  }

  /** Notes as whom a form signs in, if it does. */
  submitted(form: Element): void {
    const fields = [...form.querySelectorAll("input")].filter((field) => field.offsetWidth);
    const [passwords, names] = [/^password$/, /^(text|email|tel)$/].map((kind) =>
      fields.filter(({ type }) => kind.test(type)),
    );
    if (passwords?.length !== 1 || !names?.[0]?.value || shownOn(document)) return;
    const typed = loginDigest(names[0].value);
    this.#memory.note({ typed, retyped: typed === this.#memory.read().typed ? Date.now() : undefined });
  }

  /** What tells namesakes apart: the login name that was typed, unless that is the `name` which the app shows. */
  typedBeside(name: string): string {
    const { typed = "" } = this.#memory.read();
    return typed === loginDigest(name) ? "" : typed;
  }

  /** A text that differs after each sign-in. `request` asks the app anything, to see if a cookie changes each time. */
  async current(withHidden: boolean, request: () => Promise<unknown>): Promise<string> {
    const now = await this.#read(withHidden);
    const differs = (name: string, known = this.#memory.read().cookies?.[name]) =>
      typeof known === "string" && known !== now[name];
    // An app may replace a new session's cookie once, so it takes two requests to call a cookie rotating.
    let rotating = Object.keys(now).filter((name) => differs(name));
    let latest = now;
    for (let round = 0; round < 2 && rotating.length; round++) {
      const before = latest;
      await request();
      latest = await this.#read(withHidden);
      rotating = rotating.filter((name) => latest[name] !== before[name]);
    }
    let { cookies: known = {}, signIn, retyped = 0 } = this.#memory.read();
    const hasReturned = Date.now() - retyped < SIGNING_IN;
    for (const [name, value] of Object.entries(latest)) {
      const rotates = known[name] === true || rotating.includes(name);
      if (!rotates && differs(name)) [signIn, retyped] = [hasReturned ? signIn : undefined, 0];
      known = { ...known, [name]: rotates || value };
    }
    signIn ??= digest(JSON.stringify(latest));
    this.#memory.note({ cookies: known, signIn, retyped });
    return signIn;
  }
}
