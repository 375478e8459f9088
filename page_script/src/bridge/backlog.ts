/**
 * Holds back calls that reached the page late, as when it was busy or frozen. The shell may have cancelled one since,
 * and the word of that would come after it.
 */

import { READS } from "../wire/access.ts";
import { Failure } from "../wire/failures.ts";
import type { Message } from "../wire/jsonrpc.ts";

/** The age in milliseconds up to which a message counts as the shell's present will. */
const FRESH = 100;

/** Takes a message to its channel, or with a `refusal` answers it. */
type Serve = (channel: number, message: Message, refusal?: Failure) => void;

export class Backlog {
  #held: [channel: number, message: Message, start: (refusal?: Failure) => void][] = [];
  readonly #queued = new WeakMap<Message, number>();
  #round = 0;
  #asked = 0;
  #fresh = FRESH;
  readonly #serve: Serve;
  readonly #sync: (round: number) => void;

  /** `sync` asks the shell for an echo, which comes after all that it has sent so far. */
  constructor(serve: Serve, sync: (round: number) => void) {
    this.#serve = serve;
    this.#sync = sync;
  }

  /** `queued` is when the shell took the message. A shell of 0.1.0 gives no time, and would give no echo. */
  receive(channel: number, message: Message, queued?: number): void {
    const { id, method, params } = message;
    if (method === "notifications/cancelled") this.drop(channel, params?.requestId);
    const acts = id !== undefined && method && !READS.has(method);
    if (acts && queued) this.#queued.set(message, queued);
    this.confirm(channel, message, (refusal) => this.#serve(channel, message, refusal));
  }

  /** Calls `start` once it is known whether the shell still wants this message, which may have waited in the page. */
  confirm(channel: number, message: Message, start: (refusal?: Failure) => void): void {
    const queued = this.#queued.get(message);
    if (!queued || (!this.#held.length && Math.abs(Date.now() - queued) <= FRESH)) start();
    else if (this.#held.push([channel, message, start]) === 1) this.#ask(FRESH);
  }

  #ask(fresh: number): void {
    this.#fresh = fresh;
    this.#asked = Date.now();
    this.#sync(++this.#round);
  }

  /** The echo. A call that was queued before `oldest` may not start. */
  synced(round: number, oldest: number): void {
    if (round !== this.#round) return;
    // The echo may be late too. Allowing twice as long each time lets a slow device get there.
    if (Date.now() - this.#asked > this.#fresh) return void this.#ask(2 * this.#fresh);
    const refusal = new Failure("busy", "The page did not take the call in time.", { advice: "Try again." });
    for (const [, message, start] of this.#held.splice(0))
      start((this.#queued.get(message) as number) < oldest ? refusal : undefined);
  }

  /** Forgets one request of a channel, or all of the channel's, or all. */
  drop(channel?: number, request?: unknown): void {
    this.#held = this.#held.filter(([own, { id }]) => own !== (channel ?? own) || id !== (request ?? id));
  }
}
