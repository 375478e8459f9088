/** The client's end of the transport of one SDK server. A shared server object has many hosts on it. */

import type { Id, Json, Message } from "../channel.ts";
import { isObject, META, notification, object } from "../jsonrpc.ts";
import { CANCELLED, Call, type Host, LIST_CHANGED, type Reply, refusal, UPDATED } from "./host.ts";

export const LATEST_LEGACY = "2025-11-25";

/** How long after a cancellation its handler is taken to be running still, in milliseconds. */
const LATELY = 30_000;

/** How many microtasks it may take an SDK to get from a message to its handler's first question. */
const HOPS = 200;

/** Both objects' keys, at every depth. */
export function merge(a: Json, b: unknown): Json {
  const both = { ...a };
  for (const [key, value] of Object.entries(object(b)))
    both[key] = isObject(value) ? merge(object(both[key]), value) : both[key] || value;
  return both;
}

export class Connection {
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
  #hops = 0;
  readonly #prompted = new Set<Call>();
  readonly #pending = new Map<unknown, { call: Call; done(reply: Reply): void }>();
  readonly #questions = new Map<unknown, () => void>();
  readonly #cancelled = new Map<Id, { host: number; until: number }>();

  readonly transport: { sessionId?: string; onmessage?(message: Message): void; onclose?(): void } & Json = {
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
    return this.request(new Call(host), this.modern ? "server/discover" : "initialize");
  }

  request(call: Call, method: string, { _meta, ...params }: Json = {}): Promise<Reply> {
    const { host, signal } = call;
    if (this.closed || signal.aborted) return Promise.resolve(refusal(this.closed));
    return new Promise((done) => {
      const id = ++this.#serial;
      this.#pending.set(id, { call, done });
      this.#prompt(call);
      signal.addEventListener("abort", () => {
        if (!this.#pending.has(id)) return;
        if (this.shared) this.#cancelled.set(id, { host: host.id, until: Date.now() + LATELY });
        this.#prompt(call);
        this.send(notification(CANCELLED, { requestId: id }));
        this.#settle(id, refusal("The call was cancelled."));
      });
      if (this.modern)
        return this.send({ id, method, params: { ...params, _meta: this.#meta(call, id, host.envelope) } });
      // SDKs keep tasks and log levels apart by this.
      this.transport.sessionId = String(host.id);
      if (method === "initialize") return this.#greet(host, id);
      if (this.shared) this.#greet(host);
      this.begin();
      const meta = this.#meta(call, id, _meta);
      if (host.envelope)
        for (const key of ["protocolVersion", "clientCapabilities", "clientInfo", "logLevel"]) delete meta[META + key];
      this.send({ id, method, params: Object.keys(meta).length ? { ...params, _meta: meta } : params });
    });
  }

  /** Hosts may all use the same progress token, so the server gets the request's id as one. */
  #meta(call: Call, id: Id, meta: unknown): Json {
    const { progressToken, ...rest } = object(meta);
    return call.progressToken === undefined ? rest : { ...rest, progressToken: id };
  }

  /** Sends `initialize`. A shared server gets it again, so that `getClientCapabilities()` fits those it works for. */
  #greet(host: Host, id?: Id): void {
    const params = { protocolVersion: LATEST_LEGACY, capabilities: {}, ...host.hello } as Json;
    params.clientInfo ??= { name: "pagewire", version: "1" };
    if (this.shared) {
      params.protocolVersion = LATEST_LEGACY;
      for (const { call } of this.#pending.values())
        if (!call.waits) params.capabilities = merge(object(params.capabilities), call.host.hello.capabilities);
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
      this.#settle(id, error ? { error } : { result });
    } else if (method === "notifications/subscriptions/acknowledged") {
      this.#settle(object(params?._meta)[`${META}subscriptionId`], { result: params });
    } else if (method === "ping") {
      this.send({ id, result: {} });
    } else if (method === CANCELLED) {
      this.#questions.get(params?.requestId)?.();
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
    const answer = (reply: Reply) => {
      open = false;
      if (call && this.shared) {
        this.#prompt(call);
        this.#greet(call.host);
      }
      this.#questions.delete(id);
      this.send({ id, ...reply });
    };
    if (host && (call || related === undefined)) {
      const withdraw = host.ask({ request, call, answer });
      if (open) this.#questions.set(id, withdraw);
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
  #onlyCaller(): Call | undefined {
    // Timers and replies run in tasks of their own. So while the server works on what it was just handed, a call
    // that waits for its host is silent, as is a cancelled one whose handler has returned.
    const prompted = this.#prompted.size > 0;
    const isSilent = (call: Call) => prompted && call.waits && !this.#prompted.has(call);
    const calls = [...this.#pending.values()].map(({ call }) => call).filter((call) => !isSilent(call));
    const suspects = new Set(calls.map((call) => call.host.id));
    for (const [id, { host, until }] of this.#cancelled) {
      const running = this.handlers?.has(id);
      if (!running && until < Date.now()) this.#cancelled.delete(id);
      else if (!prompted || running !== false) suspects.add(host);
    }
    return suspects.size === 1 ? calls.at(-1) : undefined;
  }

  /** Notes that `call` was handed something, for a run of microtasks that no other task can interrupt. */
  #prompt(call: Call): void {
    if (!this.shared) return;
    const hop = () => {
      if (--this.#hops) Promise.resolve().then(hop);
      else this.#prompted.clear();
    };
    if (!this.#hops) queueMicrotask(hop);
    this.#hops = HOPS;
    this.#prompted.add(call);
  }

  /** Subscribes or unsubscribes for `host`, unless another host still needs the subscription. */
  async watch(host: Host, uri: string): Promise<Reply> {
    const wanted = host.uris.has(uri) && this.hosts.has(host);
    if (!wanted && [...this.hosts].some((other) => other.uris.has(uri))) return { result: {} };
    return this.request(new Call(host), `resources/${wanted ? "" : "un"}subscribe`, { uri });
  }

  /** Each host's level is applied on the way out, so a shared server must hold nothing back. */
  setLevel(host: Host): Promise<Reply> {
    return this.request(new Call(host), "logging/setLevel", { level: this.shared ? "debug" : host.level });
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
    for (const withdraw of this.#questions.values()) withdraw();
    for (const id of this.#pending.keys()) this.#settle(id, refusal(`${reason} The call may have run.`));
    this.transport.onclose?.();
  }
}
