/** Runs work in a task of its own, and knows when that work and all the promise jobs that it led to are over. */

/**
 * HTML empties the microtask queue after each listener of an event that the browser dispatches, and runs no other
 * task between two listeners. So all that runs between the first listener here and the second follows from the first.
 */
export class Turns<Owner> {
  /** Whose turn it is, during one. */
  current: Owner | undefined;
  readonly #queue: [Owner, () => void][] = [];
  #channel: MessageChannel | undefined;

  /** Whether a turn is running or due. */
  get busy(): boolean {
    return this.current !== undefined || this.#queue.length > 0;
  }

  /** Turns are taken in order. */
  take(owner: Owner, work: () => void): void {
    this.#queue.push([owner, work]);
    this.#channel ??= this.#listen();
    this.#channel.port2.postMessage(0);
  }

  #listen(): MessageChannel {
    const channel = new MessageChannel();
    // The first one captures, because libraries that wrap listeners, such as zone.js, merge those of one phase.
    channel.port1.addEventListener(
      "message",
      () => {
        const [owner, work] = this.#queue.shift() as [Owner, () => void];
        this.current = owner;
        work();
      },
      true,
    );
    channel.port1.addEventListener("message", () => {
      this.current = undefined;
      if (this.busy) return;
      // A port that listens would keep its server from being collected.
      channel.port1.close();
      this.#channel = undefined;
    });
    channel.port1.start();
    return channel;
  }
}
