/** Telling listeners that something changed. */

/** A set of listeners. One that throws does not stop the others. */
export class Signal {
  #listeners = new Set<() => void>();

  /** Returns a function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emit = (): void => {
    for (const listener of this.#listeners) {
      try {
        listener();
      } catch (problem) {
        reportError(problem);
      }
    }
  };
}
