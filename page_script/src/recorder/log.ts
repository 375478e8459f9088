/** The one way out of the page for an event. `mobile_shell/teach/inference/recording.py` defines the events. */

import type { Outbox } from "./outbox.ts";
import type { Passwords } from "./passwords.ts";

/** Characters of one page, request or response. */
export const MAX_TEXT = 1_000_000;

/** Milliseconds between two events at the least. */
const TICK = 0.01;

/** Their values are the recorder's own words, or the browser's. */
const KEYWORDS = /^(kind|via|how|method|enctype|type|tag|key)$/;

export interface Recorded {
  kind: string;
  at: number;
  [part: string]: unknown;
}

export class Log {
  /** Runs before each event, so that what the person typed comes first. */
  beforeEvent = (): void => {};
  /** Runs before the first event after a sign-in, since the shell has dropped all that came earlier. */
  afterSignIn = (_at: number): void => {};
  /** How many sign-ins there have been. What began before one is not sent after it. */
  signIns = 0;
  readonly #outbox: Outbox;
  readonly #passwords: Passwords;
  #time = 0;
  #signedIn = false;

  constructor(outbox: Outbox, passwords: Passwords) {
    this.#outbox = outbox;
    this.#passwords = passwords;
  }

  /** Later at each call, so that events sort as they happened. */
  now(): number {
    this.#time = Math.max(Date.now(), this.#time + TICK);
    return this.#time;
  }

  add(event: Recorded): void {
    if (event.kind !== "edit") this.beforeEvent();
    if (this.#passwords.isSigningIn) this.signIn();
    else this.#send(event);
  }

  #send(event: Recorded): void {
    if (this.#signedIn) {
      this.#signedIn = false;
      this.afterSignIn(event.at - TICK / 2);
    }
    const hide = this.#passwords.hider();
    const clean = (part: unknown, key = ""): unknown => {
      if (typeof part === "string") return KEYWORDS.test(key) ? part : cut(hide(part));
      if (Array.isArray(part)) return part.map((item) => clean(item));
      if (!part || typeof part !== "object") return part;
      const isMap = /^(cookies|local|session|headers|data)$/.test(key);
      return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, clean(value, isMap ? "" : name)]));
    };
    this.#outbox.add(clean(event) as object);
  }

  signIn(): void {
    if (this.#signedIn) return;
    this.#signedIn = true;
    this.signIns++;
    this.#outbox.add({ kind: "signin" });
  }
}

const cut = (text: string) => (text.length > MAX_TEXT ? text.slice(0, MAX_TEXT).replace(/\p{Cs}$/u, "") : text);
