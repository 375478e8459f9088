/** A session in a browser tab: it passes from one load to the next, and lasts no longer than the page's login. */

import type { Backend } from "./backend.ts";
import { systemClock } from "./clock.ts";
import { onLeave } from "./leaving.ts";
import { currentLogin, declareUser, isLoginOf } from "./login.ts";
import { RelaySession, type Snapshot } from "./session.ts";
import { recall, store } from "./storage.ts";
import { webSocketTransport } from "./websocket.ts";

const FORMAT = 1;
/** The longest wait for a page to load before its hosts' calls are let in. */
const LOADING = 2000;
/** How long a page watches for the state of the one before it. */
const HANDOVER = 10_000;

/** What one load of a page leaves for the next. */
interface Saved extends Snapshot {
  format: number;
  login: string;
  declared: boolean;
}

/** The `RelaySession` of a page, with the browser's storage, events, clock and WebSocket. */
export class TabSession extends RelaySession {
  readonly #slot: string;
  readonly #ended = new AbortController();
  #restored = 0;
  #login = "";
  /** The shares were made under a declared login, and this load has not yet said who is logged in. */
  #unconfirmed = false;

  constructor(relay: string, key: string | undefined, backend: Backend, user?: string | null) {
    super({ relay, key, backend, transport: webSocketTransport(relay), clock: systemClock });
    if (user !== undefined) declareUser(user);
    this.user = user;
    // Frames of one origin share a tab's storage.
    this.#slot = `pagewire:${relay}:${window === top ? "" : location.pathname}`;
    this.#restore();
    this.tick();

    const on = (type: string, listener: (event: Event) => void) => addEventListener(type, listener, this.#ended);
    this.#ended.signal.onabort = onLeave((reason) => this.#leave(reason));
    on("storage", () => this.sweep());
    on("online", () => this.link.announce());
    on("visibilitychange", () => document.hidden || this.link.announce());
    on("pageshow", (event) => (event as PageTransitionEvent).persisted && this.#restart());
  }

  /** Resolves after the first attempt to reach the relay. Rejects if the relay refuses this page. */
  async start(): Promise<void> {
    const { link } = this;
    // Hosts already have this session's URLs, so let the page register its tools before their calls arrive.
    if (this.shares.length && document.readyState !== "complete") {
      await new Promise((resolve) => {
        addEventListener("load", resolve);
        setTimeout(resolve, LOADING);
      });
    }
    if (this.#ended.signal.aborted) return;
    if (this.#unconfirmed) return void link.reset("Waiting for the page to say who is logged in.");
    link.start();
    await link.until(() => link.state === "connected" || (link.state !== "closed" && link.problem), 2 ** 30);
  }

  setUser(user: string | null): void {
    declareUser(user);
    this.verify();
    this.user = user;
    this.link.announce();
    this.#confirm();
  }

  override close(): Promise<void> {
    this.#ended.abort();
    return super.close();
  }

  protected override sweep(): void {
    // A page can show before the one that it follows has unloaded, as when it comes from the browser's cache.
    const unused = Date.now() < this.#restored + HANDOVER && !this.shares.length && this.link.state !== "closed";
    if (unused && recall("sessionStorage", this.#slot)) this.#restart();
    else super.sweep();
  }

  /** Another tab's `storage` event may still be on its way, or held back because this tab was frozen. */
  protected override verify(): void {
    const login = currentLogin();
    if (login === this.#login) return;
    this.#login = login;
    if (this.user && !isLoginOf(this.user)) this.user = null;
    this.endAll("The user logged out or changed, which ends this share.");
    this.context.activity.entries = [];
    this.changed();
    this.#confirm();
  }

  protected override beforeShare(): void {
    this.verify();
    if (this.#unconfirmed) this.endAll("The page did not say who is logged in.");
    this.#confirm();
  }

  #confirm(): void {
    if (!this.#unconfirmed) return;
    this.#unconfirmed = false;
    this.link.reset();
    this.start().catch(console.error);
  }

  #restart(): void {
    this.link.reset();
    this.#restore();
    this.start().catch(console.error);
  }

  /** The saved state exists only between unload and load, so a duplicated tab finds none. */
  #restore(): void {
    const found: Saved | undefined = JSON.parse(recall("sessionStorage", this.#slot) ?? "null");
    const saved = found?.format === FORMAT ? found : undefined;
    store("sessionStorage", this.#slot);
    this.#restored = Date.now();
    this.#login = saved?.login ?? currentLogin();
    this.restore(saved);
    this.verify();
    this.#unconfirmed = !!saved?.declared && this.shares.length > 0 && this.user === undefined;
  }

  #leave(reason: string): void {
    const refused = this.link.state === "closed";
    const declared = this.#unconfirmed || this.user !== undefined;
    this.suspend(reason);
    const saved: Saved = { format: FORMAT, login: this.#login, declared, ...this.snapshot() };
    if (!refused) store("sessionStorage", this.#slot, JSON.stringify(saved));
  }
}
