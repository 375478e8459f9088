/** A legacy MCP session. It outlives its channel, which it rebuilds from what the host said earlier. */

import { verdict } from "../wire/access.ts";
import { stringify } from "../wire/exact.ts";
import { type End, type Exchange, MAX_EXCHANGES, NOTHING } from "../wire/exchanges.ts";
import { Failure, type Fate } from "../wire/failures.ts";
import { type Chunks, split } from "../wire/frames.ts";
import {
  error,
  type Id,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  type Json,
  type Message,
  notification,
  object,
} from "../wire/jsonrpc.ts";
import type { Lease } from "../wire/lease.ts";
import { MIB } from "../wire/limits.ts";
import { randomId } from "../wire/tokens.ts";
import { checkedAnswer } from "../wire/values.ts";
import { Call, type Emit, encode } from "./call.ts";
import { Conversation, LISTS } from "./conversation.ts";
import type { Guard } from "./guard.ts";

const MAX_MISSED = 100;
const MAX_SUBSCRIPTIONS = 1000;

/** What a rebuild needs and the session id lacks. Only the old SSE transport needs `init`. */
export interface Memory {
  init?: Json;
  level?: unknown;
  uris?: unknown[];
  closed?: boolean;
}

/** The conversation of one `Mcp-Session-Id`, or of one 2024-11-05 stream. */
export class LegacyConversation extends Conversation {
  #memory: Memory;
  readonly #save: (memory: Memory) => void;
  init: Json | undefined;
  stream: Exchange | undefined;
  #missed = new Set<string>();
  #replaying = new Map<Id | undefined, string>();
  #backlog: [Message, Call | undefined][] = [];
  #asked = new Map<Id | undefined, [inner: Id, related: Id | undefined]>();
  /** A rebuilt server counts from the start again, and a late answer must not fit its new question. */
  #questionId = Math.floor(Math.random() * 2 ** 30);

  #emit: Emit = (message) => this.stream?.emit(message) ?? false;

  constructor(guard: Guard, memory: Memory, save: (memory: Memory) => void) {
    super(guard);
    this.#memory = memory;
    this.#save = save;
    this.init = memory.init;
  }

  post(message: Message, exchange: Exchange): void {
    const { id, method } = message;
    const { onStream } = exchange.envelope;
    this.used = this.context.clock.now();
    if (!method) {
      const asked = this.#asked.get(id);
      this.#asked.delete(id);
      if (asked) this.send(checkedAnswer({ ...message, id: asked[0] }));
    } else if (id !== undefined) {
      // On the old SSE transport no session id says who the host is.
      exchange.envelope.init ??= this.init;
      const call = new Call(message, exchange, onStream ? this.#emit : undefined);
      if (this.calls.has(id)) {
        const reason = "A running request of this session has that id.";
        this.#turnAway(call, new Failure("invalid", reason, { rpcCode: INVALID_REQUEST }));
      } else if (this.calls.size >= MAX_EXCHANGES) {
        // On the old SSE transport a call outlives its exchange, so the limit on those does not hold it.
        const reason = `This session has ${MAX_EXCHANGES} calls running, which is the limit.`;
        this.#turnAway(call, new Failure("busy", reason));
      } else this.start(call);
      if (onStream) exchange.lease.when(() => exchange.finish("ok"));
      return;
    } else if (method === "notifications/cancelled") {
      const call = this.calls.get(message.params?.requestId as Id);
      if (call) this.abort(call);
    } else if (verdict(this.guard.share.access, method) === "run") this.send(message);
    exchange.finish("ok");
  }

  override leaseOf({ exchange: { lease, envelope } }: Call): Lease {
    return envelope.onStream && this.stream && !lease.holds ? this.stream.lease : lease;
  }

  #turnAway(call: Call, failure: Failure): void {
    this.respond(call, "error", encode(call.failed(failure)), failure.rpcCode, call.fate);
  }

  listen(exchange: Exchange): void {
    this.endStream("ok");
    this.stream = exchange;
    exchange.isStream = true;
    exchange.onCancel = () => this.stream === exchange && this.#streamGone();
    exchange.emit(NOTHING);
    this.#catchUp(exchange.emit);
    if (!this.channel && this.init) this.#rebuild();
  }

  #streamGone(): void {
    if (this.stream?.envelope.onStream) {
      this.#memory = {};
      this.#save(this.#memory);
      this.close(new Failure("closed", "The stream closed."), "ok");
    }
    this.endStream("ok");
  }

  endStream(end: End): void {
    this.stream?.finish(end);
    this.stream = undefined;
  }

  #catchUp(emit: Emit): void {
    for (const message of this.#missed) emit(split(message));
    this.#missed.clear();
  }

  send(message: Message): void {
    if (!this.channel) {
      if (message.method !== "initialize" && this.init) this.#rebuild();
      else this.open();
    }
    if (this.#replaying.size) this.#backlog.push([message, this.callOf(message)]);
    else this.handOver(message);
  }

  #rebuild(): void {
    this.open();
    this.#replay("initialize", this.init);
  }

  #replay(method: string, params?: Json): void {
    const id = randomId();
    this.#replaying.set(id, method);
    this.handOver({ jsonrpc: "2.0", id, method, params });
  }

  override deliver(message: Message, related?: Id): void {
    const replayed = !message.method && this.#replaying.get(message.id);
    if (!replayed) return void super.deliver(message, related);
    if (replayed === "initialize") {
      const { level, uris = [] } = this.#memory;
      this.handOver(notification("notifications/initialized"));
      if (level) this.#replay("logging/setLevel", { level });
      for (const uri of uris) this.#replay("resources/subscribe", { uri });
      for (const name of LISTS) {
        if (!object(object(message.result?.capabilities)[name]).listChanged) continue;
        this.relay(notification(`notifications/${name}/list_changed`));
      }
    }
    this.#replaying.delete(message.id);
    if (this.#replaying.size) return;
    for (const [waiting, call] of this.#backlog.splice(0)) {
      // A call may have ended meanwhile, and another may have its id.
      if (waiting.id === undefined || call?.settled === false) this.handOver(waiting);
    }
  }

  override toolsChanged(): void {
    this.relay(notification("notifications/tools/list_changed"));
  }

  relay(message: Message, related?: Id): void {
    const { id, method = "", params } = message;
    if (/\/list_changed$|^notifications\/resources\/updated$/.test(method)) {
      if (!this.#emit(encode(message)) && this.#missed.size < MAX_MISSED) this.#missed.add(stringify(message));
      return;
    }
    // Every call here is the same host's, so a message that names none may ride on any.
    const call = related === undefined ? [...this.calls.values()].pop() : this.calls.get(related);
    const emit = call?.emit ?? this.#emit;
    if (id !== undefined) {
      const outer = this.#questionId++;
      this.#asked.set(outer, [id, related]);
      if (!emit(encode({ ...message, id: outer })))
        this.#fail(outer, "The host has no stream open on which to ask it.");
    } else if (method === "notifications/cancelled") {
      for (const [outer, [inner]] of this.#asked) {
        if (inner !== params?.requestId) continue;
        this.#asked.delete(outer);
        emit(encode({ ...message, params: { ...params, requestId: outer } }));
      }
    } else emit(encode(message));
  }

  #fail(outer: Id | undefined, text: string): void {
    const inner = this.#asked.get(outer)?.[0];
    this.#asked.delete(outer);
    this.handOver(error(inner, INTERNAL_ERROR, text));
  }

  override settle(...outcome: Parameters<Conversation["settle"]>): void {
    const [call, response] = outcome;
    if (call.settled) return;
    if (response?.result) this.#remember(call);
    super.settle(...outcome);
    for (const [outer, [, related]] of this.#asked) {
      if (related === call.id) this.#fail(outer, "The call that asked has ended.");
    }
  }

  #remember({ method, params, exchange }: Call): void {
    const memory = this.#memory;
    if (method === "initialize" && exchange.envelope.onStream) this.init = memory.init = params;
    else if (method === "logging/setLevel") memory.level = params.level;
    else if (/^resources\/(un)?subscribe$/.test(method)) {
      memory.uris = (memory.uris ?? []).filter((uri) => uri !== params.uri).slice(-MAX_SUBSCRIPTIONS);
      if (method === "resources/subscribe") memory.uris.push(params.uri);
    } else return;
    this.#save(memory);
  }

  respond(call: Call, end: End, response: Chunks, code: number | undefined, fate: Fate): void {
    if (call.exchange.envelope.onStream) {
      // A response that the stream cannot take would leave the host waiting for ever.
      if (response.bytes && !this.#emit(response)) this.endStream("error");
      return void call.exchange.finish("ok");
    }
    // A notification turns the reply into a stream, and the official Python client refuses an event over 1 MiB.
    if (call.emit && response.bytes && response.bytes < MIB / 2) this.#catchUp(call.emit);
    call.exchange.finish(end, response, code, fate);
  }

  close(failure: Failure, end: End): void {
    this.interrupt(failure, end);
    this.endStream(end);
    this.hangUp();
    this.#replaying.clear();
    this.#backlog = [];
    this.#asked.clear();
  }
}
