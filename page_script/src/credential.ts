/** The sign-in to a relay that the tabs of one origin have in common. It belongs to one user of the page. */

import { attempt, recall, store, stored } from "./storage.ts";
import { object } from "./wire/jsonrpc.ts";

/** A mark of the page's user. Null after a logout, and empty if the page does not say. */
export type PageUser = string | null;

/** Keeps the credential in `localStorage`, or else for this tab alone. Never in a cookie, which the site's server gets. */
export class KeptCredential {
  readonly #relay: string;
  readonly #key: string;
  readonly #user: () => PageUser;
  #lastUser: PageUser | undefined;

  constructor(relay: string, user: () => PageUser) {
    this.#relay = relay;
    this.#key = `pagewire:credential:1:${relay}`;
    this.#user = user;
  }

  /** The credential for whoever uses the page now. Another user's is ended, and none is given during a logout. */
  current(): string | undefined {
    const { credential, user } = this.#read();
    const [before, now] = [this.#lastUser, this.#user()];
    this.#lastUser = now;
    if (typeof credential !== "string") return;
    if (now && !user) this.keep(credential);
    else if (now && now !== user) {
      // Otherwise the credential is newer than what this tab knows, as when it still shows the last user.
      if (now !== before) this.end().catch(() => {});
      return;
    }
    return now === null && user ? undefined : credential;
  }

  keep(credential: string): void {
    const record = JSON.stringify({ credential, user: this.#user() });
    this.#forget();
    attempt(() => localStorage.setItem(this.#key, record));
    if (!stored("localStorage", this.#key)) store("sessionStorage", this.#key, record);
  }

  /** This browser forgets it at once. Rejects if the relay could not be told. */
  async end(): Promise<void> {
    const { credential } = this.#read();
    this.#forget();
    if (!credential) return;
    const body = JSON.stringify({ credential });
    const { ok, status } = await fetch(`${this.#relay}/signin/out`, { method: "POST", body, keepalive: true });
    if (!ok) throw Error(`The relay answered with status ${status}.`);
  }

  #read() {
    const record = stored("localStorage", this.#key) ?? recall("sessionStorage", this.#key);
    return object(record && attempt(() => JSON.parse(record)));
  }

  #forget(): void {
    attempt(() => localStorage.removeItem(this.#key));
    store("sessionStorage", this.#key);
  }
}
