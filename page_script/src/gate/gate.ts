/** The way in for every exchange. */

import type { Backend } from "../backend.ts";
import type { LiveShare } from "../shares.ts";
import { parse } from "../wire/exact.ts";
import type { Exchange } from "../wire/exchanges.ts";
import { Failure } from "../wire/failures.ts";
import { INTERNAL_ERROR, INVALID_REQUEST, isObject, type Message } from "../wire/jsonrpc.ts";
import { encode } from "./call.ts";
import type { GateContext } from "./context.ts";
import { Guard } from "./guard.ts";
import { type Memories, Traffic } from "./traffic.ts";

/** Holds the live shares. An exchange reaches a server only through the guard of the share whose token it has. */
export class Gate {
  readonly #context: GateContext;
  readonly #sharesChanged: () => void;
  readonly #traffic = new Map<string | undefined, Traffic>();

  constructor(context: GateContext, sharesChanged: () => void) {
    this.#context = context;
    this.#sharesChanged = sharesChanged;
  }

  get shares(): LiveShare[] {
    return [...this.#traffic.values()].map(({ guard }) => guard.share);
  }

  memories({ token }: LiveShare): Memories {
    return [...(this.#traffic.get(token)?.memories ?? [])];
  }

  /** The share that has this token, unless it has ended. */
  live(token: string): LiveShare | undefined {
    this.#context.verify();
    const guard = this.#traffic.get(token)?.guard;
    return guard?.expired ? undefined : guard?.share;
  }

  add(share: LiveShare, backend: Backend, memories: Memories): void {
    this.#traffic.set(share.token, new Traffic(new Guard(share, backend, this.#context), memories));
  }

  /** Ends a share for good, with its calls, streams and questions. */
  end({ token }: LiveShare, reason: string): void {
    const traffic = this.#traffic.get(token);
    if (!traffic) return;
    this.#traffic.delete(token);
    // First, so that the relay hears of it whatever a server does when it is closed.
    this.#sharesChanged();
    traffic.close(new Failure("closed", reason), "share");
    this.#context.questions.withdraw(({ share }) => share === traffic.guard.share);
  }

  /** Cancels the running calls. */
  stop(reason: string): void {
    for (const traffic of this.#traffic.values()) traffic.stop(new Failure("cancelled", reason));
  }

  /** Ends all that is open, and keeps the shares for the page's next load. */
  suspend(reason: string): void {
    for (const traffic of this.#traffic.values()) traffic.close(new Failure("lost", reason), "reload");
    this.#context.questions.withdraw(() => true);
  }

  sweep(): void {
    const now = this.#context.clock.now();
    this.#context.questions.withdraw(({ lapses }) => now >= lapses);
    for (const traffic of this.#traffic.values()) {
      if (traffic.guard.expired) this.end(traffic.guard.share, "This share expired.");
      else traffic.sweep(now);
    }
  }

  serve(exchange: Exchange, body: string): void {
    try {
      this.#context.verify();
      const traffic = this.#traffic.get(exchange.envelope.token);
      if (exchange.envelope.kind === "pair") return void this.#pair(exchange);
      if (!traffic || traffic.guard.expired) return void exchange.finish("share");
      const message = read(body);
      if (message) traffic.serve(exchange, message);
      else
        refuse(exchange, new Failure("invalid", "The app could not read this request.", { rpcCode: INVALID_REQUEST }));
    } catch (thrown) {
      console.error("Pagewire: could not serve a request.", thrown);
      const reason = "The app could not serve this request.";
      refuse(exchange, new Failure("internal", reason, { fate: "unknown", rpcCode: INTERNAL_ERROR }));
    }
  }

  #pair(exchange: Exchange): void {
    const { share: digest, check = "", source = "" } = exchange.envelope;
    const share = this.shares.find((candidate) => candidate.digest === digest);
    if (!share || !this.live(share.token)) return void exchange.finish("share");
    const question = this.#context.questions.open(share, { kind: "pair", check, source }, (decision) => {
      if (!this.live(share.token)) exchange.finish("share");
      else if (decision === "once" || decision === "always") exchange.finish("ok", encode({ token: share.token }));
      else exchange.finish("denied");
    });
    exchange.onCancel = () => {
      exchange.finish("cancelled");
      question.answer("deny");
    };
  }
}

/** The JSON-RPC message in a body, an empty one if there is no body, or undefined if it is malformed. */
function read(body: string): Message | undefined {
  try {
    const message = parse(body || "{}") as Message;
    const { method, id = 0 } = message;
    const sound =
      method === undefined || (typeof method === "string" && (typeof id === "string" || Number.isInteger(id)));
    return isObject(message) && sound ? (message as unknown as Message) : undefined;
  } catch {
    return undefined;
  }
}

function refuse(exchange: Exchange, failure: Failure): void {
  const response = { jsonrpc: "2.0", id: null, ...failure.reply({}) };
  exchange.finish("error", encode(response), failure.rpcCode, failure.fate);
}
