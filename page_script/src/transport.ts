/** What the link needs of a network: connections that carry frames, and may lose, repeat or reorder them. */

export interface Connection {
  send(frame: string): void;
  /** Frames that were sent still go out if they can. The listener hears nothing more. */
  close(): void;
}

/** Hears of one connection, and never before `connect` has returned. */
export interface Listener {
  opened(): void;
  received(frame: string): void;
  /** It failed to open, or broke. `problem` is a sentence for the user. `final` means that no retry can help. */
  closed(problem: string, final?: boolean): void;
}

export interface Transport {
  /** A sentence for the user, about a relay that does not answer. */
  readonly timedOut: string;
  connect(listener: Listener): Connection;
}
