/** The two ends of a numbered run of chunks, over a path that reorders, repeats and drops. */

import { ACK_EVERY, MAX_CHUNK, WINDOW } from "./limits.ts";
import { FRAME_OVERHEAD, type SendWindow } from "./window.ts";

const SMALL = 4096;

/** `position` is where in the socket's bytes it was last sent. */
type Held<T> = { chunk: T; weight: number; position: number };

/**
 * Keeps each chunk until it is acknowledged. At most `WINDOW` are under way, and only small ones pass a full socket
 * window. `wake` is called when that window has made chunks due.
 */
export class Outbox<T> {
  /** Bytes that are not acknowledged. */
  held = 0;
  readonly #window: SendWindow;
  readonly #wake: () => void;
  readonly #chunks = new Map<number, Held<T>>();
  #due: [index: number, chunk: T, mark: number | undefined][] = [];
  #lost: number[] = [];
  #pushed = 0;
  #acked = 0;
  #sent = 0;
  #unsent = 0;
  #last = 0;
  /** The oldest mark that has had no echo, or 0. */
  #awaited = 0;

  constructor(socket: SendWindow, wake: () => void) {
    this.#window = socket;
    this.#wake = wake;
  }

  get allSent(): boolean {
    return this.#sent === this.#pushed;
  }

  /** Adds the chunks of a message of `size` bytes. */
  push(chunks: T[], size: number): void {
    chunks.forEach((chunk, at) => {
      const weight = Math.max(0, Math.min(size - at * MAX_CHUNK, MAX_CHUNK)) + FRAME_OVERHEAD;
      this.#chunks.set(this.#pushed++, { chunk, weight, position: 0 });
      this.held += weight;
      this.#unsent += weight;
    });
  }

  /** The chunks to send now, each with its number and its mark. */
  due(): [number, T, number | undefined][] {
    if (!this.#window.waiting.has(this)) this.#advance(false);
    return this.#due.splice(0);
  }

  takeTurn(): void {
    this.#advance(true);
    this.#wake();
  }

  /** Makes chunks due while they may go. On its turn, one may go although others wait. */
  #advance(turn: boolean): void {
    const socket = this.#window;
    while (this.#lost.length || this.#sent < Math.min(this.#pushed, this.#acked + WINDOW)) {
      const index = this.#lost[0] ?? this.#sent;
      const held = this.#chunks.get(index) as Held<T>;
      const large = held.weight > SMALL;
      if (large && socket.paced) {
        // Later marks have come back. An exchange that nobody hears must not fill the window of all.
        if (this.#awaited && this.#awaited <= socket.released) break;
        if (!turn && (!socket.hasRoom() || socket.waiting.size)) {
          socket.waiting.add(this);
          break;
        }
        turn = false;
      }
      if (this.#lost.shift() === undefined) {
        this.#sent++;
        this.#unsent -= held.weight;
      }
      held.position = this.#last = socket.position += held.weight;
      this.#due.push([index, held.chunk, large && socket.needsMark(this.#unsent) ? this.#mark() : undefined]);
    }
  }

  #mark(): number {
    const mark = this.#window.mark();
    this.#awaited ||= mark;
    return mark;
  }

  /** The mark for a frame that is no chunk. Undefined if no chunk depends on its echo. */
  mark(): number | undefined {
    if (!this.#chunks.size) return undefined;
    this.#window.position += FRAME_OVERHEAD;
    return this.#mark();
  }

  /**
   * The other end has the first `count` chunks, and has seen the mark `echo`. `have` lists the later chunks that it
   * has. Any other that was sent before that mark is lost, and due again.
   */
  ack(count: number, echo = 0, have?: unknown[]): void {
    let reached = echo;
    for (; this.#acked < Math.min(count, this.#pushed); this.#chunks.delete(this.#acked++)) {
      const { weight, position } = this.#chunks.get(this.#acked) as Held<T>;
      this.held -= weight;
      if (this.#acked >= this.#sent) this.#unsent -= weight;
      reached = Math.max(reached, position);
    }
    this.#sent = Math.max(this.#sent, this.#acked);
    this.#lost = have
      ? this.#underWay().filter((i) => !have.includes(i) && (this.#chunks.get(i) as Held<T>).position <= echo)
      : this.#lost.filter((index) => index >= this.#acked);
    if (reached >= this.#awaited) this.#awaited = 0;
    this.#window.echo(echo);
    this.#window.release(reached);
  }

  #underWay(): number[] {
    return Array.from({ length: this.#sent - this.#acked }, (_, at) => this.#acked + at);
  }

  repeatLast(): void {
    if (this.#chunks.size && this.allSent) this.#lost = [this.#pushed - 1];
  }

  /** Takes all that is under way as lost. */
  rewind(): void {
    this.#lost = this.#underWay();
    this.#awaited = 0;
    this.#leave();
  }

  /** Drops every chunk. */
  close(): void {
    this.#chunks.clear();
    this.#lost = [];
    this.#acked = this.#sent = this.#pushed;
    this.held = this.#unsent = 0;
    this.#leave();
  }

  #leave(): void {
    this.#window.waiting.delete(this);
    this.#window.release(this.#last);
  }
}

/** Gives chunks back in order, each once. */
export class Inbox<T> {
  count = 0;
  /** The highest mark that has arrived. */
  echo = 0;
  #early = new Map<number, T>();
  #acked = 0;
  #echoDue = false;

  /** The chunks that wait behind a gap. */
  get early(): number[] {
    return [...this.#early.keys()].sort((a, b) => a - b);
  }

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

  note(mark: number): void {
    this.echo = Math.max(this.echo, mark);
    this.#echoDue = true;
  }

  /** True once after a mark, and once for every `ACK_EVERY` chunks given back. */
  ackDue(): boolean {
    if (!this.#echoDue && this.count - this.#acked < ACK_EVERY) return false;
    this.#acked = this.count;
    this.#echoDue = false;
    return true;
  }
}
