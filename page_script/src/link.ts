/** The page's connection to the relay, as a state machine with no I/O. `link.py` is the same machine, and draws it. */

import type { State } from "./api.ts";
import type { Cancel, Clock } from "./clock.ts";
import { Signal } from "./signals.ts";
import { HEARTBEAT, QUIET, RELAY, RENEW, REPEAT, SILENCE } from "./timeouts.ts";
import type { Connection, Listener, Transport, TransportName } from "./transport.ts";
import { pack, unpack } from "./wire/frames.ts";
import { type ControlReply, type Header, read, type ToApp, type Welcome } from "./wire/headers.ts";
import type { Json } from "./wire/jsonrpc.ts";
import { VERSION } from "./wire/limits.ts";
import { randomId } from "./wire/tokens.ts";

const SHORTEST_PAUSE = 50;
const LONGEST_PAUSE = 5000;

/** Each phase but the first and the last has one timer, which leads out of it. While syncing, a `hello` is unanswered. */
type Phase = "idle" | "dialing" | "syncing" | "ready" | "backoff" | "closed";

/** The session, as the link sees it. */
export interface LinkOwner {
  /** The payload of `hello`. */
  row(): Json & { shares: Json };
  receive(header: ToApp, payload: string): void;
  /** Takes the payload of the latest `welcome`. */
  welcomed(payload: string): void;
  /** The relay refuses the sign-in. The owner stops the link, or has it dial again. */
  refused(why: string, message: string): void;
}

/**
 * Reconnects until it is stopped or refused, and keeps the relay's row up to date. It is the `Listener` of its one
 * connection. Every timer and event runs under `#supervise`, so an exception costs that connection and never the link.
 */
export class Link implements Listener {
  phase: Phase = "idle";
  /** What the user is shown. It stays `connected` while an old connection is replaced. */
  state: State = "connecting";
  problem: string | undefined;
  /** What the link runs over, while it is connected. */
  transport: TransportName | undefined;
  /** Fires when `state`, `problem` or `transport` has changed. */
  readonly changed = new Signal();
  readonly #progressed = new Signal();
  readonly #owner: LinkOwner;
  readonly #transport: Transport;
  readonly #clock: Clock;
  #connection: Connection | undefined;
  #cancelTimer: Cancel | undefined;
  #opened = 0;
  #pause = 0;
  #unanswered = 0;
  #rev = 0;
  #written = 0;
  /** The row is up to date once a revision at least this high is written. */
  #wanted = 1;
  #answers = new Map<unknown, ControlReply | undefined>();
  /** When each unanswered revision was sent. */
  #hellos = new Map<number, number>();
  #skew: number | undefined;
  #heard = 0;
  #pings = 0;
  #cancelWatchdog: Cancel | undefined;

  constructor(owner: LinkOwner, transport: Transport, clock: Clock) {
    this.#owner = owner;
    this.#transport = transport;
    this.#clock = clock;
  }

  /** The relay's time: never earlier, and later by the way of one `hello`. Until a relay tells it, the page's. */
  relayNow = (): number => (this.#skew === undefined ? this.#clock.now() : this.#clock.steady() + this.#skew);

  start(): void {
    if (this.phase !== "idle" && this.phase !== "closed") return;
    this.#report("connecting");
    this.#supervise(this.#dial);
  }

  stop(problem: string): void {
    this.#disconnect("closed");
    this.#report("closed", problem);
  }

  /** Goes back to before `start`. `problem` says what it waits for. */
  reset(problem?: string): void {
    this.#disconnect("idle");
    this.#report("connecting", problem);
  }

  /** Leaves the connection, because a socket serves one session. */
  redial(): void {
    if (this.phase !== "idle" && this.phase !== "closed") this.#supervise(this.#dial);
  }

  /** Frames sent while there is no connection are dropped: whoever waits for them asks again. */
  send = (frame: string): void => {
    if (this.phase !== "dialing") this.#connection?.send(frame);
  };

  /** Rewrites the row now, which also tells whether the connection is alive. */
  announce(): void {
    this.#wanted = this.#rev + 1;
    // Frequent changes must not put off noticing that the relay is silent.
    if (this.phase === "syncing" || this.phase === "ready") this.#supervise(() => this.#hello(true));
    else if (this.phase === "backoff") this.#supervise(this.#dial);
  }

  /** Waits until the row holds what was last announced. */
  written(timeout?: number): Promise<void> {
    const wanted = this.#wanted;
    return this.until(() => this.#written >= wanted, timeout);
  }

  /** Asks for a pairing code until the relay answers. */
  async requestCode(resume: string, share: string): Promise<string> {
    const id = randomId();
    let cancel: Cancel | undefined;
    const ask = () => {
      cancel = this.#clock.callLater(REPEAT, ask);
      this.send(pack({ t: "code", id, resume, share }));
    };
    this.#answers.set(id, undefined);
    try {
      ask();
      await this.until(() => this.#answers.get(id));
      const answer = this.#answers.get(id) as ControlReply;
      if (answer.t === "error") throw Error(answer.message);
      return answer.code;
    } finally {
      cancel?.();
      this.#answers.delete(id);
    }
  }

  opened(): void {
    this.#opened = this.#clock.now();
    this.#unanswered = 0;
    this.#wanted = this.#rev + 1;
    this.#hellos.clear();
    this.#supervise(this.#hello);
  }

  received(frame: string): void {
    this.#supervise(() => this.#onFrame(frame));
  }

  closed(problem: string, final?: boolean): void {
    this.#supervise(() => (final ? this.stop(problem) : this.#fail(problem)));
  }

  /** Rejects, with the reason, if the link closes or `timeout` passes first. */
  until(ready: () => unknown, timeout = RELAY): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (late?: boolean) => {
        if (ready()) resolve();
        else if (late || this.phase === "closed") reject(Error(this.problem ?? this.#transport.timedOut));
        else return;
        cancel();
        unsubscribe();
      };
      const cancel = this.#clock.callLater(timeout, () => check(true));
      const unsubscribe = this.#progressed.subscribe(check);
      check();
    });
  }

  #enter(phase: Phase, delay = 0, then?: () => void): void {
    this.#cancelTimer?.();
    this.phase = phase;
    this.#cancelTimer = then && this.#clock.callLater(delay, () => this.#supervise(then));
  }

  #supervise(step: () => void): void {
    try {
      step();
    } catch (problem) {
      console.error("Pagewire: the link failed, and will connect again.", problem);
      this.#fail(`The link failed: ${problem}`);
    }
  }

  #dial = (): void => {
    this.#disconnect("dialing", RELAY, () => this.#fail(this.#transport.timedOut));
    this.#connection = this.#transport.connect(this);
  };

  #disconnect(phase: Phase, delay?: number, then?: () => void): void {
    const connection = this.#connection;
    this.#connection = undefined;
    this.#enter(phase, delay, then);
    this.#pings = 0;
    this.#watch(0);
    connection?.close();
  }

  #fail(problem: string): void {
    if (this.phase === "closed") return;
    this.#pause = Math.min(this.#pause * 1.6 + SHORTEST_PAUSE, LONGEST_PAUSE);
    this.#disconnect("backoff", (this.#pause * (1 + Math.random())) / 2, this.#dial);
    this.#report(this.state === "connecting" ? "connecting" : "reconnecting", problem);
  }

  #hello = (keepTimer = false): void => {
    this.#rev = Math.max(this.#rev + 1, this.#clock.now());
    if (!(keepTimer && this.phase === "syncing")) this.#enter("syncing", REPEAT, this.#onSilence);
    this.#hellos.set(this.#rev, this.#clock.steady());
    this.send(pack({ t: "hello", v: VERSION, rev: this.#rev }, JSON.stringify(this.#owner.row())));
  };

  #onSilence = (): void => {
    // Tries are counted and not timed, because a hidden tab's timers may run a minute late.
    if (++this.#unanswered * REPEAT < SILENCE) this.#hello();
    else this.#fail(this.#transport.timedOut);
  };

  #watch(delay: number): void {
    this.#cancelWatchdog?.();
    this.#cancelWatchdog = delay ? this.#clock.callLater(delay, () => this.#supervise(this.#onQuiet)) : undefined;
  }

  /** A socket whose path has died looks open, and only this end can replace it. */
  #onQuiet = (): void => {
    const quiet = this.#clock.now() - this.#heard;
    if (!this.#pings && quiet >= 0 && quiet < QUIET) this.#watch(QUIET - quiet);
    else if (this.#pings++ * REPEAT < SILENCE) {
      this.#watch(REPEAT);
      this.send(pack({ t: "ping" }));
    } else this.#fail(this.#transport.timedOut);
  };

  #onHeartbeat = (): void => (this.#clock.now() < this.#opened + RENEW ? this.announce() : this.#dial());

  #onFrame(frame: string): void {
    // On a slow link, an answer may be queued behind other frames.
    this.#heard = this.#clock.now();
    // A timer that a message sets runs on time in a hidden tab, where one that a timer sets may not.
    if (this.#pings) this.#watch(QUIET);
    this.#unanswered = this.#pings = 0;
    let header: Header | undefined;
    let payload: string;
    try {
      const [raw, rest] = unpack(frame);
      [header, payload] = [read(raw), rest];
    } catch {
      // API Gateway writes messages of its own, such as when it throttles.
      return void console.warn("Pagewire: ignored a message that is not a frame.");
    }
    switch (header?.t) {
      case "req":
      case "ack":
      case "cancel":
        return void this.#owner.receive(header, payload);
      case "welcome":
        return void this.#onWelcome(header, payload);
      case "stale":
        if (header.rev <= this.#rev) return;
        this.#rev = header.rev;
        return void this.announce();
      case "replaced":
        if (header.rev > this.#rev) this.stop("Another tab or copy of this app took over the session.");
        return;
      case "error":
      case "coded":
        if (header.t === "error" && header.signin) this.#owner.refused(header.signin, header.message);
        else if (header.t === "error" && /^(key|version)$/.test(header.why)) this.stop(header.message);
        else if (this.#answers.has(header.id)) this.#answers.set(header.id, header);
        this.#progressed.emit();
    }
  }

  #onWelcome({ rev, now }: Welcome, payload: string): void {
    const sent = this.#hellos.get(rev);
    this.#hellos.delete(rev);
    if (now && sent !== undefined) this.#skew = now - sent;
    if (rev >= this.#written) {
      this.#owner.welcomed(payload);
      if (this.phase === "dialing") return;
    }
    this.#pause = 0;
    this.#written = Math.max(this.#written, rev);
    if (this.phase === "syncing" && rev >= this.#wanted) {
      const shared = Object.keys(this.#owner.row().shares).length;
      // A relay that does not tell the time does not answer pings.
      this.#watch(shared && now ? QUIET : 0);
      this.#enter("ready", shared ? HEARTBEAT : 4 * HEARTBEAT, this.#onHeartbeat);
    }
    this.#report("connected");
  }

  #report(state: State, problem?: string): void {
    const transport = state === "connected" ? this.#transport.name : undefined;
    if (state !== this.state || problem !== this.problem || transport !== this.transport) {
      this.transport = transport;
      this.state = state;
      this.problem = problem;
      this.changed.emit();
    }
    this.#progressed.emit();
  }
}
