/** The app's end of exchanges: it joins requests, takes each once, and keeps replies until the front has them. */

import { type Envelope, unpackRequest } from "./envelope.ts";
import type { Fate } from "./failures.ts";
import { type Chunks, pack, split } from "./frames.ts";
import type { Ack, Req, ToApp } from "./headers.ts";
import type { Json } from "./jsonrpc.ts";
import { Lease } from "./lease.ts";
import { MAX_AUDITED, MAX_CHUNK, MAX_ENVELOPE, MAX_REQUEST, MAX_RESULT, MIB } from "./limits.ts";
import { Inbox, Outbox } from "./order.ts";
import { Seen } from "./seen.ts";
import { SendWindow } from "./window.ts";

export type End = "ok" | "error" | "denied" | "cancelled" | "share" | "channel" | "reload" | "idle";

/** Open for one share. */
export const MAX_EXCHANGES = 1000;
const MAX_OPEN = 4 * MAX_EXCHANGES;
const MAX_FINISHED = 1000;
const MAX_HELD = 64 * MIB;
const MAX_SENDERS = 20_000;
const MAX_CHUNKS = Math.floor((MAX_ENVELOPE + MAX_REQUEST) / (MAX_CHUNK - 3)) + 1;
const SENDER_MEMORY = 3600_000;
const UNPROBED = 90_000;

export const NOTHING = split("");

/** The page's clock, in milliseconds. `steady` never goes back. */
type Time = { now(): number; steady(): number };

/** One request and its reply. Whoever serves it sets `onCancel`, and calls `finish` once. */
export class Exchange {
  #owner: Exchanges;
  x: string;
  to = "";
  chunks: number;
  opened: number;
  heard = 0;
  deadline = 0;
  inbox = new Inbox<string>();
  /** The request so far, until it is whole. */
  parts: string[] | undefined = [];
  outbox: Outbox<[Json, string]>;
  lease: Lease;
  finished = false;
  /** Once the reply is dropped, the `why` that its front is told. */
  dropped: string | undefined;
  envelope!: Envelope;
  isStream = false;
  /** That of the last message. The header names it, so that the front need not read results. */
  ticket: string | undefined;
  /** How the user allowed the call, for the audit log. */
  approved: "once" | "always" | undefined;
  #page: Json = {};
  /** `expired` is true when the deadline passed, and false when the host or its front went away, even after `finish`. */
  onCancel = (_expired: boolean): void => this.finish("cancelled");

  constructor(owner: Exchanges, x: string, chunks: number, now: number) {
    this.#owner = owner;
    this.x = x;
    this.chunks = chunks;
    this.opened = now;
    this.outbox = new Outbox(owner.window, () => this.flush());
    this.lease = new Lease(owner.clock, () => this.report());
  }

  /** Sends a message ahead of the last. False if it is too large, or the host is too far behind. */
  emit = (message: Chunks): boolean => {
    if (this.finished || this.dropped || message.bytes > MAX_RESULT || this.outbox.held > MAX_RESULT) return false;
    this.#queue(message, {});
    return true;
  };

  /** Tells the audit log which of the app's pages this is for, and who is logged in there. */
  attribute(origin: string, user?: string): void {
    this.#page = { origin: origin.slice(0, MAX_AUDITED), user: user?.slice(0, MAX_AUDITED) };
  }

  /** `code` is that of a JSON-RPC error in `message`, and `fate` that of the call which this ends. */
  finish(end: End, message = NOTHING, code?: number, fate?: Fate): void {
    if (this.finished) return;
    if (!this.dropped)
      this.#queue(message, { end, code, fate, ...this.#page, ticket: this.ticket, approved: this.approved });
    this.finished = true;
    this.lease.end();
    this.#owner.retire(this);
    this.parts = undefined;
  }

  #queue({ chunks, bytes }: Chunks, last: Json): void {
    this.outbox.push(
      chunks.map((chunk, at) => [at < chunks.length - 1 ? { more: true } : last, chunk]),
      bytes,
    );
    this.flush();
  }

  flush(): void {
    for (const [i, [fields, chunk], mark] of this.outbox.due()) this.#send("res", { i, ...fields, mark }, chunk);
  }

  /** Tells the front how far the request is, and asks it for what this end waits for. */
  report(probed?: boolean, blocked?: boolean): void {
    const { count: n, echo, early } = this.inbox;
    const have = probed && this.parts ? early : undefined;
    this.#send("got", { n, echo, have, mark: this.outbox.mark(), since: this.lease.since, blocked });
  }

  /** Sends no more of the reply. */
  drop(why: string): void {
    this.dropped = why;
    this.outbox.close();
    this.#send("no", { why });
  }

  #send(t: string, fields: Json, chunk?: string): void {
    this.#owner.send(pack({ t, x: this.x, to: this.to, ...fields }, chunk));
  }
}

/** Turns frames into calls of `serve`. `relayNow` gives the relay's time. */
export class Exchanges {
  readonly load: string;
  readonly send: (frame: string) => void;
  readonly clock: Time;
  readonly window: SendWindow;
  readonly #relayNow: () => number;
  #serve: (exchange: Exchange, body: string) => void;
  #open = new Map<string, Exchange>();
  /** How many are being served, by their token. */
  #served = new Map<string | undefined, number>();
  #finished = new Map<string, [Exchange, size: number]>();
  #stored = 0;
  #senders = new Map<string, { seen: Seen; heard: number }>();

  constructor(
    load: string,
    send: (frame: string) => void,
    serve: (exchange: Exchange, body: string) => void,
    clock: Time,
    relayNow: () => number,
  ) {
    this.load = load;
    this.send = send;
    this.#serve = serve;
    this.clock = clock;
    this.#relayNow = relayNow;
    this.window = new SendWindow(() => clock.steady());
  }

  receive(header: ToApp, payload: string): void {
    const { t, x, to } = header;
    const now = this.clock.now();
    const [, name, digits] = /^(.{1,64})\.(\d{1,15})$/.exec(x) ?? [];
    if (header.load !== this.load) return void this.#refuse(header, "load");
    if (!name) return void this.#refuse(header, "frame");

    const sender = this.#senders.get(name) ?? { seen: new Seen(), heard: 0 };
    if (!sender.heard && this.#senders.size >= MAX_SENDERS) return;
    this.#senders.set(name, sender);
    sender.heard = now;
    if (t === "req") for (const number of header.done ?? []) this.#forget(`${name}.${number}`);

    let exchange = this.#open.get(x) ?? this.#finished.get(x)?.[0];
    if (!exchange) {
      if (sender.seen.has(Number(digits))) return void this.#refuse(header, "lost");
      if (t === "ack") return void this.send(pack({ t: "got", x, to, n: 0, echo: header.mark ?? 0, have: [] }));
      sender.seen.add(Number(digits));
      const of = t === "req" ? header.of : 1;
      if (!(of > 0 && of <= MAX_CHUNKS)) return void this.#refuse(header, "frame");
      if (this.#open.size >= MAX_OPEN || (of > 1 && (this.#arriving() + of) * MAX_CHUNK > MAX_HELD)) {
        return void this.#refuse(header, "busy");
      }
      exchange = new Exchange(this, x, of, now);
      this.#open.set(x, exchange);
    }
    exchange.to = to;
    exchange.heard = now;

    if (t !== "cancel" && header.mark) exchange.inbox.note(header.mark);
    if (exchange.dropped) this.#refuse(header, exchange.dropped);
    else if (t === "cancel") this.#cancel(exchange);
    else if (t === "ack") this.#acknowledge(exchange, header);
    else if (exchange.parts) this.#take(exchange, header, payload);
    else if (header.i === exchange.chunks - 1) this.#repeat(exchange);
  }

  #take(exchange: Exchange, header: Req, chunk: string): void {
    const { inbox, parts = [], heard } = exchange;
    let body: string;
    try {
      if (header.i >= exchange.chunks) throw new RangeError();
      parts.push(...inbox.add(header.i, chunk));
      exchange.deadline = heard + UNPROBED;
      if (header.by) exchange.lease.extend(this.clock.steady() + header.by - this.#relayNow());
      const whole = inbox.count === exchange.chunks;
      if ((!whole || header.mark) && inbox.ackDue()) exchange.report();
      if (!whole) return;
      [exchange.envelope, body] = unpackRequest(parts.join(""));
    } catch {
      this.#open.delete(exchange.x);
      return void this.#refuse(header, "frame");
    }
    const { token, ttl } = exchange.envelope;
    const served = this.#served.get(token) ?? 0;
    if (served >= MAX_EXCHANGES) {
      this.#open.delete(exchange.x);
      return void this.#refuse(header, "busy");
    }
    this.#served.set(token, served + 1);
    exchange.parts = undefined;
    exchange.deadline = heard + ttl;
    this.#serve(exchange, body);
  }

  #acknowledge(exchange: Exchange, { n, probe, echo, have, until }: Ack): void {
    this.window.paced = echo != null;
    exchange.outbox.ack(n, echo ?? 0, have);
    if (probe && !this.window.paced) exchange.outbox.rewind();
    if (probe) exchange.report(true);
    exchange.flush();
    if (until) exchange.lease.extend(until);
  }

  #cancel(exchange: Exchange): void {
    const { finished } = exchange;
    // On the old SSE transport a call outlives its exchange.
    exchange.onCancel(false);
    if (!exchange.outbox.allSent && exchange.finished) exchange.drop("lost");
    else if (finished) this.#repeat(exchange);
  }

  #repeat(exchange: Exchange): void {
    exchange.report();
    exchange.outbox.repeatLast();
    exchange.flush();
  }

  #refuse({ x, to }: ToApp, why: string): void {
    this.send(pack({ t: "no", x, to, why }));
  }

  #arriving(): number {
    return [...this.#open.values()].reduce((sum, { parts, chunks }) => sum + (parts ? chunks : 0), 0);
  }

  /** Keeps a finished exchange's reply for resends, dropping the oldest that were sent whole to make room. */
  retire(exchange: Exchange): void {
    this.#open.delete(exchange.x);
    if (!exchange.parts) {
      const { token } = exchange.envelope;
      const served = (this.#served.get(token) as number) - 1;
      if (served) this.#served.set(token, served);
      else this.#served.delete(token);
    }
    this.#stored += exchange.outbox.held;
    for (const [x, [old]] of this.#finished) {
      if (this.#finished.size < MAX_FINISHED && this.#stored <= MAX_HELD) break;
      if (old.outbox.allSent) this.#forget(x);
    }
    this.#finished.set(exchange.x, [exchange, exchange.outbox.held]);
  }

  #forget(x: string): void {
    const [exchange, size = 0] = this.#finished.get(x) ?? [];
    this.#stored -= size;
    this.#finished.delete(x);
    exchange?.outbox.close();
  }

  /** Stops the replies that are on their way for shares which have ended. */
  withdraw(isLive: (token: string) => unknown): void {
    const all = [...this.#open.values(), ...[...this.#finished.values()].map(([exchange]) => exchange)];
    const ended = all.filter(({ outbox, envelope }) => !outbox.allSent && envelope?.token && !isLive(envelope.token));
    // First, so that none of them gets the room that another leaves.
    for (const { outbox } of ended) this.window.waiting.delete(outbox);
    for (const exchange of ended) exchange.drop("share");
  }

  /** Tells the fronts that the page waits in a dialog of the browser and can answer nothing, or that this is over. */
  block(blocked: boolean): void {
    for (const exchange of this.#open.values()) {
      exchange.heard = this.clock.now();
      exchange.report(false, blocked);
    }
  }

  /** Sends all that waits for the window, because the socket is about to close. */
  drain(): void {
    this.window.paced = false;
    this.window.release(0);
  }

  sweep(): void {
    const now = this.clock.now();
    for (const exchange of this.#open.values()) {
      const needsFront = exchange.isStream || exchange.lease.since !== undefined;
      if (now >= exchange.deadline) exchange.onCancel(true);
      else if (needsFront && now >= exchange.heard + UNPROBED) exchange.onCancel(false);
    }
    for (const [x, [{ outbox, heard, deadline }]] of this.#finished) {
      // A reply stays for as long as the front asks for it, even past its deadline.
      if (now >= heard + UNPROBED && (now >= deadline || !outbox.allSent)) this.#forget(x);
    }
    for (const [name, { heard }] of this.#senders) if (now >= heard + SENDER_MEMORY) this.#senders.delete(name);
  }
}
