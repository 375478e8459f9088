/** As whom the portal's shares act in each app. A share never passes to another login without its user's word. */

import { digest, randomId } from "../wire/tokens.ts";
import type { App } from "./apps.ts";
import type { FramePage } from "./page.ts";
import type { Binding, Saved } from "./saved.ts";

export type LoginProblem = "needs_login" | "login_changed" | "undeclared";

/** Undefined if nobody is signed in, or the app has not answered. */
function loginOf({ user, account }: FramePage): Pick<Binding, "key" | "declared"> | undefined {
  if (user !== undefined) return user ? { key: digest(user), declared: true } : undefined;
  return account?.name === null ? undefined : { key: account?.key ?? "", declared: false };
}

/** Keeps each app's binding, also while the app is closed. */
export class Logins {
  readonly #saved: Saved;
  readonly #isShared: () => boolean;
  /** The pages that were served under their app's binding. */
  readonly #served = new WeakSet<FramePage>();

  constructor(saved: Saved, isShared: () => boolean) {
    this.#saved = saved;
    this.#isShared = isShared;
  }

  /** Empty while nobody has signed in. */
  epochOf(app: App): string {
    return this.#saved.logins[app.key]?.epoch ?? "";
  }

  /** Whether the app's pages have declared their user, so that the next may be about to. */
  expectsUser(app: App): boolean {
    return !!this.#saved.logins[app.key]?.declared;
  }

  /** Why the page may not be served, if it may not. The first login that an app shows becomes its binding. */
  check(app: App, page: FramePage): LoginProblem | undefined {
    const { logins, doubted } = this.#saved;
    const [bound, login] = [logins[app.key], loginOf(page)];
    const isSame = bound && !bound.ended && bound.key === login?.key;
    if (isSame) return void this.#served.add(page);
    if (!this.#isShared()) delete logins[app.key];
    else if (bound) return this.#change(app, page, bound);
    // A sign-in page is nobody's, and the first to sign in has changed no login.
    if (!login || (page.isSignedOut && !page.tools?.size)) return;
    if (doubted && this.#isShared()) return "login_changed";
    this.confirm(app, page);
  }

  #change(app: App, page: FramePage, bound: Binding): LoginProblem | undefined {
    const declares = page.user !== undefined;
    if (bound.declared && !declares) return page.isSignedOut ? "needs_login" : "undeclared";
    // A page that was served before it knew its user now names the same login.
    if (!bound.declared && page.user && !bound.ended && this.#served.has(page)) return void this.confirm(app, page);
    this.#served.delete(page);
    if (declares) bound.ended = true;
    return loginOf(page) && !(page.isSignedOut && !page.tools?.size) ? "login_changed" : "needs_login";
  }

  /** Lets the shares act as whoever is signed in to the page now. */
  confirm(app: App, page: FramePage): void {
    const login = loginOf(page);
    if (!login) return;
    this.#saved.logins[app.key] = { ...login, epoch: randomId() };
    this.#served.add(page);
  }

  end(app: App): void {
    const bound = this.#saved.logins[app.key];
    if (bound) bound.ended = true;
  }

  /** With no share left, nothing binds a closed app. */
  release(open: App[]): void {
    const { logins } = this.#saved;
    for (const key of Object.keys(logins)) if (!open.some((app) => app.key === key)) delete logins[key];
    this.#saved.doubted = false;
  }
}
