/** One host's connection to a frame: the merged server's transport on one side, and the bridge on the other. */

import type { Tool } from "../backend.ts";
import type { ServerTransport } from "../servers/connection.ts";
import { CANCELLED, refusal, UPDATED } from "../servers/host.ts";
import { LISTS } from "../servers/source.ts";
import { asAppError, Failure } from "../wire/failures.ts";
import { type Id, isObject, type Json, METHOD_NOT_FOUND, type Message, object, type Reply } from "../wire/jsonrpc.ts";
import type { App } from "./apps.ts";
import { outerResource, outerResult, outerUri, splitUri } from "./names.ts";
import { ANSWER_TIMEOUT, type FramePage } from "./page.ts";

const isList = (method = "") => Object.hasOwn(LISTS, method);
/** These are answered at once, so that one stuck frame holds up no host. The page takes them in order anyway. */
const SETTINGS = /^(initialize|logging\/setLevel|resources\/(un)?subscribe|subscriptions\/listen)$/;
const NOTIFICATIONS = /^notifications\/(initialized|cancelled|progress|roots\/list_changed)$/;

/** What a connection needs of its source. */
export interface Served {
  readonly app: App;
  readonly page: FramePage;
  readonly tools: Tool[];
  readonly connections: Set<FrameConnection>;
  /** Why it serves no more, if it does not. */
  readonly ended?: string;
  outerTools(tools: Json[]): Json[];
  outerNamed(item: Json): Json;
  innerName(outer: string): string;
}

/** The page and its own `requestState`, from the one that a host was given. */
export const splitState = (state: unknown): string[] => /^(\S+) (.*)/s.exec(`${state}`)?.slice(1) ?? [];

/** Renames what passes, and answers every request, even if the page goes away. */
export class FrameConnection {
  readonly #transport: ServerTransport;
  readonly #served: Served;
  /** A legacy session's one channel. Each 2026-07-28 request has its own. */
  #session?: number;
  readonly #channels = new Set<number>();
  readonly #pending = new Map<unknown, { request: Message; channel: number; timer?: number }>();

  constructor(transport: ServerTransport, served: Served) {
    this.#transport = transport;
    this.#served = served;
    served.connections.add(this);
    transport.bridged = true;
    transport.onmessage = (message) =>
      message.method && "id" in message ? this.#request(message) : this.#tell(message);
    transport.onclose = () => this.end("The host left.");
  }

  end(reason: string): void {
    this.#served.connections.delete(this);
    for (const channel of this.#channels) this.#served.page.close(channel);
    const failure = new Failure("lost", `${this.#served.app.id}: ${reason}`, { fate: "unknown" });
    for (const [id, { request }] of [...this.#pending])
      this.#settle(id, isList(request.method) ? { result: {} } : failure.reply(request));
  }

  #answer(id: unknown, reply: Reply): void {
    this.#transport.send({ jsonrpc: "2.0", id: id as Id, ...reply });
  }

  #settle(id: unknown, reply?: Reply): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    this.#pending.delete(id);
    clearTimeout(pending.timer);
    if (pending.channel !== this.#session) this.#served.page.close(pending.channel);
    if (reply) this.#answer(id, reply);
  }

  /** A notification, or the answer to a server's question. */
  #tell(message: Message): void {
    const { method, params } = message;
    const { page, ended } = this.#served;
    if (this.#session && !ended && (!method || NOTIFICATIONS.test(method))) page.send(this.#session, message);
    if (method === CANCELLED) this.#settle(params?.requestId);
  }

  #request(request: Message): void {
    const { id, method = "" } = request;
    const { page, ended } = this.#served;
    const params = ended ? undefined : this.#inward(method, object(request.params));
    const isSetting = SETTINGS.test(method) || method === "server/discover";
    if (params && !(method === "initialize" && this.#session)) {
      const channel = this.#session ?? page.open((message, related) => this.#receive(message, related));
      this.#channels.add(channel);
      if (method === "initialize") this.#session = channel;
      const known = () => this.#settle(id, { result: method === "tools/list" ? { tools: this.#served.tools } : {} });
      const timer = isList(method) ? setTimeout(known, ANSWER_TIMEOUT) : undefined;
      if (!isSetting) this.#pending.set(id, { request, channel, timer });
      page.send(channel, { ...request, params });
    }
    if (isSetting) this.#answer(id, { result: {} });
    else if (!params) this.#answer(id, refusal(`Method not found: ${method}`, METHOD_NOT_FOUND));
  }

  /** The parameters under the page's own names. Undefined if the request is not for this page. */
  #inward(method: string, given: Json): Json | undefined {
    const served = this.#served;
    const ownUri = (outer: unknown) => {
      const [app, uri] = splitUri(outer);
      return app === served.app.id ? uri : undefined;
    };
    const named = (holder: Json): Json | undefined => {
      if (method.startsWith("resources/") || (method === "completion/complete" && "uri" in holder)) {
        const uri = ownUri(holder.uri);
        return uri === undefined ? undefined : { ...holder, uri };
      }
      const name = `${holder.name}`;
      return name.startsWith(`${served.app.id}__`) ? { ...holder, name: served.innerName(name) } : undefined;
    };
    const params = given.requestState == null ? given : { ...given, requestState: splitState(given.requestState)[1] };
    if (isList(method) || method === "initialize" || method === "logging/setLevel") return params;
    if (/^(tools\/call|prompts\/get|resources\/(read|(un)?subscribe))$/.test(method)) return named(params);
    if (method === "completion/complete") {
      const ref = named(object(params.ref));
      return ref && { ...params, ref };
    }
    if (method !== "subscriptions/listen") return;
    const wanted = object(params.notifications);
    const resourceSubscriptions = [wanted.resourceSubscriptions ?? []].flat().flatMap((uri) => ownUri(uri) ?? []);
    return { ...params, notifications: { ...wanted, resourceSubscriptions } };
  }

  #receive(message: Message, relatedRequestId?: Id): void {
    const { id, method, params, error } = message;
    const { app, page } = this.#served;
    if (method) {
      const outer =
        method === UPDATED ? { ...message, params: { ...params, uri: outerUri(app.id, params?.uri) } } : message;
      return void this.#transport.send(outer, { relatedRequestId });
    }
    const asked = this.#pending.get(id)?.request.method;
    if (!asked) return;
    const reply = error ? { error } : { result: this.#outward(asked, object(message.result)) };
    this.#settle(id, page.marksFates ? reply : asAppError(reply));
  }

  #outward(method: string, result: Json): Json {
    const served = this.#served;
    if (isList(method)) {
      const [field, key] = LISTS[method] as [string, string];
      const items = [result[field]].flat().filter(isObject);
      const rename = (item: Json) => (key === "name" ? served.outerNamed(item) : outerResource(served.app.id, item));
      return { ...result, [field]: field === "tools" ? served.outerTools(items) : items.map(rename) };
    }
    if (result.requestState == null) return outerResult(served.app.id, result);
    return { ...result, requestState: `${served.page.id} ${result.requestState}` };
  }
}
