/** The two ends of a numbered, windowed run of chunks, over a path that reorders, repeats and drops. */

import { ACK_EVERY, WINDOW } from "./limits.ts";

/** Keeps each chunk until it is acknowledged, and lets at most `WINDOW` be under way. */
export class Outbox<T> {
  #held: T[] = [];
  #acked = 0;
  #sent = 0;

  get allSent(): boolean {
    return this.#sent === this.#held.length;
  }

  push(chunk: T): void {
    this.#held.push(chunk);
  }

  /** The chunks to send now, with their numbers. */
  due(): [number, T][] {
    const start = this.#sent;
    this.#sent = Math.min(this.#held.length, WINDOW);
    return this.#held.slice(start, this.#sent).map((chunk, at) => [this.#acked + start + at, chunk]);
  }

  /** The other end has the first `count` chunks. Returns those that this frees. */
  ack(count: number): T[] {
    const freed = this.#held.splice(0, count - this.#acked);
    this.#acked += freed.length;
    this.#sent = Math.max(0, this.#sent - freed.length);
    return freed;
  }

  /** Makes every unacknowledged chunk due again. */
  rewind(): void {
    this.#sent = 0;
  }
}

/** Gives chunks back in order, each once. */
export class Inbox<T> {
  #early = new Map<number, T>();
  #acked = 0;
  count = 0;

  add(index: number, chunk: T): T[] {
    if (!(index < this.count + WINDOW)) throw new RangeError();
    if (index >= this.count) this.#early.set(index, chunk);
    const ready: T[] = [];
    while (this.#early.has(this.count)) {
      ready.push(this.#early.get(this.count) as T);
      this.#early.delete(this.count++);
    }
    return ready;
  }

  /** True once for every `ACK_EVERY` chunks given back. */
  ackDue(): boolean {
    if (this.count - this.#acked < ACK_EVERY) return false;
    this.#acked = this.count;
    return true;
  }
}
