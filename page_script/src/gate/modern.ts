/** A 2026-07-28 request, on a channel of its own. */

import type { End } from "../wire/exchanges.ts";
import type { Failure, Fate } from "../wire/failures.ts";
import type { Chunks } from "../wire/frames.ts";
import { META, type Message, notification, object, result } from "../wire/jsonrpc.ts";
import { type Call, encode } from "./call.ts";
import { Conversation, LISTS } from "./conversation.ts";
import type { Guard } from "./guard.ts";

/** The conversation of one request. */
export class ModernConversation extends Conversation {
  readonly call: Call;
  readonly #ended: () => void;

  constructor(guard: Guard, call: Call, ended: () => void) {
    super(guard);
    this.call = call;
    this.#ended = ended;
  }

  send(message: Message): void {
    this.open();
    this.handOver(message);
  }

  relay(message: Message): void {
    if (message.id === undefined) this.call.emit?.(encode(message));
  }

  respond(call: Call, end: End, response: Chunks, code: number | undefined, fate: Fate): void {
    call.exchange.finish(end, response, code, fate);
    this.hangUp();
    this.#ended();
  }

  close(failure: Failure, end: End): void {
    this.interrupt(failure, end);
  }
}

/** A `subscriptions/listen`. The relay carries it over a reload, because hosts do not open it again. */
export class ListenConversation extends ModernConversation {
  #acknowledged = !!this.call.exchange.envelope.again;

  get #stamp() {
    return { _meta: { [`${META}subscriptionId`]: this.call.id } };
  }

  override start(call: Call): void {
    call.exchange.isStream = true;
    super.start(call);
  }

  override relay(message: Message): void {
    const acknowledges = message.method === "notifications/subscriptions/acknowledged";
    this.#acknowledged ||= acknowledges;
    if (acknowledges && this.call.exchange.envelope.again) {
      for (const name of LISTS) {
        if (!object(message.params?.notifications)[`${name}ListChanged`]) continue;
        super.relay(notification(`notifications/${name}/list_changed`, this.#stamp));
      }
    } else super.relay(message);
  }

  override toolsChanged(): void {
    if (!this.#acknowledged || !object(this.call.params.notifications).toolsListChanged) return;
    super.relay(notification("notifications/tools/list_changed", this.#stamp));
  }

  override cancel(_call: Call, expired: boolean): void {
    this.end(expired ? "ok" : "cancelled");
  }

  override close(_failure: Failure, end: End): void {
    this.end(end);
  }

  end(end: End): void {
    const farewell = result(this.call.id, { resultType: "complete", ...this.#stamp });
    this.settle(this.call, end === "reload" || end === "cancelled" ? undefined : farewell, undefined, end);
  }
}
