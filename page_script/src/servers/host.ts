/** A host's side of one conversation: what it can do, what it asked to hear, and what runs for it. */

import type { Deliver, WhenStartable } from "../backend.ts";
import { SHARE_KEY } from "../gate/conversation.ts";
import { Signal } from "../signals.ts";
import { Failure, reasonOf } from "../wire/failures.ts";
import {
  type Id,
  INTERNAL_ERROR,
  type Json,
  METHOD_NOT_FOUND,
  type Message,
  notification,
  object,
  type Reply,
} from "../wire/jsonrpc.ts";

/** An error for a server's question, or for a request that runs nothing. */
export const refusal = (message: string, code = INTERNAL_ERROR): Reply => ({ error: { code, message } });

/** The answer to a request whose handling threw. */
export const replyTo = (request: Message, thrown: unknown): Reply =>
  (thrown instanceof Failure ? thrown : new Failure("internal", `${reasonOf(thrown)}.`, { fate: "unknown" })).reply(
    request,
  );

/** The `id` and `access` of the share that a request came through, by the request's signal. */
export const shareOf = new WeakMap<AbortSignal, Json>();

/** One request of a host. */
export class HostRequest extends AbortController {
  host: Host;
  id?: Id;
  request?: Message;
  progressToken?: unknown;
  /** The capability that a question of this call needed, and the host lacks. */
  missing?: Json;

  constructor(host: Host, request?: Message) {
    super();
    this.host = host;
    if (request) this.answers(request);
  }

  /** From now on, what the call says belongs to `request`. */
  answers(request: Message): void {
    this.id = request.id;
    this.request = request;
    const meta = object(request.params?._meta);
    const share = object(meta[SHARE_KEY]);
    this.progressToken = meta.progressToken;
    this.host.share = share.id ?? this.host.share;
    shareOf.set(this.signal, share);
  }
}

export interface ServerRequest {
  request: Message;
  call?: HostRequest;
  answer(reply: Reply): void;
}

export const LEVELS = "debug info notice warning error critical alert emergency".split(" ");
export const CANCELLED = "notifications/cancelled";
export const UPDATED = "notifications/resources/updated";
export const LIST_CHANGED = /^notifications\/(tools|prompts|resources)\/list_changed$/;
export const NEEDS: Record<string, string> = {
  "elicitation/create": "elicitation",
  "sampling/createMessage": "sampling",
  "roots/list": "roots",
};

let serial = 0;

/** A legacy host. It is also what a server talks to when Pagewire itself reads its lists. */
export class Host {
  readonly id = ++serial;
  /** The id of its share. Pagewire's own reader has none. */
  share?: unknown;
  /** The `params` of its `initialize`. */
  hello: Json = {};
  /** Its request's `_meta`, if it is a 2026-07-28 host. */
  envelope?: Json;
  /** What it asked for with `subscriptions/listen`. */
  filter?: Json;
  level?: string;
  closed = false;
  readonly uris = new Set<string>();
  readonly calls = new Set<HostRequest>();
  readonly questions = new Map<string, ServerRequest>();
  readonly onClose = new Signal();
  readonly whenStartable?: WhenStartable;
  deliver?: Deliver;

  constructor(deliver: Deliver, whenStartable?: WhenStartable) {
    this.deliver = deliver;
    this.whenStartable = whenStartable;
  }

  /** Passes on a notification, unless it is of a kind that the host must ask for and did not. */
  tell(message: Message, call?: HostRequest): void {
    const { method, params } = message;
    const level = LEVELS.indexOf(params?.level as string);
    if (method === "notifications/message" && level < LEVELS.indexOf(this.level as string)) return;
    if (method === UPDATED && !this.#watches(String(params?.uri))) return;
    this.deliver?.(message, call?.id);
  }

  /** An update may be about a part of the resource that was subscribed to. */
  #watches(uri: string): boolean {
    return [...this.uris].some((own) => uri === own || uri.startsWith(own.replace(/\/?$/, "/")));
  }

  /** Puts a server's request to the host. Returns a function that withdraws it. */
  ask(question: ServerRequest): () => void {
    const id = `q${++serial}`;
    const need = NEEDS[question.request.method as string];
    if (need && !object(this.hello.capabilities)[need]) {
      if (question.call) question.call.missing = { [need]: {} };
      question.answer(refusal(`The host does not support ${need}.`, METHOD_NOT_FOUND));
    } else {
      this.questions.set(id, question);
      this.put(id, question);
    }
    return () => this.withdraw(id);
  }

  protected put(id: string, { request, call }: ServerRequest): void {
    this.deliver?.({ ...request, id }, call?.id);
  }

  protected withdraw(requestId: string): void {
    const question = this.questions.get(requestId);
    if (this.questions.delete(requestId)) this.tell(notification(CANCELLED, { requestId }), question?.call);
  }

  answer(id: unknown, reply: Reply): void {
    const question = this.questions.get(id as string);
    this.questions.delete(id as string);
    question?.answer(reply);
  }

  cancel(call: HostRequest): void {
    this.calls.delete(call);
    call.abort();
    // A handler that waits for an answer seldom watches its signal.
    for (const [id, question] of this.questions) {
      if (question.call !== call) continue;
      this.withdraw(id);
      question.answer(refusal("The call was cancelled."));
    }
  }

  close(): void {
    this.closed = true;
    this.deliver = undefined;
    for (const call of this.calls) this.cancel(call);
    this.onClose.emit();
  }
}
