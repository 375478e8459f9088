/** How much may be under way on one socket, over all its exchanges. `window.py` explains positions and marks. */

import { MAX_CHUNK } from "./limits.ts";

export const FRAME_OVERHEAD = 200;

const FULL_FRAME = MAX_CHUNK + FRAME_OVERHEAD;
const [SMALLEST, FIRST, LARGEST] = [2 * FULL_FRAME, 4 * FULL_FRAME, 72 * FULL_FRAME];
const QUEUE_TIME = 300;
const IDLE = 30_000;
const MARKS_PER_WINDOW = 8;
const MAX_MARKS = 1000;

type Mark = [position: number, sent: number, flight: number];

/** Keeps a slow link busy with a short queue, so that a small frame soon gets through. */
export class SendWindow {
  position = 0;
  released = 0;
  /** False for a peer of release 0.1.0, which echoes nothing. */
  paced = true;
  /** In the order of their turns. */
  readonly waiting = new Set<{ takeTurn(): void }>();
  readonly #now: () => number;
  #marked = 0;
  #size = FIRST;
  #fastest = Infinity;
  #used = -Infinity;
  #marks: Mark[] = [];

  constructor(now: () => number) {
    this.#now = now;
  }

  hasRoom(): boolean {
    const now = this.#now();
    // The network may be another by now.
    if (now >= this.#used + IDLE) [this.#size, this.#fastest, this.released] = [FIRST, Infinity, this.position];
    this.#used = now;
    // With no mark under way, nothing would ever make room.
    return !this.paced || this.position - this.released < this.#size || this.#marked <= this.released;
  }

  /** Whether the frame just counted should be marked. Echoes cost frames, so only a backlog asks for them. */
  needsMark(toCome: number): boolean {
    const backlog = this.waiting.size > 0 || this.position - this.released + toCome > this.#size;
    return this.paced && backlog && (this.position - this.#marked) * MARKS_PER_WINDOW >= this.#size;
  }

  mark(): number {
    this.#marked = this.position;
    if (this.#marks.push([this.position, this.#now(), this.position - this.released]) > MAX_MARKS) this.#marks.shift();
    return this.position;
  }

  echo(mark: number): void {
    while (this.#marks[0] && this.#marks[0][0] <= mark) {
      const [position, sent, flight] = this.#marks.shift() as Mark;
      if (position === mark) this.#resize(Math.max(this.#now() - sent, 1), flight);
    }
  }

  #resize(took: number, flight: number): void {
    this.#fastest = Math.min(this.#fastest, took);
    const wanted = this.#fastest + QUEUE_TIME;
    const fitting = (flight * wanted) / took;
    this.#size =
      took > wanted
        ? Math.max(SMALLEST, Math.min(this.#size, fitting))
        : Math.max(this.#size, Math.min(fitting, 2 * flight, 2 * this.#size, LARGEST));
  }

  /** All up to `position` has left the queue. Gives the room to those that wait, a chunk at a time. */
  release(position: number): void {
    if (position > this.released) this.released = Math.min(position, this.position);
    for (const waiter of this.waiting) {
      if (!this.hasRoom()) break;
      this.waiting.delete(waiter);
      waiter.takeTurn();
    }
  }
}
