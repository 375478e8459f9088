/** The client's end of the transport of one SDK server. A shared server object has many hosts on it. */

import { SHARE_KEY } from "../gate/conversation.ts";
import { READS } from "../wire/access.ts";
import { asAppError, Failure } from "../wire/failures.ts";
import { type Id, isObject, type Json, META, type Message, notification, object, type Reply } from "../wire/jsonrpc.ts";
import { CANCELLED, type Host, HostRequest, LIST_CHANGED, refusal, replyTo, UPDATED } from "./host.ts";
import { Turns } from "./turns.ts";

export const LATEST_LEGACY = "2025-11-25";

/** How long after a cancellation its handler is taken to be running still, in milliseconds. */
const LATELY = 30_000;

/** Requests that the SDK answers, or that start no work of the page's. */
const INERT = /^(initialize|logging\/setLevel)$|\/list$/;

/** Both objects' keys, at every depth. */
export function merge(a: Json, b: unknown): Json {
  const both = { ...a };
  for (const [key, value] of Object.entries(object(b)))
    both[key] = isObject(value) ? merge(object(both[key]), value) : both[key] || value;
  return both;
}

/** What a server is given to talk on. */
export interface ServerTransport {
  sessionId?: string;
  /** The server is another page's Pagewire, which marks fates itself and must know whose request it serves. */
  bridged?: boolean;
  start(): Promise<void>;
  close(): Promise<void>;
  send(message: Message, options?: { relatedRequestId?: Id }): Promise<void>;
  onmessage?(message: Message): void;
  onclose?(): void;
}

/** One server's transport. It takes each message of the server to the one host that it is meant for, or to none. */
export class ServerConnection {
  readonly hosts = new Set<Host>();
  /** Whether it outlives its hosts, and may have several. */
  shared = false;
  /** Why it is closed, if it is. */
  closed = "";
  /** Whether the server speaks 2026-07-28 on it. */
  modern = false;
  /** The SDK's own record of the handlers that have not returned. */
  handlers?: Map<Id, unknown>;
  /** Settles when the server listens. */
  connected: unknown;
  #serial = 0;
  #hello?: string;
  #begun = false;
  readonly #turns = new Turns<HostRequest>();
  readonly #pending = new Map<unknown, { call: HostRequest; method: string; done(reply: Reply): void }>();
  /** The server's questions to which it has been given no answer. */
  readonly #questions = new Map<unknown, { call?: HostRequest; withdraw(): void }>();
  /** The shares whose handlers have run. Any of them may have left a timer or a request behind. */
  readonly #shares = new Set<unknown>();
  readonly #cancelled = new Map<Id, { host: number; until: number }>();

  readonly transport: ServerTransport = {
    start: async () => {},
    close: async () => this.close(),
    send: async (message: Message, options?: { relatedRequestId?: Id }) =>
      this.#receive(message, options?.relatedRequestId),
  };

  send(message: Omit<Message, "jsonrpc">): void {
    if (!this.closed) this.transport.onmessage?.({ jsonrpc: "2.0", ...message });
  }

  /** Ends the handshake, which waits for the host so that the server asks nothing before the host is ready. */
  begin(): void {
    if (this.#begun || this.modern) return;
    this.#begun = true;
    this.send({ method: "notifications/initialized" });
  }

  /** The server's answer to `initialize` or `server/discover`. */
  introduce(host: Host): Promise<Reply> {
    return this.request(new HostRequest(host), this.modern ? "server/discover" : "initialize");
  }

  request(call: HostRequest, method: string, params: Json = {}): Promise<Reply> {
    return new Promise((done) =>
      this.#handOver(call, () => {
        if (this.closed) return done(new Failure("closed", this.closed).reply({ method, params }));
        if (call.signal.aborted) return done(refusal("The call was cancelled."));
        const id = ++this.#serial;
        this.#pending.set(id, { call, method, done });
        call.signal.addEventListener("abort", () => this.#cancel(call, id));
        try {
          this.#start(call, id, method, params);
        } catch (thrown) {
          this.#settle(id, replyTo({ jsonrpc: "2.0", method }, thrown));
        }
      }),
    );
  }

  #start(call: HostRequest, id: Id, method: string, { _meta, ...params }: Json): void {
    const { host } = call;
    if (this.shared && !INERT.test(method)) this.#shares.add(host.share);
    if (this.modern)
      return void this.send({ id, method, params: { ...params, _meta: this.#meta(call, id, host.envelope) } });
    // SDKs keep tasks and log levels apart by this.
    this.transport.sessionId = String(host.id);
    if (method === "initialize") return void this.#greet(host, id);
    if (this.shared) this.#greet(host);
    this.begin();
    const meta = this.#meta(call, id, _meta);
    if (host.envelope)
      for (const key of ["protocolVersion", "clientCapabilities", "clientInfo", "logLevel"]) delete meta[META + key];
    this.send({ id, method, params: Object.keys(meta).length ? { ...params, _meta: meta } : params });
  }

  #cancel(call: HostRequest, id: Id): void {
    if (!this.#pending.has(id)) return;
    // At once, so that the handler's signal fires before it can take another step.
    if (this.shared) this.#cancelled.set(id, { host: call.host.id, until: Date.now() + LATELY });
    this.send(notification(CANCELLED, { requestId: id }));
    this.#settle(id, refusal("The call was cancelled."));
  }

  /** Gives the server something for `call`: in a turn of its own, if another call might be taken for the speaker. */
  #handOver(call: HostRequest, work: () => void): void {
    for (const [id, { until }] of this.#cancelled)
      if (!this.handlers?.has(id) && until < Date.now()) this.#cancelled.delete(id);
    const contested = this.#turns.busy || this.#questions.size || this.#cancelled.size || this.#servedOthers(call);
    if (this.shared && contested) this.#turns.take(call, work);
    else work();
  }

  #servedOthers({ host }: HostRequest): boolean {
    return this.#shares.size > +this.#shares.has(host.share);
  }

  #waitsForHost(call: HostRequest): boolean {
    return [...this.#questions.values()].some((question) => question.call === call);
  }

  /** Hosts may all use the same progress token, so the server gets the request's id as one. */
  #meta(call: HostRequest, id: Id, meta: unknown): Json {
    const { progressToken, [SHARE_KEY]: share, ...rest } = object(meta);
    if (share && this.transport.bridged) rest[SHARE_KEY] = share;
    return call.progressToken === undefined ? rest : { ...rest, progressToken: id };
  }

  /** Sends `initialize`. A shared server gets it again, so that `getClientCapabilities()` fits those it works for. */
  #greet(host: Host, id?: Id): void {
    const params = { protocolVersion: LATEST_LEGACY, capabilities: {}, ...host.hello } as Json;
    params.clientInfo ??= { name: "pagewire", version: "1" };
    if (this.shared) {
      params.protocolVersion = LATEST_LEGACY;
      for (const { call } of this.#pending.values())
        if (!this.#waitsForHost(call))
          params.capabilities = merge(object(params.capabilities), call.host.hello.capabilities);
    }
    const text = JSON.stringify(params);
    if (id || text !== this.#hello) this.send({ id: id ?? ++this.#serial, method: "initialize", params });
    this.#hello = text;
  }

  #settle(id: unknown, reply: Reply): void {
    this.#pending.get(id)?.done(reply);
    this.#pending.delete(id);
    this.#closeIfUnused();
  }

  #receive(message: Message, related?: Id): void {
    const { id, method, params, result, error } = message;
    if (!method) {
      const reply = error ? { error } : { result };
      const isMarked = this.transport.bridged || READS.has(this.#pending.get(id)?.method as string);
      this.#settle(id, isMarked ? reply : asAppError(reply));
    } else if (method === "notifications/subscriptions/acknowledged") {
      this.#settle(object(params?._meta)[`${META}subscriptionId`], { result: params });
    } else if (method === "ping") {
      this.send({ id, result: {} });
    } else if (method === CANCELLED) {
      this.#questions.get(params?.requestId)?.withdraw();
      this.#questions.delete(params?.requestId);
    } else if (method === UPDATED || LIST_CHANGED.test(method)) {
      for (const host of this.hosts) host.tell(message);
    } else if (method === "notifications/progress") {
      const call = this.#pending.get(params?.progressToken)?.call;
      if (call?.progressToken !== undefined)
        call.host.tell(notification(method, { ...params, progressToken: call.progressToken }), call);
    } else {
      this.#route(message, related);
    }
  }

  /** Takes a question or a log line to the one host that it can be meant for. */
  #route(request: Message, related?: Id): void {
    const call = related === undefined ? this.#onlyCaller() : this.#pending.get(related)?.call;
    const host = call?.host ?? (this.shared ? undefined : [...this.hosts][0]);
    const { id } = request;
    if (id === undefined) {
      host?.tell(request, call);
      return;
    }
    let open = true;
    const send = (reply: Reply) => {
      this.#questions.delete(id);
      if (call && this.shared) this.#greet(call.host);
      this.send({ id, ...reply });
    };
    const answer = (reply: Reply) => {
      open = false;
      if (call) this.#handOver(call, () => send(reply));
      else send(reply);
    };
    if (host && (call || related === undefined)) {
      const withdraw = host.ask({ request, call, answer });
      if (open) this.#questions.set(id, { call, withdraw });
    } else if (related === undefined) {
      answer(
        refusal(
          "Pagewire cannot tell which host this request is for. Pass it relatedRequestId, or give Pagewire a function that makes the server.",
        ),
      );
    } else {
      answer(refusal("The call has ended."));
    }
  }

  /** A running call, if no other host's call can be what is speaking. */
  #onlyCaller(): HostRequest | undefined {
    // Timers and replies run in tasks of their own. So during one call's turn, another that waits for its host is
    // silent, as is a cancelled one whose handler has returned.
    const turn = this.#turns.current;
    const isSilent = (call: HostRequest) => turn && call !== turn && this.#waitsForHost(call);
    const calls = [...this.#pending.values()].map(({ call }) => call).filter((call) => !isSilent(call));
    const suspects = new Set(calls.map((call) => call.host.id));
    for (const [id, { host, until }] of this.#cancelled) {
      const running = this.handlers?.has(id);
      if (running || (until >= Date.now() && (!turn || running === undefined))) suspects.add(host);
    }
    const call = suspects.size === 1 ? calls.at(-1) : undefined;
    // No script can tell whose timer is running. Only the call's own turn is sure not to be another share's.
    return call && (turn?.host === call.host || !this.#servedOthers(call)) ? call : undefined;
  }

  /** Subscribes or unsubscribes for `host`, unless another host still needs the subscription. */
  async watch(host: Host, uri: string): Promise<Reply> {
    const wanted = host.uris.has(uri) && this.hosts.has(host);
    if (!wanted && [...this.hosts].some((other) => other.uris.has(uri))) return { result: {} };
    return this.request(new HostRequest(host), `resources/${wanted ? "" : "un"}subscribe`, { uri });
  }

  /** Each host's level is applied on the way out, so a shared server must hold nothing back. */
  setLevel(host: Host): Promise<Reply> {
    return this.request(new HostRequest(host), "logging/setLevel", { level: this.shared ? "debug" : host.level });
  }

  /** The host's running calls go on to their end. */
  leave(host: Host): void {
    this.hosts.delete(host);
    if (this.shared) for (const uri of host.uris) this.watch(host, uri);
    this.#closeIfUnused();
  }

  #closeIfUnused(): void {
    if (!this.shared && !this.hosts.size && !this.#pending.size) this.close();
  }

  close(reason = "The page closed this server."): void {
    if (this.closed) return;
    this.closed = reason;
    for (const { withdraw } of this.#questions.values()) withdraw();
    const failure = new Failure("closed", reason, { fate: "unknown" });
    for (const [id, request] of this.#pending) this.#settle(id, failure.reply(request));
    this.transport.onclose?.();
  }
}
