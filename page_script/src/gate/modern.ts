/** A 2026-07-28 request, on a channel of its own. */

import type { Message } from "../channel.ts";
import { META, notification, object, result } from "../jsonrpc.ts";
import type { End } from "../wire/exchanges.ts";
import type { Chunks } from "../wire/frames.ts";
import { type Call, encode } from "./call.ts";
import { Conversation, LISTS } from "./conversation.ts";
import type { Guard } from "./guard.ts";

export class Modern extends Conversation {
  call: Call;
  #all: Set<Modern>;

  /** It is in `all` for as long as it runs. */
  constructor(guard: Guard, call: Call, all: Set<Modern>) {
    super(guard);
    this.call = call;
    this.#all = all.add(this);
  }

  send(message: Message): void {
    this.open();
    this.handOver(message);
  }

  relay(message: Message): void {
    if (message.id === undefined) this.call.emit?.(encode(message));
  }

  respond(call: Call, end: End, response: Chunks, code?: number): void {
    call.exchange.finish(end, response, code);
    this.hangUp();
    this.#all.delete(this);
  }

  close(reason: string, end: End): void {
    this.interrupt(reason, end);
  }
}

/** A `subscriptions/listen`. The relay carries it over a reload, because hosts do not open it again. */
export class Listen extends Modern {
  get #stamp() {
    return { _meta: { [`${META}subscriptionId`]: this.call.id } };
  }

  override relay(message: Message): void {
    if (message.method === "notifications/subscriptions/acknowledged" && this.call.exchange.envelope.again) {
      for (const name of LISTS) {
        if (!object(message.params?.notifications)[`${name}ListChanged`]) continue;
        super.relay(notification(`notifications/${name}/list_changed`, this.#stamp));
      }
    } else super.relay(message);
  }

  override cancel(_call: Call, expired: boolean): void {
    this.close("", expired ? "ok" : "cancelled");
  }

  override close(_reason: string, end: End): void {
    const farewell = result(this.call.id, { resultType: "complete", ...this.#stamp });
    this.settle(this.call, end === "reload" || end === "cancelled" ? undefined : farewell, undefined, end);
  }
}
