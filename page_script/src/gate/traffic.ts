/** All that hosts have open through one share. */

import type { Clock } from "../clock.ts";
import type { End, Exchange } from "../wire/exchanges.ts";
import { Failure } from "../wire/failures.ts";
import type { Message } from "../wire/jsonrpc.ts";
import { Call } from "./call.ts";
import type { Conversation } from "./conversation.ts";
import type { Guard } from "./guard.ts";
import { LegacyConversation, type Memory } from "./legacy.ts";
import { ListenConversation, ModernConversation } from "./modern.ts";

const MAX_CHANNELS = 256;
const CHANNEL_IDLE = 30 * 60_000;

/** By channel, what a later load needs to rebuild a legacy session. */
export type Memories = [string, Memory][];

/** Takes each of a share's exchanges to its conversation, and ends conversations that are idle or stopped. */
export class Traffic {
  readonly guard: Guard;
  readonly memories: Map<string, Memory>;
  readonly #clock: Clock;
  readonly #legacy = new Map<string, LegacyConversation>();
  readonly #modern = new Set<ModernConversation>();
  readonly #unsubscribe: () => void;
  #lastCall: number;

  constructor(guard: Guard, memories: Memories) {
    this.guard = guard;
    this.memories = new Map(memories);
    this.#clock = guard.context.clock;
    this.#lastCall = this.#clock.now();
    this.#unsubscribe = guard.context.policyChanged.subscribe(() => {
      for (const conversation of [...this.#legacy.values(), ...this.#modern]) conversation.toolsChanged();
    });
  }

  serve(exchange: Exchange, message: Message): void {
    const { kind, channel = "", host } = exchange.envelope;
    const { id, method } = message;
    if (id !== undefined && method !== "ping" && method !== "subscriptions/listen") this.#lastCall = this.#clock.now();
    if (kind === "modern") this.#serveModern(message, exchange);
    else if (kind === "stop") {
      this.#stopHost(host);
      exchange.finish("ok");
    } else if (this.memories.get(channel)?.closed) exchange.finish("channel");
    else if (kind === "close") {
      this.#drop(channel, "channel");
      this.#keep(channel, { closed: true });
      exchange.finish("ok");
    } else if (kind === "stream" && this.#isIdle(exchange, this.#lastCall)) exchange.finish("idle");
    else {
      const legacy = this.#session(exchange);
      if (!legacy) exchange.finish("channel");
      else if (kind === "stream") legacy.listen(exchange);
      else legacy.post(message, exchange);
    }
  }

  #serveModern(message: Message, exchange: Exchange): void {
    // No 2026-07-28 notification belongs to a request, and a cancellation could name another host's.
    if (message.id === undefined || message.method === undefined) return void exchange.finish("ok");
    const call = new Call(message, exchange);
    const Kind = call.method === "subscriptions/listen" ? ListenConversation : ModernConversation;
    const modern: ModernConversation = new Kind(this.guard, call, () => this.#modern.delete(modern));
    this.#modern.add(modern);
    modern.start(call);
  }

  #stopHost(host: string | undefined): void {
    for (const modern of this.#modern) {
      if (modern.call.exchange.envelope.host !== host || modern instanceof ListenConversation) continue;
      modern.interrupt(new Failure("cancelled", "The host stopped the call."));
    }
    this.guard.handles.abandon((parked) => parked.host === host);
  }

  #session({ envelope: { kind, channel: name = "", onStream, init } }: Exchange): LegacyConversation | undefined {
    let legacy = this.#legacy.get(name);
    if (onStream && kind !== "stream" && !legacy?.stream) return undefined;
    if (!legacy) {
      const [oldest] = this.#legacy.size < MAX_CHANNELS ? [] : this.#quiet().sort(([, a], [, b]) => a.used - b.used);
      if (oldest) this.#drop(oldest[0]);
      legacy = new LegacyConversation(this.guard, this.memories.get(name) ?? {}, (memory) => this.#keep(name, memory));
      this.#legacy.set(name, legacy);
    }
    legacy.init ??= init;
    return legacy;
  }

  #keep(name: string, memory: Memory): void {
    this.memories.delete(name);
    if (Object.keys(memory).length) this.memories.set(name, memory);
    if (this.memories.size > MAX_CHANNELS) this.memories.delete(this.memories.keys().next().value as string);
  }

  #quiet(): [string, LegacyConversation][] {
    return [...this.#legacy].filter(([, { calls, stream }]) => !calls.size && !stream);
  }

  #drop(name: string, end: End = "ok"): void {
    const legacy = this.#legacy.get(name);
    this.#legacy.delete(name);
    legacy?.close(new Failure("closed", "The host ended its session."), end);
  }

  #isIdle({ envelope: { idle } }: Exchange, since: number): boolean {
    return !!idle && this.#clock.now() >= since + idle;
  }

  #callers(): Conversation[] {
    return [...this.#legacy.values(), ...this.#modern].filter(
      (conversation) => !(conversation instanceof ListenConversation),
    );
  }

  sweep(now: number): void {
    this.guard.handles.abandon(({ expires }) => now >= expires);
    for (const conversation of this.#callers()) {
      for (const call of conversation.calls.values()) {
        this.#lastCall = now;
        // On the old SSE transport a call outlives its exchange, which would have kept its deadline.
        if (now >= call.deadline) conversation.cancel(call, true);
      }
    }
    for (const legacy of this.#legacy.values()) {
      if (legacy.stream && this.#isIdle(legacy.stream, this.#lastCall)) legacy.endStream("idle");
    }
    for (const modern of this.#modern) {
      const { exchange } = modern.call;
      // A listen that ended at once would send some hosts into a loop.
      const since = Math.max(this.#lastCall, exchange.opened);
      if (modern instanceof ListenConversation && this.#isIdle(exchange, since)) modern.end("idle");
    }
    for (const [name, { used }] of this.#quiet()) if (now >= used + CHANNEL_IDLE) this.#drop(name);
  }

  /** Cancels the running calls, and those that wait for a host's input. */
  stop(failure: Failure): void {
    for (const conversation of this.#callers()) conversation.interrupt(failure);
    this.guard.handles.abandon();
  }

  close(failure: Failure, end: End): void {
    if (end === "share") this.#unsubscribe();
    for (const conversation of [...this.#legacy.values(), ...this.#modern]) conversation.close(failure, end);
    this.#legacy.clear();
    this.guard.handles.abandon();
  }
}
