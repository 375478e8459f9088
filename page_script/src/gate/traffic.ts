/** All that hosts have open through one share. */

import type { Message } from "../channel.ts";
import type { End, Exchange } from "../wire/exchanges.ts";
import { newCall } from "./call.ts";
import type { Conversation } from "./conversation.ts";
import type { Guard } from "./guard.ts";
import { Legacy, type Memory } from "./legacy.ts";
import { Listen, Modern } from "./modern.ts";

const MAX_CHANNELS = 256;
const CHANNEL_IDLE = 30 * 60_000;

const isIdle = ({ envelope: { idle } }: Exchange, since: number): boolean => !!idle && Date.now() >= since + idle;

export class Traffic {
  guard: Guard;
  memories: Map<string, Memory>;
  #legacy = new Map<string, Legacy>();
  #modern = new Set<Modern>();
  #lastCall = Date.now();

  constructor(guard: Guard, memories: [string, Memory][]) {
    this.guard = guard;
    this.memories = new Map(memories);
  }

  serve(exchange: Exchange, body: string): void {
    const { kind, channel: name, onStream, host, init } = exchange.envelope;
    const message: Message = body ? JSON.parse(body) : {};
    const isListen = message.method === "subscriptions/listen";
    if (message.id !== undefined && !isListen && message.method !== "ping") this.#lastCall = Date.now();
    let legacy = this.#legacy.get(name);

    if (kind === "modern") {
      // No 2026-07-28 notification belongs to a request, and a cancellation could name another host's.
      if (message.id === undefined) return void exchange.finish("ok");
      const call = newCall(message, exchange);
      exchange.isStream = isListen;
      new (isListen ? Listen : Modern)(this.guard, call, this.#modern).start(call);
    } else if (kind === "stop") {
      for (const modern of this.#modern) {
        const { envelope, isStream } = modern.call.exchange;
        if (envelope.host === host && !isStream) modern.interrupt("The host stopped the call.");
      }
      this.guard.abandon((parked) => parked.host === host);
      exchange.finish("ok");
    } else if (this.memories.get(name)?.closed || (onStream && kind !== "stream" && !legacy?.stream)) {
      exchange.finish("channel");
    } else if (kind === "close") {
      this.#drop(name, "The host ended its session.", "channel");
      this.#keep(name, { closed: true });
      exchange.finish("ok");
    } else if (kind === "stream" && isIdle(exchange, this.#lastCall)) exchange.finish("idle");
    else {
      if (!legacy) {
        const [oldest] = this.#legacy.size < MAX_CHANNELS ? [] : this.#quiet().sort(([, a], [, b]) => a.used - b.used);
        if (oldest) this.#drop(oldest[0]);
        legacy = new Legacy(this.guard);
        legacy.memory = this.memories.get(name) ?? {};
        legacy.init = init ?? legacy.memory.init;
        this.#legacy.set(name, legacy);
      }
      legacy.init ??= init;
      if (kind === "stream") legacy.listen(exchange);
      else legacy.post(message, exchange);
    }
  }

  #keep(name: string, memory: Memory): void {
    this.memories.delete(name);
    if (Object.keys(memory).length) this.memories.set(name, memory);
    if (this.memories.size > MAX_CHANNELS) this.memories.delete(this.memories.keys().next().value as string);
  }

  #quiet(): [string, Legacy][] {
    return [...this.#legacy].filter(([, { calls, stream }]) => !calls.size && !stream);
  }

  #drop(name: string, reason = "", end: End = "ok"): void {
    const legacy = this.#legacy.get(name);
    if (!legacy) return;
    this.#legacy.delete(name);
    legacy.close(reason, end);
    this.#keep(name, legacy.memory);
  }

  #callers(): Conversation[] {
    return [...this.#legacy.values(), ...this.#modern].filter((conversation) => !(conversation instanceof Listen));
  }

  sweep(now: number): void {
    this.guard.abandon(({ expires }) => now >= expires);
    for (const conversation of this.#callers()) {
      for (const call of conversation.calls.values()) {
        this.#lastCall = now;
        // On the old SSE transport a call outlives its exchange, which would have kept its deadline.
        if (now >= call.deadline) conversation.cancel(call, true);
      }
    }
    for (const legacy of this.#legacy.values()) {
      if (legacy.stream && isIdle(legacy.stream, this.#lastCall)) legacy.endStream("idle");
    }
    for (const modern of this.#modern) {
      const { exchange } = modern.call;
      // A listen that ended at once would send some hosts into a loop.
      if (exchange.isStream && isIdle(exchange, Math.max(this.#lastCall, exchange.opened))) modern.close("", "idle");
    }
    for (const [name, { used }] of this.#quiet()) if (now >= used + CHANNEL_IDLE) this.#drop(name);
  }

  /** Cancels the running calls, and those that wait for a host's input. */
  stop(reason: string): void {
    for (const conversation of this.#callers()) conversation.interrupt(reason);
    this.guard.abandon();
  }

  close(reason: string, end: End): void {
    for (const name of this.#legacy.keys()) this.#drop(name, reason, end);
    for (const modern of this.#modern) modern.close(reason, end);
    this.guard.abandon();
  }
}
