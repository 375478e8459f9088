/** An app's session on a relay: it joins the link to the gate, and makes shares. It uses nothing of the browser. */

import { Account, ending } from "./account.ts";
import { ActivityLog } from "./activity.ts";
import type { Activity, Doubt, ShareOptions } from "./api.ts";
import type { Backend } from "./backend.ts";
import type { Cancel, Clock } from "./clock.ts";
import { ExpiryClock } from "./expiry.ts";
import type { GateContext } from "./gate/context.ts";
import { Gate } from "./gate/gate.ts";
import type { Memories } from "./gate/traffic.ts";
import { Link, type LinkOwner } from "./link.ts";
import { Questions } from "./questions.ts";
import { checkTerms, expiry, type LiveShare, liveShare, type ShareOwner, type Terms } from "./shares.ts";
import { Signal } from "./signals.ts";
import { REPEAT, TICK } from "./timeouts.ts";
import type { Transport } from "./transport.ts";
import { Exchanges } from "./wire/exchanges.ts";
import type { ToApp } from "./wire/headers.ts";
import { MAX_SHARES } from "./wire/limits.ts";
import { LEVELS, NO_POLICY } from "./wire/policy.ts";
import type { Standing } from "./wire/standing.ts";
import { randomId, sessionId } from "./wire/tokens.ts";

const REDRAW = 100;

/** What brings back a session and its URLs. It holds their secrets. */
export interface Snapshot {
  resume: string;
  shares: (Terms & { channels: Memories })[];
  activity: Activity[];
  paused: boolean;
  skew?: number;
  standing?: Standing;
}

export interface SessionOptions {
  relay: string;
  key?: string;
  backend: Backend;
  transport: Transport;
  clock: Clock;
  /** Milliseconds on a clock that nobody can set. Without it, a jump of `clock` counts as time that passed. */
  uptime?: () => number;
}

/** One identity on the relay. Call `restore` first, then `tick` and `link.start`. */
export class RelaySession extends Account implements ShareOwner, LinkOwner {
  id = "";
  readonly relay: string;
  readonly clock: Clock;
  readonly context: GateContext;
  /** The highest revision that a front has named. The link repeats its `hello` until that is answered. */
  #announcedPolicy = 0;
  readonly link: Link;
  /** Fires at once for a new question, and otherwise at most ten times a second. */
  readonly listeners = new Signal();
  protected user: string | null | undefined;
  readonly #key: string | undefined;
  readonly #backend: Backend;
  readonly #expiries: ExpiryClock;
  #resume = "";
  #gate!: Gate;
  #exchanges!: Exchanges;
  #cancelRedraw: Cancel | undefined;
  #cancelTick: Cancel | undefined;

  constructor({ relay, key, backend, transport, clock, uptime }: SessionOptions) {
    super();
    this.relay = relay;
    this.clock = clock;
    this.#key = key;
    this.#backend = backend;
    this.#expiries = new ExpiryClock(clock, uptime, () => this.shares);
    const questions = new Questions(clock, this.changed);
    const activity = new ActivityLog(clock, this.changed);
    this.context = {
      clock,
      questions,
      activity,
      verify: () => this.verify(),
      paused: false,
      policy: NO_POLICY,
      revision: 0,
      renew: () => this.link.announce(),
      policyChanged: new Signal(),
    };
    this.link = new Link(this, transport, clock);
    this.link.changed.subscribe(() => {
      // No answer could reach a host any more.
      if (this.link.state === "closed") this.#gate.suspend("The app lost its session.");
      this.changed();
    });
  }

  get shares(): LiveShare[] {
    return this.#gate.shares;
  }

  /** Begins a new load: of the saved session if there is one, and else of a new one. */
  restore(saved?: Snapshot): void {
    this.#resume = saved?.resume ?? randomId();
    this.id = sessionId(this.#resume);
    this.context.activity.entries = saved?.activity ?? [];
    this.context.paused = !!saved?.paused;
    this.#expiries.reset(saved?.skew);
    this.restoreAccount(saved?.standing);
    this.#gate = new Gate(this.context, () => this.sharesChanged());
    this.#exchanges = new Exchanges(
      randomId(),
      this.link.send,
      (exchange, body) => this.#gate.serve(exchange, body),
      this.clock,
      this.link.relayNow,
    );
    for (const terms of saved?.shares ?? []) {
      const share = liveShare(terms, this);
      this.conform(share);
      if (this.clock.now() < share.expires) this.#gate.add(share, this.#backend, terms.channels);
    }
    this.changed();
  }

  /** Ends all that is open and stops the link. The shares live on, for a later load to `restore`. */
  suspend(reason: string): void {
    this.#expiries.noticeJump();
    this.#gate.suspend(reason);
    this.#exchanges.drain();
    this.link.stop(reason);
  }

  snapshot(): Snapshot {
    const shares = this.shares.map((share) => {
      const { token, name, access, expires, always, waiting, since } = share;
      return { token, name, access, expires, always, waiting, since, channels: this.#gate.memories(share) };
    });
    const { activity, paused } = this.context;
    const { standing } = this;
    return { resume: this.#resume, shares, activity: activity.entries, paused, skew: this.#expiries.skew, standing };
  }

  /** Checks every deadline, now and then once a second until the session is closed. */
  tick(): void {
    this.#cancelTick = this.clock.callLater(TICK, () => this.tick());
    try {
      this.sweep();
    } catch (thrown) {
      console.error("Pagewire: could not check the session's deadlines, and will try again.", thrown);
    }
  }

  protected sweep(): void {
    this.#followClock();
    this.verify();
    this.conformAll();
    this.#exchanges.sweep();
    this.#gate.sweep();
  }

  /** Runs before shares are used. A subclass ends here those that must not go on. */
  protected verify(): void {}

  async share({ name = "Agent", access, expiresIn }: ShareOptions = {}): Promise<LiveShare> {
    if (access !== undefined && !LEVELS.includes(access))
      throw new TypeError('access must be "read", "ask" or "full".');
    if (this.shares.length >= MAX_SHARES) throw new RangeError(`A session can have ${MAX_SHARES} shares.`);
    this.#followClock();
    const expires = expiry(this.clock, expiresIn);
    const check = () => checkTerms(this.policy, access ?? "read", expiresIn ?? 0);
    check();
    this.beforeShare();
    const share = liveShare(
      { token: this.id + randomId(), name: String(name), access: access ?? "ask", expires, always: [] },
      this,
    );
    share.pending = true;
    this.conform(share);
    this.#gate.add(share, this.#backend, []);
    this.sharesChanged();
    try {
      await this.link.written();
      if (this.#expiries.skew === undefined && this.#syncClock()) await this.link.written();
      // The relay's answer may have brought another policy, or another person.
      check();
      if (!share.token.startsWith(this.id)) throw Error(ending("other"));
    } catch (problem) {
      this.#gate.end(share, "The relay did not take this share.");
      throw problem;
    }
    share.pending = false;
    this.save();
    this.changed();
    return share;
  }

  /** Runs once a new share's options have proved sound. */
  protected beforeShare(): void {}

  /** Runs at once after each change that a later load must not miss. */
  protected save(): void {}

  /** Refuses every share's hosts until its user confirms it. */
  protected hold(doubt: Doubt): void {
    // Whoever confirms must above all know that the login may have changed.
    const shares = this.shares.filter(({ waiting }) => !waiting || (doubt === "login" && waiting !== doubt));
    if (!shares.length) return;
    for (const share of shares) share.waiting = doubt;
    this.save();
    this.#gate.stop("The user must confirm that this share goes on.");
    this.changed(true);
  }

  confirm(share: LiveShare): void {
    this.#require(share).waiting = undefined;
    this.save();
    this.changed();
  }

  pause(paused: boolean): void {
    this.context.paused = paused;
    this.save();
    this.changed();
  }

  async code(share: LiveShare): Promise<string> {
    return this.link.requestCode(this.#resume, this.#require(share).digest);
  }

  async extend(share: LiveShare, expires: number): Promise<void> {
    this.#followClock();
    // A page that was in the browser's cache may hold an earlier object for this share.
    const live = this.#require(share);
    const before = live.expires;
    const set = (time: number) => {
      live.expires = time;
      this.conform(live);
      share.expires = live.expires;
      this.sharesChanged();
    };
    const check = () => checkTerms(this.policy, "read", expires > live.latest ? Infinity : 0);
    check();
    set(expires);
    await this.link
      .written()
      .then(check)
      .catch((problem) => {
        // Whoever is told that it failed must find the share as it was.
        set(before);
        throw problem;
      });
  }

  async revoke(share: LiveShare): Promise<void> {
    this.#gate.end(share, "The user revoked this share.");
    await this.#tellRelay();
  }

  stop(): void {
    this.#gate.stop("The user stopped the agent.");
  }

  async close(): Promise<void> {
    this.#cancelTick?.();
    this.endAll("The page closed its session.");
    await this.#tellRelay();
    this.link.stop("The session is closed.");
  }

  protected end(share: LiveShare, reason: string): void {
    this.#gate.end(share, reason);
  }

  protected renewIdentity(): void {
    this.#resume = randomId();
    this.id = sessionId(this.#resume);
  }

  protected endAll(reason: string): void {
    for (const share of this.shares) this.#gate.end(share, reason);
  }

  /** The page opens a dialog of the browser, or has closed it. */
  protected blocked = (open: boolean): void => this.#exchanges.block(open);

  row(): ReturnType<LinkOwner["row"]> {
    return {
      resume: this.#resume,
      load: this.#exchanges.load,
      key: this.#key ?? null,
      kind: "page",
      user: this.user ?? null,
      signin: this.credential ?? null,
      shares: Object.fromEntries(this.shares.map((share) => [share.digest, this.#expiries.onRelay(share.expires)])),
      access: Object.fromEntries(this.shares.map((share) => [share.digest, share.access])),
      relayTime: this.#expiries.skew !== undefined,
    };
  }

  receive(header: ToApp, payload: string): void {
    this.#followClock();
    const revision = (header.t === "ack" && header.policy) || 0;
    if (revision > Math.max(this.context.revision, this.#announcedPolicy)) {
      this.#announcedPolicy = revision;
      this.link.announce();
    }
    this.#exchanges.receive(header, payload);
  }

  changed = (urgent?: boolean): void => {
    // A host waits on a question, and a hidden tab's timers run late.
    if (urgent) queueMicrotask(this.#tellListeners);
    else this.#cancelRedraw ??= this.clock.callLater(REDRAW, this.#tellListeners);
  };

  #tellListeners = (): void => {
    this.#cancelRedraw?.();
    this.#cancelRedraw = undefined;
    this.listeners.emit();
  };

  /** The page checks every request itself, so a revocation holds whether or not the relay is there. */
  async #tellRelay(): Promise<void> {
    if (this.link.state === "connected") await this.link.written(REPEAT).catch(() => {});
  }

  #require({ token }: LiveShare): LiveShare {
    const share = this.#gate.live(token);
    if (!share) throw new Error("This share has expired or was revoked.");
    return share;
  }

  #followClock(): void {
    if (this.#expiries.noticeJump()) this.sharesChanged();
    else if (!this.#expiries.synced && this.link.phase === "ready") this.#syncClock();
  }

  /** True if the relay had to be told the expiries again. */
  #syncClock(): boolean {
    const wrong = this.#expiries.sync(this.link.relayNow());
    if (wrong) this.sharesChanged();
    else if (this.shares.length) this.save();
    return wrong;
  }

  protected sharesChanged(): void {
    this.save();
    this.#exchanges.withdraw((token) => this.#gate.live(token));
    this.link.announce();
    this.changed();
  }
}
