/** One request from a host, from its arrival to its response. */

import type { Entry } from "../activity.ts";
import type { Question } from "../api.ts";
import type { Target } from "../backend.ts";
import { READS } from "../wire/access.ts";
import { stringify } from "../wire/exact.ts";
import type { Exchange } from "../wire/exchanges.ts";
import { Failure, type Fate, isContinuation } from "../wire/failures.ts";
import { type Chunks, split } from "../wire/frames.ts";
import { type Id, type Json, type Message, notification, object } from "../wire/jsonrpc.ts";

export type Emit = (message: Chunks) => boolean;

export const encode = (message: Message | Json): Chunks => split(stringify(message));

/** A JSON-RPC request inside the gate. It is settled exactly once. */
export class Call {
  readonly request: Message;
  readonly exchange: Exchange;
  /** Sends the host a message ahead of the response, if it accepts any. */
  readonly emit: Emit | undefined;
  readonly id: Id;
  readonly method: string;
  readonly params: Json;
  /** The tool, prompt or resource. */
  readonly name: string;
  readonly modern: boolean;
  /** It neither acts nor reads the user's data, so it is not logged and a pause does not stop it. */
  readonly housekeeping: boolean;
  readonly deadline: number;
  /** Whether the server has been given the request. */
  sent = false;
  settled = false;
  /** The fingerprint of the tool for which the user allowed this call. */
  approved?: string;
  target?: Target;
  /** The policy under which it was admitted. */
  ruled?: unknown;
  question?: Question;
  activity?: Entry;
  /** The entry of the call whose ticket this redeems. To the user they are one call. */
  carried?: Entry;

  constructor(request: Message, exchange: Exchange, emit?: Emit) {
    const method = request.method as string;
    const params = object(request.params);
    const name = params.name || params.uri;
    this.request = request;
    this.exchange = exchange;
    this.emit = emit ?? (exchange.envelope.sse ? exchange.emit : undefined);
    this.id = request.id as Id;
    this.method = method;
    this.params = params;
    this.name = typeof name === "string" ? name : "";
    this.modern = exchange.envelope.kind === "modern";
    this.housekeeping = READS.has(method) && method !== "prompts/get" && method !== "resources/read";
    this.deadline = exchange.deadline;
  }

  /** The fate of the call if it ended now, with no answer from the server. */
  get fate(): Fate {
    return this.sent || isContinuation(this) ? "unknown" : "not_run";
  }

  /** Tells a host that asked for progress what the call waits for. */
  say(message: string): void {
    const { progressToken } = object(this.params._meta);
    if (progressToken == null) return;
    this.emit?.(encode(notification("notifications/progress", { progressToken, progress: 0, message })));
  }

  /** The response for a failure. One that would say `not_run` says `unknown` once the server has the request. */
  failed(failure: Failure): Message {
    const known = failure.fate === "not_run" ? failure.withFate(this.fate) : failure;
    return { jsonrpc: "2.0", id: this.id, ...known.reply(this, this.modern) };
  }

  overTime(): Failure {
    const seconds = this.exchange.envelope.ttl / 1000;
    return new Failure("limit", `The call reached the limit of ${seconds} seconds and was cancelled.`);
  }
}
