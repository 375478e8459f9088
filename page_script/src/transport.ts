/** What the link needs of a network: connections that carry frames, and may lose, repeat or reorder them. */

export interface Connection {
  send(frame: string): void;
  /** Frames that were sent still go out if they can. The listener hears nothing more. */
  close(): void;
}

/** Hears of one connection, and never before `connect` has returned. */
export interface Listener {
  /** It comes again when the connection has moved to another path, which the relay must be told of. */
  opened(): void;
  received(frame: string): void;
  /** It failed to open, or broke. `problem` is a sentence for the user. `final` means that no retry can help. */
  closed(problem: string, final?: boolean): void;
}

export type TransportName = "websocket" | "https-stream" | "https-polling";

export interface Transport {
  /** What its last connection runs over. */
  readonly name: TransportName;
  /** A sentence for the user, about a relay that does not answer. */
  readonly timedOut: string;
  connect(listener: Listener): Connection;
}

/** What the connections of the transport over plain HTTPS share. They keep `name` up to date. */
export interface Route {
  name: TransportName;
  readonly timedOut: string;
  readonly fetch: typeof fetch;
}

/** Opens a connection to `url`. Unlike a transport, it leaves `opened` to its caller the first time. */
export type HttpsChunk = (route: Route, url: string, listener: Listener) => Connection;
