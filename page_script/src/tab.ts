/** A session in a browser tab: it passes from one load to the next, and lasts no longer than the page's login. */

import type { ShareOptions, SignIn, State } from "./api.ts";
import {
  cameThroughSignIn,
  type Departure,
  leaveLastPage,
  takeLastPage,
  wasReopened,
  watchDeparture,
} from "./arrival.ts";
import { loadChunk } from "./chunks.ts";
import { systemClock } from "./clock.ts";
import type { Company } from "./company/index.ts";
import { KeptCredential, type PageUser } from "./credential.ts";
import { watchDialogs } from "./dialogs.ts";
import { UNKNOWN } from "./engine.ts";
import { onLeave } from "./leaving.ts";
import { currentLogin, currentUser, declareUser, isLoginOf } from "./login.ts";
import { TabStore } from "./saved.ts";
import type { Engine } from "./servers/engine.ts";
import type { Servers } from "./servers/index.ts";
import { RelaySession } from "./session.ts";
import type { LiveShare } from "./shares.ts";
import { watchForSigns } from "./signin.ts";
import { forgetCookies } from "./storage.ts";
import { reportSign } from "./trace.ts";
import { relayTransport } from "./transports.ts";
import { sessionId } from "./wire/tokens.ts";

/** The longest wait for a page to load before its hosts' calls are let in. */
const LOADING = 2000;
/** How long a page watches for the state of the one before it. */
const HANDOVER = 10_000;

/** The `RelaySession` of a page, with the browser's storage, events, clock and WebSocket. */
export class TabSession extends RelaySession {
  /** As whom the shares act, or would go on, while the page declares no user. */
  account = UNKNOWN;
  signingIn: SignIn | undefined;
  readonly #kept = new KeptCredential(this.relay, () => this.#pageUser);
  readonly #engine: Engine;
  readonly #store: TabStore;
  readonly #ended = new AbortController();
  #restored = 0;
  #login = "";
  /** Whose activity the session holds. */
  #owner: string | undefined;
  /** The shares were made under a declared login, and this load has not yet said who is logged in. */
  #unconfirmed = false;
  /** Someone has asked for the relay. */
  #wanted = false;
  /** The relay may list a share. */
  #listed = false;
  #unsaved = false;
  /** False while the state is being restored, and after it was left for the next load. */
  #saving = false;
  /** Set once the state was left. The page's own unload handlers may still end a share. */
  #departure: Departure | undefined;

  constructor(relay: string, key: string | undefined, backend: Servers, user?: string | null) {
    const transport = relayTransport(relay);
    super({ relay, key, backend, transport, clock: systemClock, uptime: () => performance.now() });
    if (user !== undefined) declareUser(user);
    this.user = user;
    this.#store = new TabStore(relay);
    this.#engine = backend.engine;
    const last = takeLastPage();
    if (cameThroughSignIn(last)) reportSign();
    this.#restore(true);
    this.tick();

    this.#engine.onAccount = () => this.#saving && this.verify();
    this.#engine.expected = () => (this.#saving && this.shares[0] && this.account.name ? this.account.key : undefined);

    const { signal } = this.#ended;
    const on = (type: string, listener: (event: Event) => void) => addEventListener(type, listener, { signal });
    const departure = watchDeparture(signal);
    watchForSigns(signal, !!last?.password, () => this.verify());
    signal.onabort = onLeave((reason) => this.#leave(reason, departure()));
    on("storage", () => this.sweep());
    on("online", () => this.link.announce());
    on("visibilitychange", () => (document.hidden ? this.#saving && this.#write() : this.link.announce()));
    on("pageshow", (event) => {
      if (!(event as PageTransitionEvent).persisted) return;
      takeLastPage();
      this.#restart();
    });
    this.listeners.subscribe(() => (this.#unsaved = true));
    this.link.changed.subscribe(() => this.isOver && this.#write());
  }

  get state(): State {
    return this.refusal ? "signed-out" : this.#wanted ? this.link.state : "idle";
  }

  /** The link is closed, and no sign-in would open it. */
  get isOver(): boolean {
    return this.link.state === "closed" && !this.refusal;
  }

  /** Whether there are hosts to serve, or shares whose end the relay must hear of. */
  get needsRelay(): boolean {
    return this.#listed;
  }

  /** Resolves after the first attempt to reach the relay. Rejects if the relay refuses this page. */
  async start(): Promise<void> {
    const { link } = this;
    this.#wanted = true;
    // Hosts already have this session's URLs, so let the page register its tools before their calls arrive.
    if (this.shares.length && link.phase === "idle" && document.readyState !== "complete") {
      await new Promise((resolve) => {
        addEventListener("load", resolve);
        setTimeout(resolve, LOADING);
      });
    }
    if (this.#ended.signal.aborted) return;
    if (this.#unconfirmed) return void link.reset("Waiting for the page to say who is logged in.");
    watchDialogs(this.blocked, this.#ended.signal);
    link.start();
    this.changed();
    try {
      await link.until(() => link.state === "connected" || (link.state !== "closed" && link.problem), 2 ** 30);
    } catch (problem) {
      // It is no refusal if the session has begun again meanwhile, or the page has left.
      if (link.state !== "closed") return this.start();
      if (!this.#departure && this.isOver) throw problem;
    }
  }

  override async share(options?: ShareOptions): Promise<LiveShare> {
    if (!this.#wanted) await this.start();
    return super.share(options);
  }

  async checkSignIn(): Promise<void> {
    if (this.state !== "idle" && this.state !== "signed-out") return;
    if (this.state === "idle" && !this.credential) {
      const health = await fetch(`${this.relay}/health`, { cache: "no-store" });
      if (!(await health.json()).signIn) return;
    }
    await this.start();
  }

  async beginSignIn(): Promise<SignIn> {
    const { beginSignIn } = await loadChunk<Company>("company");
    this.signingIn?.cancel();
    this.signingIn = beginSignIn(this.relay, {
      changed: this.changed,
      over: (credential) => {
        this.signingIn = undefined;
        this.changed();
        if (!credential) return;
        this.#kept.keep(credential);
        this.#followSignIn();
        this.checkSignIn().catch(console.error);
      },
    });
    this.changed();
    return this.signingIn;
  }

  endSignIn(): Promise<void> {
    const told = this.#kept.end();
    this.#followSignIn();
    return told;
  }

  get #pageUser(): PageUser {
    return currentLogin() ? (currentUser() ?? null) : this.#engine.name;
  }

  /** Any tab of this origin may have signed in or out. */
  #followSignIn(): void {
    const credential = this.#kept.current();
    if (credential === this.credential) return;
    if (credential) this.signIn(credential);
    else this.signOut();
    this.signingIn?.cancel();
  }

  setUser(user: string | null): void {
    declareUser(user);
    this.verify();
    this.#followSignIn();
    this.user = user;
    this.link.announce();
    this.#confirmUser();
  }

  override close(): Promise<void> {
    this.#ended.abort();
    this.signingIn?.cancel();
    const closing = super.close();
    this.#stopSaving();
    return closing;
  }

  protected override sweep(): void {
    // A page can show before the one that it follows has unloaded, as when it comes from the browser's cache.
    const unused = Date.now() < this.#restored + HANDOVER && !this.shares.length && !this.isOver;
    if ((unused && this.#store.hasLeftState) || (this.#saving && this.#isTakenOver)) return void this.#restart();
    // A page's tests may have stopped its clock.
    forgetCookies();
    super.sweep();
    if (this.#saving) this.#followSignIn();
    if (this.link.phase === "ready") this.#listed = this.shares.length > 0;
    // A page that empties `localStorage` takes the record with it.
    if (this.shares.length && this.#store.standing(this.id) === "unknown") this.save();
    if (this.#unsaved && this.#saving) this.#write();
  }

  get #declared(): boolean {
    return this.#unconfirmed || this.user !== undefined;
  }

  get #isTakenOver(): boolean {
    return this.#store.recorded && this.#store.standing(this.id) === "stale";
  }

  get #maySave(): boolean {
    return (this.#saving || !!this.#departure) && !this.#isTakenOver;
  }

  #stopSaving(): void {
    this.#saving = false;
    this.#departure = undefined;
  }

  /** Another tab's `storage` event may still be on its way, or held back because this tab was frozen. */
  protected override verify(): void {
    const login = currentLogin();
    if (login !== this.#login) this.#changeLogin(login);
    else if (!this.#declared && this.shares.length) this.#followAccount();
  }

  #followAccount(): void {
    const [before, now] = [this.account, this.#engine.login()];
    // While nobody is signed in the engine serves nothing, and a person who has a name may come back.
    if (now.key === before.key || !now.key || (now.name === null && before.name)) return;
    this.account = now;
    if (!before.key) return void this.save();
    if (now.name || before.name) for (const share of this.shares) share.always.length = 0;
    this.hold("login");
    this.changed();
  }

  #changeLogin(login: string): void {
    this.#login = login;
    if (this.user && !isLoginOf(this.user)) this.user = null;
    // What an agent did is kept from the next user, and not from the one who logs out or comes back.
    const owner = (login && currentUser()) || this.#owner;
    if (owner !== this.#owner) this.context.activity.entries = [];
    this.#owner = owner;
    this.endAll("The user logged out or changed, which ends this share.");
    this.changed();
    this.#confirmUser();
  }

  #retrace(): void {
    if (this.user === undefined) this.account = this.#engine.login();
  }

  protected override beforeShare(): void {
    this.verify();
    this.#followSignIn();
    if (this.#unconfirmed) this.endAll("The page did not say who is logged in.");
    this.#confirmUser();
    if (!this.shares.length) this.#retrace();
    this.#listed = true;
  }

  #confirmUser(): void {
    if (!this.#unconfirmed) return;
    this.#unconfirmed = false;
    this.link.reset();
    this.start().catch(console.error);
  }

  #restart(): void {
    this.#stopSaving();
    this.suspend("The session passed to another page.");
    this.link.reset();
    this.#restore(false);
    if (this.#wanted || this.needsRelay) this.start().catch(console.error);
  }

  #restore(fresh: boolean): void {
    const found = this.#store.take(fresh);
    const standing = found && this.#store.standing(sessionId(found.resume));
    const saved = standing === "stale" ? undefined : found;
    if (!saved) this.#store.reset();
    this.#restored = Date.now();
    this.#login = saved?.login ?? currentLogin();
    this.#owner = saved?.owner ?? (this.#login.slice(0, 22) || undefined);
    this.#unconfirmed = false;
    this.restore(saved);
    this.#listed = this.shares.length > 0 || !!saved?.untold;

    if (saved?.trace && this.shares.length) {
      this.account = { name: saved.account ?? "", key: saved.trace };
      this.#followAccount();
    } else if (this.shares.length) this.#retrace();
    this.verify();
    if (saved?.departure && wasReopened(saved.departure)) this.hold("reopened");
    if (standing === "unknown") this.hold("storage");
    this.#unconfirmed = !!saved?.declared && this.shares.length > 0 && this.user === undefined;
    this.#saving = true;
    this.credential = this.#kept.current();
    if (this.standing && !this.credential) this.signOut();
    this.save();
  }

  protected override save(): void {
    if (!this.#maySave) return;
    const expiries = this.shares.map((share) => share.expires);
    if (expiries.length || this.#store.recorded) this.#store.advance(this.id, Math.max(0, ...expiries));
    this.#write();
  }

  #write(): void {
    const departure = this.#departure;
    this.#unsaved = false;
    if (!this.#maySave) return;
    // Until its first share, a session has nothing that is worth the risk of two tabs with one identity.
    if (!this.#store.recorded || (this.isOver && !departure)) return void this.#store.clear();
    const pending = this.shares.filter((share) => share.pending).map((share) => share.token);
    const snapshot = this.snapshot();
    this.#store.write({
      ...snapshot,
      shares: snapshot.shares.filter(({ token }) => !pending.includes(token)),
      login: this.#login,
      declared: this.#declared,
      owner: this.#owner,
      trace: this.#declared ? undefined : this.account.key,
      account: this.account.name || undefined,
      untold: this.#listed && !this.shares.length && this.link.phase !== "ready",
      hidden: document.hidden,
      departure,
    });
  }

  #leave(reason: string, departure: Departure): void {
    const refused = this.isOver;
    if (this.link.phase === "ready") this.#listed = this.shares.length > 0;
    this.suspend(reason);
    leaveLastPage();
    if (this.#saving && !refused) this.#departure = departure;
    this.#saving = false;
    this.#write();
  }
}
