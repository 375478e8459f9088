/** One request from a host, from its arrival to its response. */

import type { Activity } from "../api.ts";
import type { Id, Json, Message } from "../channel.ts";
import { failure, object } from "../jsonrpc.ts";
import type { Exchange } from "../wire/exchanges.ts";
import { type Chunks, split } from "../wire/frames.ts";

export type Emit = (message: Chunks) => boolean;
export type Entry = { -readonly [Key in keyof Activity]: Activity[Key] };

export interface Call {
  request: Message;
  id: Id;
  method: string;
  params: Json;
  exchange: Exchange;
  modern: boolean;
  deadline: number;
  /** Sends the host a message ahead of the response, if it accepts any. */
  emit: Emit | undefined;
  /** Whether the server has been given the request. */
  sent?: boolean;
  settled?: boolean;
  /** The fingerprint of the tool for which the user allowed this call. */
  approved?: string;
  /** Takes back the question that the call waits on. */
  withdraw?: () => void;
  entry?: Entry;
}

export const encode = (message: Message | Json): Chunks => split(JSON.stringify(message));

export const newCall = (request: Message, exchange: Exchange, emit?: Emit): Call => ({
  request,
  id: request.id as Id,
  method: request.method as string,
  params: object(request.params),
  exchange,
  modern: exchange.envelope.kind === "modern",
  deadline: exchange.deadline,
  emit: emit ?? (exchange.envelope.sse ? exchange.emit : undefined),
});

export const failed = (call: Call, text: string): Message => failure(call.request, text, call.modern);

/** A response that gives `reason`, and says whether the call can have had an effect. */
export const interrupted = (call: Call, reason: string): Message =>
  failed(call, `${reason} The call ${call.sent ? "may have run: check before you repeat it" : "did not run"}.`);
