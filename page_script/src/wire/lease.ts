/** A front's word that it will not answer its host before some time. A call starts only while that holds. */

/** Times are milliseconds on the page's clock. `ask` sends the front a frame with `since`. */
export class Lease {
  readonly #clock: { steady(): number };
  readonly #ask: () => void;
  /** A request that cannot write has none, and nor has one from a relay of release 0.1.0. */
  #until: number | undefined;
  #waiting: (() => void)[] = [];

  constructor(clock: { steady(): number }, ask: () => void) {
    this.#clock = clock;
    this.#ask = ask;
  }

  get holds(): boolean {
    return this.#until === undefined || this.#clock.steady() < this.#until;
  }

  /** The time from which the front is to count a renewal. Undefined if nothing waits for one. */
  get since(): number | undefined {
    return this.#waiting.length ? Math.floor(this.#clock.steady()) : undefined;
  }

  /** Calls `then` as soon as the lease holds. */
  when(then: () => void): void {
    if (this.holds) then();
    else if (this.#waiting.push(then) === 1) this.#ask();
  }

  extend(until: number): void {
    this.#until = Math.max(until, this.#until ?? until);
    if (this.#waiting.length) for (const then of this.#waiting.splice(0)) this.when(then);
  }

  /** No renewal can come any more. */
  end(): void {
    this.#waiting = [];
  }
}
