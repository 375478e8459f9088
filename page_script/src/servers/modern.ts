/** One 2026-07-28 request. A legacy handler that asks a question is parked, and the host's retry resumes it. */

import type { Deliver } from "../backend.ts";
import { Failure } from "../wire/failures.ts";
import {
  INVALID_PARAMS,
  isObject,
  type Json,
  META,
  METHOD_NOT_FOUND,
  type Message,
  MISSING_CAPABILITY,
  MODERN_VERSION,
  notification,
  object,
  type Reply,
} from "../wire/jsonrpc.ts";
import { type Catalog, NOT_FOUND } from "./catalog.ts";
import {
  CANCELLED,
  Host,
  HostRequest,
  LIST_CHANGED,
  NEEDS,
  refusal,
  replyTo,
  type ServerRequest,
  UPDATED,
} from "./host.ts";

/** Marks a `requestState` as a parked handler's, and not a 2026-07-28 server's own. */
export const PARKED = "pagewire:";

/** No call lasts longer, so this frees a handler even if nobody is left to say that its host gave up. */
const PARKING_LIMIT = 15 * 60_000;

export const parked = new Map<unknown, ModernHost>();

/** The host of one request, across the rounds in which it gives input. */
export class ModernHost extends Host {
  readonly #call = new HostRequest(this);
  #request!: Message;
  #state?: string;
  #timer?: number;
  /** What the handler returned while it was parked. */
  #reply?: Reply;

  async start(catalog: Catalog, request: Message): Promise<void> {
    this.#take(request);
    this.calls.add(this.#call);
    const reply = await this.#handle(catalog).catch((thrown) => replyTo(request, thrown));
    if (reply) this.#finish(reply);
  }

  #take(request: Message): void {
    const meta = object(request.params?._meta);
    this.#request = request;
    this.#call.answers(request);
    this.envelope = meta;
    this.level = meta[`${META}logLevel`] as string | undefined;
    this.hello = { capabilities: object(meta[`${META}clientCapabilities`]), clientInfo: meta[`${META}clientInfo`] };
  }

  async #handle(catalog: Catalog): Promise<Reply | undefined> {
    const { method = "", params = {} } = this.#request;
    if (String(params.requestState).startsWith(PARKED))
      throw new Failure("bad_state", "The page no longer holds this call.", {
        fate: "unknown",
        rpcCode: INVALID_PARAMS,
      });
    if (/^(initialize|ping|logging\/setLevel|resources\/(un)?subscribe)$/.test(method))
      return refusal(`Method not found: ${method}`, METHOD_NOT_FOUND);
    if (method === "server/discover") {
      const { protocolVersion, serverInfo, capabilities, ...result } = await catalog.describe(this);
      // Tasks became an extension with another wire format.
      delete capabilities.tasks;
      const _meta = { [`${META}serverInfo`]: serverInfo, ...object(result._meta) };
      return { result: { ...result, capabilities, supportedVersions: [MODERN_VERSION], _meta } };
    }
    if (method !== "subscriptions/listen") return catalog.handle(this.#call, method, params);

    const notifications = object(params.notifications);
    for (const uri of [notifications.resourceSubscriptions ?? []].flat()) this.uris.add(String(uri));
    // First, and at once: nothing may come before it on the stream.
    const _meta = { [`${META}subscriptionId`]: this.#call.id };
    super.tell(notification("notifications/subscriptions/acknowledged", { notifications, _meta }), this.#call);
    this.filter = notifications;
    for (const source of catalog.sources) source.connect(this).then((connection) => connection.begin());
  }

  override tell(message: Message): void {
    const { method = "", params } = message;
    const list = LIST_CHANGED.exec(method)?.[1];
    if (method === CANCELLED || (method === "notifications/message" && (this.filter || !this.level))) return;
    if (list ? !this.filter?.[`${list}ListChanged`] : method === UPDATED && !this.filter) return;
    // A stream carries only what it asked for, and only an extension's own key can ask for anything else.
    const extended = Object.keys(this.filter ?? {}).some((key) => !/ListChanged$|^resourceSubscriptions$/.test(key));
    if (this.filter && !list && method !== UPDATED && !extended) return;
    const _meta = { ...object(params?._meta), [`${META}subscriptionId`]: this.#call.id };
    super.tell(this.filter ? notification(method, { ...params, _meta }) : message, this.#call);
  }

  protected override put(id: string, { request }: ServerRequest): void {
    const { method } = this.#request;
    if (!NEEDS[request.method as string] || !/^(tools\/call|prompts\/get|resources\/read)$/.test(method as string))
      this.answer(id, refusal(`A ${MODERN_VERSION} host cannot be sent ${request.method} during ${method}.`));
    else this.#parkSoon();
  }

  /** Waits a turn, so that questions asked together travel together. */
  #parkSoon(): void {
    if (this.#state) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      const { deliver } = this;
      if (!deliver || !this.questions.size) return;
      const inputRequests: Json = {};
      for (const [id, { request }] of this.questions)
        inputRequests[id] = { method: request.method, params: request.params };
      const requestState = PARKED + crypto.getRandomValues(new Uint32Array(4)).join("-");
      this.#state = requestState;
      this.#timer = setTimeout(() => this.close(), PARKING_LIMIT);
      this.deliver = undefined;
      parked.set(requestState, this);
      deliver({
        jsonrpc: "2.0",
        id: this.#call.id,
        result: { resultType: "input_required", inputRequests, requestState },
      });
    });
  }

  #unpark(): void {
    parked.delete(this.#state);
    clearTimeout(this.#timer);
    this.#state = undefined;
  }

  resume(request: Message, deliver: Deliver): void {
    this.#unpark();
    this.#take(request);
    this.deliver = deliver;
    if (this.#reply) {
      this.#finish(this.#reply);
      return;
    }
    for (const [id, result] of Object.entries(object(request.params?.inputResponses)))
      if (isObject(result)) this.answer(id, { result });
    // What the host left out is asked again.
    if (this.questions.size) this.#parkSoon();
  }

  #finish(reply: Reply): void {
    const { deliver } = this;
    this.#reply = reply;
    if (!deliver) return;
    const { id, method, params } = this.#request;
    const { missing } = this.#call;
    let { result, error } = reply;
    if (missing && (error || result?.isError)) {
      const message = `This needs a host that supports ${Object.keys(missing)}.`;
      error = { code: MISSING_CAPABILITY, message, data: { requiredCapabilities: missing } };
    } else if (error) {
      if (method === "resources/read" && NOT_FOUND.includes(error.code))
        error = { data: { uri: params?.uri }, ...error, code: INVALID_PARAMS };
    } else if (result?.resultType !== "input_required") {
      const cached = /^(tools|prompts|resources.*)\/list$|^resources\/read$|^server\/discover$/.test(method as string);
      result = { resultType: "complete", ...(cached && { ttlMs: 0, cacheScope: "private" }), ...result };
    }
    // The call is over, so its signal must not fire.
    this.calls.clear();
    this.close();
    deliver(error ? { jsonrpc: "2.0", id, error } : { jsonrpc: "2.0", id, result });
  }

  override close(): void {
    this.#unpark();
    super.close();
  }
}
