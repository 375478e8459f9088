/** A channel as the gate sees it: the calls that run on it, whatever the era. */

import type { Channel, WhenStartable } from "../backend.ts";
import { type End, NOTHING } from "../wire/exchanges.ts";
import { codeOf, Failure, type Fate, fateOf, isFailure, resultNotJson, resultTooLarge } from "../wire/failures.ts";
import type { Chunks } from "../wire/frames.ts";
import { type Id, type Message, notification, object } from "../wire/jsonrpc.ts";
import type { Lease } from "../wire/lease.ts";
import { MAX_RESULT } from "../wire/limits.ts";
import { SUFFIX, ticketOf } from "../wire/tickets.ts";
import { type Call, encode } from "./call.ts";
import type { GateContext } from "./context.ts";
import type { Guard } from "./guard.ts";

/** The key in a request's `_meta` that names its share. */
export const SHARE_KEY = "pagewire/share";

export const LISTS = ["tools", "prompts", "resources"];

/** The host's end of one channel. It takes each call through the guard to the server, and settles it. */
export abstract class Conversation {
  readonly guard: Guard;
  readonly context: GateContext;
  readonly calls = new Map<Id | undefined, Call>();
  channel: Channel | undefined;
  used: number;

  constructor(guard: Guard) {
    this.guard = guard;
    this.context = guard.context;
    this.used = guard.context.clock.now();
  }

  /** Gives the server a message, opening the channel if need be. */
  abstract send(message: Message): void;
  /** Gives the host a question or a notification. */
  abstract relay(message: Message, related?: Id): void;
  /** Tells a host that listens to list the tools again. */
  toolsChanged(): void {}
  /** Ends a call's exchange. */
  abstract respond(call: Call, end: End, response: Chunks, code: number | undefined, fate: Fate): void;
  /** Fails every call, ends the streams with `end`, and closes the channel. */
  abstract close(failure: Failure, end: End): void;

  start(call: Call): void {
    this.calls.set(call.id, call);
    const { activity } = this.context;
    if (call.name.endsWith(SUFFIX)) call.carried = activity.withTicket(object(call.params.arguments).ticket);
    if (!call.housekeeping && !call.carried)
      call.activity = activity.begin(this.guard.share.name, call.method, call.name);
    call.exchange.onCancel = (expired) => this.cancel(call, expired);
    // The request may have been held up for so long that its host has had an answer.
    call.exchange.lease.when(() => call.settled || this.#screen(call));
  }

  #screen(call: Call): void {
    if (this.guard.admitsAtOnce(call)) this.#passOn(call, call.request);
    else void this.#admit(call);
  }

  async #admit(call: Call): Promise<void> {
    try {
      const request = await this.guard.admit(call);
      if (!call.settled) this.#passOn(call, request);
    } catch (thrown) {
      if (thrown instanceof Failure) return this.settle(call, call.failed(thrown), thrown.rpcCode ? "error" : "denied");
      this.#crash(call, "The app could not look the tool up.", thrown);
    }
  }

  #passOn(call: Call, request: Message, send = this.send): void {
    try {
      send.call(this, request);
    } catch (thrown) {
      this.#crash(call, "The app's server failed.", thrown);
    }
  }

  #crash(call: Call, reason: string, thrown: unknown): void {
    console.error(`Pagewire: ${reason}`, thrown);
    this.settle(call, call.failed(new Failure("internal", reason)));
  }

  open(): void {
    this.channel = this.guard.backend.open((message, related) => this.deliver(message, related), this.#whenStartable);
  }

  /** The open call whose request this is. */
  callOf({ id, method }: Message): Call | undefined {
    return method ? this.calls.get(id) : undefined;
  }

  /** Puts a message on the open channel. This is the one place where a call starts. */
  handOver(message: Message): void {
    const call = this.callOf(message);
    if (call) {
      if (!this.#mayStart(call, () => this.#passOn(call, message, this.handOver))) return;
      call.sent = true;
    }
    this.channel?.send(call ? this.#withShare(message) : message);
  }

  /** Tells the backend whose request it is, in the place of whatever the host claimed. */
  #withShare(request: Message): Message {
    const { id, access } = this.guard.share;
    const _meta = { ...object(request.params?._meta), [SHARE_KEY]: { id, access } };
    return { ...request, params: { ...request.params, _meta } };
  }

  #whenStartable: WhenStartable = (request, start) => {
    const call = this.calls.get(request.id);
    if (call && this.#mayStart(call, () => this.#whenStartable(request, start))) start();
  };

  /** If not, the call has been ended, or `retry` is called once its lease has been renewed. */
  #mayStart(call: Call, retry: () => void): boolean {
    try {
      // The call may have waited, and the timers and events that would have ended it may be late.
      this.context.verify();
      this.guard.checkOpen(call);
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      if (call.sent) this.abort(call, thrown);
      else this.settle(call, call.failed(thrown), "denied");
    }
    if (call.settled) return false;
    const lease = this.leaseOf(call);
    if (lease.holds) return true;
    lease.when(() => call.settled || retry());
    return false;
  }

  /** The lease of the exchange on which the host waits for the call's response. */
  leaseOf(call: Call): Lease {
    return call.exchange.lease;
  }

  deliver(message: Message, related?: Id): void {
    // What a page tells while a share waits may be about someone else.
    if (this.guard.share.waiting && message.method && !/(list_changed|acknowledged)$/.test(message.method)) return;
    const call = this.calls.get(message.id);
    if (message.method) this.relay(message, related);
    else if (call?.sent) this.settle(call, this.guard.release(call, message));
  }

  cancel(call: Call, expired: boolean): void {
    this.abort(call, expired ? call.overTime() : undefined);
  }

  /** Cancels a call in the server. Without a failure the host gets no response, because it cancelled. */
  abort(call: Call, failure?: Failure, end?: End): void {
    if (call.settled) return;
    this.calls.delete(call.id);
    try {
      if (call.sent) this.channel?.send(notification("notifications/cancelled", { requestId: call.id }));
    } catch (thrown) {
      console.error("Pagewire: could not cancel a call in the server.", thrown);
    }
    this.settle(call, failure && call.failed(failure), "cancelled", end);
  }

  /** Fails every call. Of the ways in which a stream ends, only `share` concerns a call. */
  interrupt(failure: Failure, end?: End): void {
    for (const call of this.calls.values()) this.abort(call, failure, end === "share" ? end : undefined);
  }

  settle(call: Call, response?: Message, known?: "denied" | "error" | "cancelled", end?: End): void {
    if (call.settled) return;
    call.settled = true;
    this.calls.delete(call.id);
    this.used = this.context.clock.now();
    call.question?.answer("deny");
    const [sent, encoded] = response ? encodeResponse(call, response) : [undefined, NOTHING];
    const outcome = known ?? (sent && isFailure(sent) ? "error" : "ok");
    const fate = sent ? fateOf(sent) : call.fate;
    const { activity } = this.context;
    const [code, ticket] = sent ? [codeOf(sent), ticketOf(sent)] : [];
    call.exchange.ticket = ticket;
    if (call.activity) activity.end(call.activity, outcome, fate, code, ticket);
    else if (call.carried && fate === "ran" && !ticket) activity.amend(call.carried, outcome, fate, code);
    this.respond(call, end ?? outcome, encoded, sent?.error?.code, fate);
  }

  hangUp(): void {
    const { channel } = this;
    this.channel = undefined;
    channel?.close();
  }
}

/** The response with its chunks, or a failure in its place if it cannot be sent. */
function encodeResponse(call: Call, response: Message): [Message, Chunks] {
  let failure: Failure;
  try {
    const encoded = encode(response);
    if (encoded.bytes <= MAX_RESULT) return [response, encoded];
    failure = resultTooLarge();
  } catch (problem) {
    failure = resultNotJson(problem);
  }
  const failed = call.failed(failure);
  return [failed, encode(failed)];
}
