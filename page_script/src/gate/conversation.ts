/** A channel as the gate sees it: the calls that run on it, whatever the era. */

import type { Channel, Id, Message } from "../channel.ts";
import { INTERNAL_ERROR, notification } from "../jsonrpc.ts";
import { type End, NOTHING } from "../wire/exchanges.ts";
import type { Chunks } from "../wire/frames.ts";
import { MAX_RESULT } from "../wire/limits.ts";
import { type Call, encode, failed, interrupted } from "./call.ts";
import type { Guard } from "./guard.ts";

export const LISTS = ["tools", "prompts", "resources"];

export abstract class Conversation {
  guard: Guard;
  calls = new Map<Id | undefined, Call>();
  channel: Channel | undefined;
  used = Date.now();

  constructor(guard: Guard) {
    this.guard = guard;
  }

  /** Gives the server a message, opening the channel if need be. */
  abstract send(message: Message): void;
  /** Gives the host a question or a notification. */
  abstract relay(message: Message, related?: Id): void;
  /** Ends a call's exchange. */
  abstract respond(call: Call, end: End, response: Chunks, code?: number): void;
  /** Fails every call with `reason`, ends the streams with `end`, and closes the channel. */
  abstract close(reason: string, end: End): void;

  start(call: Call): void {
    this.calls.set(call.id, call);
    call.entry = this.guard.desk.begin(this.guard.share, call);
    call.exchange.onCancel = (expired) => this.cancel(call, expired);
    if (call.entry && this.guard.desk.paused) {
      this.settle(call, interrupted(call, "The user has paused agents. Ask them to resume in the app."), "denied");
    } else if (this.guard.wavesThrough(call)) this.send(call.request);
    else void this.#admit(call);
  }

  async #admit(call: Call): Promise<void> {
    const message = await this.guard.admit(call).catch((problem) => interrupted(call, `${problem}.`));
    if (call.settled) return;
    if (message.method) this.send(message);
    else this.settle(call, message, (message.error?.code ?? INTERNAL_ERROR) === INTERNAL_ERROR ? "denied" : "error");
  }

  open(): void {
    this.channel = this.guard.backend.open((message, related) => this.deliver(message, related));
  }

  /** Puts a message on the open channel. */
  handOver(message: Message): void {
    const call = message.method && this.calls.get(message.id);
    if (call) call.sent = true;
    this.channel?.send(message);
  }

  deliver(message: Message, related?: Id): void {
    const call = this.calls.get(message.id);
    if (message.method) this.relay(message, related);
    else if (call?.sent) this.settle(call, this.guard.release(call, message));
  }

  cancel(call: Call, expired: boolean): void {
    const limit = call.exchange.envelope.ttl / 1000;
    this.abort(call, expired ? `The call reached the limit of ${limit} seconds and was cancelled.` : "");
  }

  /** Cancels a call in the server. Without a reason the host gets no response, because it cancelled. */
  abort(call: Call, reason: string, end?: End): void {
    if (this.calls.delete(call.id) && call.sent) {
      this.channel?.send(notification("notifications/cancelled", { requestId: call.id }));
    }
    this.settle(call, reason ? interrupted(call, reason) : undefined, "cancelled", end);
  }

  interrupt(reason: string, end?: End): void {
    for (const call of this.calls.values()) this.abort(call, reason, end === "share" ? end : undefined);
  }

  settle(call: Call, response?: Message, known?: "denied" | "error" | "cancelled", end?: End): void {
    this.calls.delete(call.id);
    this.used = Date.now();
    call.settled = true;
    call.withdraw?.();
    const [sent, encoded] = response ? fit(call, response) : [undefined, NOTHING];
    const outcome = known ?? (sent?.error || sent?.result?.isError === true ? "error" : "ok");
    if (call.entry) this.guard.desk.end(call.entry, outcome);
    this.respond(call, end ?? outcome, encoded, sent?.error?.code);
  }

  hangUp(): void {
    const { channel } = this;
    this.channel = undefined;
    channel?.close();
  }
}

/** The response with its chunks, or a failure in its place if it cannot be sent. */
function fit(call: Call, response: Message): [Message, Chunks] {
  let fault = "over the limit of 16 MiB. Ask for less at a time.";
  try {
    const encoded = encode(response);
    if (encoded.bytes <= MAX_RESULT) return [response, encoded];
  } catch (problem) {
    fault = `not JSON: ${problem}`;
  }
  const failure = failed(call, `The call ran, but its result is ${fault}`);
  return [failure, encode(failure)];
}
