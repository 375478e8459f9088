/** The page's socket to the relay. It reconnects for ever, and keeps the relay's row up to date. */

import type { State } from "./api.ts";
import type { Json } from "./channel.ts";
import { pack, unpack } from "./wire/frames.ts";
import { VERSION } from "./wire/limits.ts";
import { randomId } from "./wire/tokens.ts";

const HEARTBEAT = 60_000;
const RENEW = 100 * 60_000;
const REPEAT = 2000;
const PATIENCE = 20_000;
const LONGEST_PAUSE = 5000;
/** Unanswered hellos before the socket is replaced. A count, because a hidden tab's timers may run a minute late. */
const TRIES = 5;

export interface App {
  row(): Json & { shares: Json };
  receive(header: Json, payload: string): void;
  changed(): void;
}

export class Link {
  state: State = "connecting";
  problem: string | undefined;
  #relay: string;
  #app: App;
  #socket: WebSocket | undefined;
  /** Stands for the current attempt, so that an older one finds itself outdated. */
  #attempt: object | undefined;
  #opened = 0;
  #timer = 0;
  #pause = 0;
  #unanswered = 0;
  #rev = 0;
  #written = 0;
  /** The row is up to date once a revision at least this high is written. */
  #wanted = 1;
  #answers = new Map<unknown, Json | undefined>();
  #waiting = new Set<() => void>();

  constructor(relay: string, app: App) {
    this.#relay = relay;
    this.#app = app;
  }

  /** Frames sent while there is no socket are dropped: whoever waits for them asks again. */
  send = (frame: string): void => {
    if (this.#socket?.readyState === 1) this.#socket.send(frame);
  };

  /** Opens a socket. It does nothing while one is open or opening. */
  async start(): Promise<void> {
    if (this.#attempt) return;
    const attempt = {};
    this.#attempt = attempt;
    if (this.state === "closed") this.report("connecting");
    this.#later(() => this.#retry(), PATIENCE);
    try {
      const health = await (await fetch(`${this.#relay}/health`, { cache: "no-store" })).json();
      if (this.#attempt !== attempt) return;
      if (health.originAllowed === false)
        return void this.stop(`The relay does not allow the origin ${location.origin}.`);
      const socket = new WebSocket(health.socket);
      this.#socket = socket;
      socket.onopen = () => {
        this.#opened = Date.now();
        this.#unanswered = 0;
        this.announce();
      };
      socket.onmessage = ({ data }) => this.#read(...unpack(data));
      socket.onclose = () => this.#retry();
    } catch {
      if (this.#attempt === attempt) this.#retry();
    }
  }

  stop(problem: string): void {
    this.hangUp();
    this.report("closed", problem);
  }

  hangUp(): void {
    clearTimeout(this.#timer);
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = this.#attempt = undefined;
  }

  #retry(): void {
    this.hangUp();
    this.#pause = this.state === "connected" ? 50 : Math.min(this.#pause * 1.6 + 50, LONGEST_PAUSE);
    this.#later(() => this.start(), this.#pause * (0.5 + Math.random() / 2));
    const problem = `Cannot reach the relay at ${this.#relay}. Check the network and the page's connect-src.`;
    this.report(this.state === "connecting" ? "connecting" : "reconnecting", problem);
  }

  #later(action: () => void, delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }

  /** Rewrites the row now, which also tells whether the socket is alive. */
  announce(): void {
    this.#wanted = this.#rev + 1;
    if (this.#socket?.readyState === 1) this.#hello();
  }

  #hello(): void {
    this.#rev = Math.max(this.#rev + 1, Date.now());
    this.send(pack({ t: "hello", v: VERSION, rev: this.#rev }, JSON.stringify(this.#app.row())));
    this.#later(() => (++this.#unanswered < TRIES ? this.#hello() : this.#retry()), REPEAT);
  }

  #beat(): void {
    if (Date.now() < this.#opened + RENEW) return void this.announce();
    this.hangUp();
    void this.start();
  }

  #read(header: Json, payload: string): void {
    const { t, id, why } = header;
    const rev = header.rev as number;
    if (t === "req" || t === "ack" || t === "cancel") this.#app.receive(header, payload);
    else if (t === "welcome") {
      this.#unanswered = 0;
      this.#written = Math.max(this.#written, rev);
      const shared = Object.keys(this.#app.row().shares).length;
      if (rev >= this.#wanted) this.#later(() => this.#beat(), shared ? HEARTBEAT : 4 * HEARTBEAT);
      this.report("connected");
    } else if (t === "stale" && rev > this.#rev) {
      this.#rev = rev;
      this.announce();
    } else if (t === "replaced" && rev > this.#rev) this.stop("Another tab took over this session.");
    else if (t === "error" && (why === "key" || why === "version")) this.stop(String(header.message));
    else if (this.#answers.has(id)) {
      this.#answers.set(id, header);
      this.report(this.state, this.problem);
    }
  }

  report(state: State, problem?: string): void {
    this.state = state;
    this.problem = problem;
    this.#app.changed();
    for (const check of this.#waiting) check();
  }

  /** Rejects, with the reason, if the link closes or `timeout` passes first. */
  until(ready: () => unknown, timeout = PATIENCE): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (late?: boolean) => {
        if (ready()) resolve();
        else if (late || this.state === "closed") reject(new Error(this.problem ?? "The relay did not answer."));
        else return;
        clearTimeout(timer);
        this.#waiting.delete(check);
      };
      const timer = setTimeout(check, timeout, true);
      this.#waiting.add(check);
      check();
    });
  }

  /** Waits until the row holds what was last announced. */
  written(timeout?: number): Promise<void> {
    const wanted = this.#wanted;
    return this.until(() => this.#written >= wanted, timeout);
  }

  /** Sends a control frame until it is answered. */
  async request(header: Json): Promise<Json> {
    const id = randomId();
    const ask = () => this.send(pack({ ...header, id }));
    const timer = setInterval(ask, REPEAT);
    this.#answers.set(id, undefined);
    try {
      ask();
      await this.until(() => this.#answers.get(id));
      const answer = this.#answers.get(id) as Json;
      if (answer.t === "error") throw new Error(String(answer.message));
      return answer;
    } finally {
      clearInterval(timer);
      this.#answers.delete(id);
    }
  }
}
