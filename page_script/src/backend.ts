/** What a session serves: anything that opens plain JSON-RPC streams and can say what a tool call would reach. */

import type { Failure } from "./wire/failures.ts";
import type { Id, Json, Message } from "./wire/jsonrpc.ts";

export interface Tool extends Json {
  name: string;
  inputSchema?: Json;
  annotations?: Json;
}

/** The server's end of one MCP conversation: a legacy session, or a single 2026-07-28 request. */
export interface Channel {
  send(message: Message): void;
  /** Cancels whatever runs on the channel. Nothing is delivered afterwards. */
  close(): void;
}

/** Hands the host a message. `related` is the host's request that a question or notification belongs to. */
export type Deliver = (message: Message, related?: Id) => void;

/** For a call that has waited in a backend's queue. Calls `start` once it may run or is refused, or cancels it. */
export type WhenStartable = (request: Message, start: (refusal?: Failure) => void) => void;

/** What a `tools/call` would run. The gate judges this, and shows it to the user. */
export interface Target {
  tool: Tool;
  /** Where the tool lives. "Always" binds it. */
  origin: string;
  /** Throws a `Failure` if the tool would refuse these arguments, so that nobody is asked in vain. */
  check?(input: Json): void;
}

/** What stands behind the gate. A failure that it makes itself carries its fate; any other error counts as `ran`. */
export interface Backend {
  open(deliver: Deliver, whenStartable?: WhenStartable): Channel;
  /** What calling `name` would run. Rejects with a `Failure` if nothing would. `fresh` rules out a stale answer. */
  target(name: string, fresh: boolean): Promise<Target>;
}
