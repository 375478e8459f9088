/** The app's end of exchanges: it joins requests, takes each once, and keeps replies until the front has them. */

import { type Envelope, unpackRequest } from "./envelope.ts";
import type { Fate } from "./failures.ts";
import { type Chunks, pack, split } from "./frames.ts";
import type { ToApp } from "./headers.ts";
import type { Json } from "./jsonrpc.ts";
import { MAX_CHUNK, MAX_ENVELOPE, MAX_REQUEST, MAX_RESULT, MIB } from "./limits.ts";
import { Inbox, Outbox } from "./order.ts";
import { Seen } from "./seen.ts";

export type End = "ok" | "error" | "denied" | "cancelled" | "share" | "channel" | "reload" | "idle";

export const MAX_EXCHANGES = 1000;
const MAX_HELD = 64 * MIB;
const MAX_SENDERS = 20_000;
const MAX_CHUNKS = Math.floor((MAX_ENVELOPE + MAX_REQUEST) / (MAX_CHUNK - 3)) + 1;
const SENDER_MEMORY = 3600_000;
const UNPROBED = 90_000;
const CHUNK_OVERHEAD = 200;

export const NOTHING = split("");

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
  outbox = new Outbox<[Json, string]>();
  held = 0;
  finished = false;
  envelope!: Envelope;
  isStream = false;
  /** `expired` is true when the deadline passed, and false when the host or its front went away, even after `finish`. */
  onCancel = (_expired: boolean): void => this.finish("cancelled");

  constructor(owner: Exchanges, x: string, chunks: number, now: number) {
    this.#owner = owner;
    this.x = x;
    this.chunks = chunks;
    this.opened = now;
  }

  /** Sends a message ahead of the last. False if it is too large, or the host is too far behind. */
  emit = (message: Chunks): boolean => {
    if (this.finished || message.bytes > MAX_RESULT || this.held > MAX_RESULT) return false;
    this.#queue(message, {});
    return true;
  };

  /** `code` is that of a JSON-RPC error in `message`, and `fate` that of the call which this ends. */
  finish(end: End, message = NOTHING, code?: number, fate?: Fate): void {
    if (this.finished) return;
    this.#queue(message, { end, code, fate });
    this.finished = true;
    this.parts = undefined;
    this.#owner.retire(this);
  }

  #queue({ chunks }: Chunks, last: Json): void {
    chunks.forEach((chunk, at) => {
      this.outbox.push([at < chunks.length - 1 ? { more: true } : last, chunk]);
      this.held += chunk.length + CHUNK_OVERHEAD;
    });
    this.flush();
  }

  flush(): void {
    for (const [i, [marks, chunk]] of this.outbox.due()) {
      this.#owner.send(pack({ t: "res", x: this.x, to: this.to, i, ...marks }, chunk));
    }
  }

  acknowledge(count: number): void {
    for (const [, chunk] of this.outbox.ack(count)) this.held -= chunk.length + CHUNK_OVERHEAD;
  }
}

/** Turns frames into calls of `serve`. Times are milliseconds on any one clock. */
export class Exchanges {
  load: string;
  send: (frame: string) => void;
  #serve: (exchange: Exchange, body: string) => void;
  #open = new Map<string, Exchange>();
  #finished = new Map<string, [Exchange, size: number]>();
  #stored = 0;
  #senders = new Map<string, { seen: Seen; heard: number }>();

  constructor(load: string, send: (frame: string) => void, serve: (exchange: Exchange, body: string) => void) {
    this.load = load;
    this.send = send;
    this.#serve = serve;
  }

  receive(header: ToApp, payload: string, now: number): void {
    const { t, x, to } = header;
    const answer = (kind: string, fields: Json) => this.send(pack({ t: kind, x, to, ...fields }));
    const refuse = (why: string) => answer("no", { why });
    const [, name, digits] = /^(.{1,64})\.(\d{1,15})$/.exec(x) ?? [];
    if (header.load !== this.load) return void refuse("load");
    if (!name) return void refuse("frame");

    const sender = this.#senders.get(name) ?? { seen: new Seen(), heard: 0 };
    if (!sender.heard && this.#senders.size >= MAX_SENDERS) return;
    this.#senders.set(name, sender);
    sender.heard = now;
    if (t === "req") for (const number of header.done ?? []) this.#forget(`${name}.${number}`);

    let exchange = this.#open.get(x) ?? this.#finished.get(x)?.[0];
    if (!exchange) {
      if (sender.seen.has(Number(digits))) return void refuse("lost");
      if (t === "ack") return void answer("got", { n: 0 });
      sender.seen.add(Number(digits));
      const of = t === "req" ? header.of : 1;
      if (!(of > 0 && of <= MAX_CHUNKS)) return void refuse("frame");
      if (this.#open.size >= MAX_EXCHANGES || (of > 1 && (this.#arriving() + of) * MAX_CHUNK > MAX_HELD)) {
        return void refuse("busy");
      }
      exchange = new Exchange(this, x, of, now);
      this.#open.set(x, exchange);
    }
    exchange.to = to;
    exchange.heard = now;

    const { parts, inbox } = exchange;
    if (t === "cancel" && !exchange.finished) return void exchange.onCancel(false);
    // On the old SSE transport a call outlives its exchange.
    if (t === "cancel") exchange.onCancel(false);
    if (t === "req" && parts) {
      let body: string;
      try {
        if (header.i >= exchange.chunks) throw new RangeError();
        parts.push(...inbox.add(header.i, payload));
        exchange.deadline = now + UNPROBED;
        if (inbox.count < exchange.chunks) return void (inbox.ackDue() && answer("got", { n: inbox.count }));
        [exchange.envelope, body] = unpackRequest(parts.join(""));
      } catch {
        this.#open.delete(x);
        return void refuse("frame");
      }
      exchange.parts = undefined;
      exchange.deadline = now + exchange.envelope.ttl;
      return void this.#serve(exchange, body);
    }
    if (t === "ack") exchange.acknowledge(header.n);
    else if (t === "req" && header.i !== exchange.chunks - 1) return;
    if (t !== "ack" || header.probe) {
      answer("got", { n: inbox.count });
      exchange.outbox.rewind();
    }
    exchange.flush();
  }

  #arriving(): number {
    return [...this.#open.values()].reduce((sum, { parts, chunks }) => sum + (parts ? chunks : 0), 0);
  }

  /** Keeps a finished exchange's reply for resends, dropping the oldest that were sent whole to make room. */
  retire(exchange: Exchange): void {
    this.#open.delete(exchange.x);
    this.#stored += exchange.held;
    for (const [x, [old]] of this.#finished) {
      if (this.#finished.size < MAX_EXCHANGES && this.#stored <= MAX_HELD) break;
      if (old.outbox.allSent) this.#forget(x);
    }
    this.#finished.set(exchange.x, [exchange, exchange.held]);
  }

  #forget(x: string): void {
    this.#stored -= this.#finished.get(x)?.[1] ?? 0;
    this.#finished.delete(x);
  }

  sweep(now: number): void {
    for (const exchange of this.#open.values()) {
      if (now >= exchange.deadline) exchange.onCancel(true);
      else if (exchange.isStream && now >= exchange.heard + UNPROBED) exchange.onCancel(false);
    }
    for (const [x, [{ outbox, heard, deadline }]] of this.#finished) {
      // A reply stays for as long as the front asks for it, even past its deadline.
      if (now >= heard + UNPROBED && (now >= deadline || !outbox.allSent)) this.#forget(x);
    }
    for (const [name, { heard }] of this.#senders) if (now >= heard + SENDER_MEMORY) this.#senders.delete(name);
  }
}
