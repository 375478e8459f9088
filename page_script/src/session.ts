/** A tab's session on a relay: its shares, and all that flows through them. */

import type { Activity, ShareOptions } from "./api.ts";
import type { Backend } from "./channel.ts";
import type { Desk } from "./desk.ts";
import { encode } from "./gate/call.ts";
import { Guard } from "./gate/guard.ts";
import type { Memory } from "./gate/legacy.ts";
import { Traffic } from "./gate/traffic.ts";
import { error, INTERNAL_ERROR } from "./jsonrpc.ts";
import { onLeave } from "./leaving.ts";
import { Link } from "./link.ts";
import { currentLogin, declareUser, isLoginOf } from "./login.ts";
import { expiry, type Grant, grant, type Owner, type Terms } from "./share.ts";
import { recall, store } from "./storage.ts";
import { type Exchange, Exchanges } from "./wire/exchanges.ts";
import { MAX_SHARES } from "./wire/limits.ts";
import { randomId, sessionId } from "./wire/tokens.ts";

const FORMAT = 1;
const BRIEFLY = 2000;
/** How long a page watches for the state of the one before it. */
const HANDOVER = 10_000;

/** What one load of a page leaves for the next. */
interface Saved {
  format: number;
  resume: string;
  login: string;
  declared: boolean;
  shares: (Terms & { channels: [string, Memory][] })[];
  activity: Activity[];
  paused: boolean;
}

export class RelaySession implements Owner {
  desk: Desk;
  link: Link;
  id = "";
  #relay: string;
  #backend: Backend;
  #slot: string;
  #resume = "";
  #restored = 0;
  #user: string | null | undefined;
  #login = "";
  /** The shares were made under a declared login, and this load has not yet said who is logged in. */
  #unconfirmed = false;
  #traffic = new Map<string, Traffic>();
  #exchanges!: Exchanges;
  #ended = new AbortController();

  constructor(relay: string, key: string | undefined, backend: Backend, desk: Desk, user?: string | null) {
    if (user !== undefined) declareUser(user);
    this.#user = user;
    this.desk = desk;
    this.#relay = relay;
    this.#backend = backend;
    // Frames of one origin share a tab's storage.
    this.#slot = `pagewire:${relay}:${window === top ? "" : location.pathname}`;
    this.link = new Link(relay, {
      row: () => ({
        resume: this.#resume,
        load: this.#exchanges.load,
        key: key ?? null,
        kind: "page",
        user: this.#user ?? null,
        shares: Object.fromEntries(this.shares.map((share) => [share.digest, Math.ceil(share.expires / 1000)])),
      }),
      receive: (header, payload) => this.#exchanges.receive(header, payload, Date.now()),
      changed: () => this.desk.changed(),
    });
    this.#restore();

    const ticker = setInterval(() => this.#sweep(), 1000);
    const stay = onLeave((reason) => this.#leave(reason));
    const on = (type: string, listener: (event: Event) => void) => addEventListener(type, listener, this.#ended);
    this.#ended.signal.onabort = () => {
      clearInterval(ticker);
      stay();
    };
    on("storage", () => this.#sweep());
    on("online", () => this.link.announce());
    on("visibilitychange", () => document.hidden || this.link.announce());
    on("pageshow", (event) => (event as PageTransitionEvent).persisted && this.#restart());
  }

  #restart(): void {
    this.link.hangUp();
    this.link.report("connecting");
    this.#restore();
    this.start().catch(console.error);
  }

  get shares(): Grant[] {
    return [...this.#traffic.values()].map(({ guard }) => guard.share);
  }

  /** Resolves after the first attempt to reach the relay. Rejects if the relay refuses this page. */
  async start(): Promise<void> {
    // Hosts already have this session's URLs, so let the page register its tools before their calls arrive.
    if (this.#traffic.size && document.readyState !== "complete") {
      await new Promise((resolve) => {
        addEventListener("load", resolve);
        setTimeout(resolve, BRIEFLY);
      });
    }
    if (this.#ended.signal.aborted) return;
    if (this.#unconfirmed) return void this.link.report("connecting", "Waiting for the page to say who is logged in.");
    void this.link.start();
    const { link } = this;
    await link.until(() => link.state === "connected" || (link.state !== "closed" && link.problem), 2 ** 30);
  }

  /** The saved state exists only between unload and load, so a duplicated tab finds none. */
  #restore(): void {
    const found: Saved | undefined = JSON.parse(recall("sessionStorage", this.#slot) ?? "null");
    const saved = found?.format === FORMAT ? found : undefined;
    store("sessionStorage", this.#slot);
    this.#restored = Date.now();
    this.#resume = saved?.resume ?? randomId();
    this.id = sessionId(this.#resume);
    this.#login = saved?.login ?? currentLogin();
    this.#exchanges = new Exchanges(randomId(), this.link.send, (exchange, body) => this.#serve(exchange, body));
    this.desk.activity = saved?.activity ?? [];
    this.desk.paused = !!saved?.paused;
    this.#traffic.clear();
    for (const terms of saved?.shares ?? []) this.#add(grant(terms, this.#relay, this), terms.channels);
    this.#sweep();
    this.#unconfirmed = !!saved?.declared && this.#traffic.size > 0 && this.#user === undefined;
  }

  #leave(reason: string): void {
    for (const question of this.desk.questions) if (question.kind === "pair") question.answer("deny");
    const shares = [...this.#traffic.values()].map((traffic) => {
      traffic.close(reason, "reload");
      const { token, name, access, expires, always } = traffic.guard.share;
      return { token, name, access, expires, always, channels: [...traffic.memories] };
    });
    const declared = this.#unconfirmed || this.#user !== undefined;
    const { activity, paused } = this.desk;
    const saved: Saved = {
      format: FORMAT,
      resume: this.#resume,
      login: this.#login,
      declared,
      shares,
      activity,
      paused,
    };
    if (this.link.state !== "closed") store("sessionStorage", this.#slot, JSON.stringify(saved));
    this.link.stop(reason);
  }

  setUser(user: string | null): void {
    declareUser(user);
    this.#checkLogin();
    this.#user = user;
    this.link.announce();
    this.#confirm();
  }

  #confirm(): void {
    if (!this.#unconfirmed) return;
    this.#unconfirmed = false;
    this.link.report("connecting");
    this.start().catch(console.error);
  }

  #checkLogin(): void {
    const login = currentLogin();
    if (login === this.#login) return;
    this.#login = login;
    if (this.#user && !isLoginOf(this.#user)) this.#user = null;
    this.#endAll("The user logged out or changed, which ends this share.");
    this.desk.activity = [];
    this.desk.changed();
    this.#confirm();
  }

  async share({ name = "Agent", access = "ask", expiresIn }: ShareOptions = {}): Promise<Grant> {
    if (!["read", "ask", "full"].includes(access)) throw new TypeError('access must be "read", "ask" or "full".');
    if (this.#traffic.size >= MAX_SHARES) throw new RangeError(`A session can have ${MAX_SHARES} shares.`);
    const expires = expiry(expiresIn);
    this.#checkLogin();
    if (this.#unconfirmed) this.#endAll("");
    this.#confirm();
    const token = this.id + randomId();
    const share = grant({ token, name: String(name), access, expires, always: [] }, this.#relay, this);
    this.#add(share, []);
    this.#sharesChanged();
    await this.link.written().catch((problem) => {
      this.#end(share, "");
      throw problem;
    });
    return share;
  }

  async code(share: Grant): Promise<string> {
    this.#require(share);
    return String((await this.link.request({ t: "code", resume: this.#resume, share: share.digest })).code);
  }

  async extend(share: Grant, expires: number): Promise<void> {
    // A page that was in the browser's cache may hold an earlier object for this share.
    share.expires = this.#require(share).expires = expires;
    this.#sharesChanged();
    await this.link.written();
  }

  async revoke(share: Grant): Promise<void> {
    this.#end(share, "The user revoked this share.");
    await this.#tellRelay();
  }

  stop(): void {
    for (const traffic of this.#traffic.values()) traffic.stop("The user stopped the agent.");
  }

  async close(): Promise<void> {
    this.#ended.abort();
    this.#endAll("The page closed its session.");
    await this.#tellRelay();
    this.link.stop("The session is closed.");
  }

  /** The page checks every request itself, so a revocation holds whether or not the relay is there. */
  async #tellRelay(): Promise<void> {
    if (this.link.state === "connected") await this.link.written(BRIEFLY).catch(() => {});
  }

  #live(token: string): Traffic | undefined {
    // Another tab's `storage` event may still be on its way, or held back because this tab was frozen.
    this.#checkLogin();
    const traffic = this.#traffic.get(token);
    return traffic && Date.now() < traffic.guard.share.expires ? traffic : undefined;
  }

  #require({ token }: Grant): Grant {
    const traffic = this.#live(token);
    if (!traffic) throw new Error("This share has expired or was revoked.");
    return traffic.guard.share;
  }

  #add(share: Grant, memories: [string, Memory][]): void {
    this.#traffic.set(share.token, new Traffic(new Guard(share, this.#backend, this.desk), memories));
  }

  #end(share: Grant, reason: string): void {
    const traffic = this.#traffic.get(share.token);
    this.#traffic.delete(share.token);
    traffic?.close(reason, "share");
    for (const question of this.desk.questions) if (question.share.id === share.id) question.answer("deny");
    this.#sharesChanged();
  }

  #endAll(reason: string): void {
    for (const share of this.shares) this.#end(share, reason);
  }

  #sharesChanged(): void {
    this.link.announce();
    this.desk.changed();
  }

  #serve(exchange: Exchange, body: string): void {
    try {
      if (exchange.envelope.kind === "pair") return void this.#pair(exchange);
      const traffic = this.#live(exchange.envelope.token);
      if (traffic) traffic.serve(exchange, body);
      else exchange.finish("share");
    } catch (problem) {
      console.error(problem);
      exchange.finish("error", encode(error(undefined, INTERNAL_ERROR, "The page could not serve this request.")));
    }
  }

  async #pair(exchange: Exchange): Promise<void> {
    const { share: digest, check, source } = exchange.envelope;
    const share = this.shares.find((candidate) => candidate.digest === digest);
    const keep = (withdraw: () => void) => {
      exchange.onCancel = withdraw;
    };
    const reply = share && (await this.desk.ask(share, { kind: "pair", check, source }, keep));
    if (!share || !this.#live(share.token)) exchange.finish("share");
    else if (reply === "once" || reply === "always") exchange.finish("ok", encode({ token: share.token }));
    else exchange.finish("denied");
  }

  #sweep(): void {
    const now = Date.now();
    // A page can show before the one that it follows has unloaded, as when it comes from the browser's cache.
    const unused = now < this.#restored + HANDOVER && !this.#traffic.size && this.link.state !== "closed";
    if (unused && recall("sessionStorage", this.#slot)) return void this.#restart();
    this.#checkLogin();
    this.#exchanges.sweep(now);
    for (const traffic of this.#traffic.values()) {
      if (now >= traffic.guard.share.expires) this.#end(traffic.guard.share, "This share expired.");
      else traffic.sweep(now);
    }
  }
}
