/** A call that loads another page, and that the next page answers. `relay_lambda/front/next_page.py` asks it to. */

import { loadBegun, pageLeft } from "../leaving.ts";
import { recall, store } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import { type Json, object } from "../wire/jsonrpc.ts";
import { randomId } from "../wire/tokens.ts";
import type { PageTool } from "./types.ts";

export { pageLeft };

const SLOT = "pagewire:carried";
const SUFFIX = " (next page)";
/** How long a page that has begun to load another may take to go. A download or a 204 leaves it where it is. */
const LOADING = 15_000;

type Tickets = Record<string, [kind: string, state: Json]>;

const answerers = new Map<string, PageTool["execute"]>();
/** What this load leaves for the next. */
const issued: Tickets = {};

const withTicket = (result: unknown, ticket: unknown): Json => {
  const { _meta, ...rest } = object(result);
  return { ...rest, _meta: { ...object(_meta), "pagewire/next": ticket } };
};

/** Says how a page answers the calls of one kind that the page before it carried. */
export function onCarried(kind: string, answer: PageTool["execute"]): void {
  answerers.set(kind, answer);
}

/**
 * Call it before the load begins. It then settles as `execute` must, without waiting for the unload, when a browser may
 * drop what a page sends. The host gets `fallback`, an MCP result or a failure, unless the next page answers `kind`.
 */
export async function carry(signal: AbortSignal, kind: string, state: Json, fallback: Json | Failure): Promise<Json> {
  await Promise.race([loadBegun(signal), pageLeft(signal)]);
  return carryNow(kind, state, fallback);
}

/** As `carry`, for a caller that is about to begin the load itself. Firefox closes a page's sockets as soon as it does. */
export function carryNow(kind: string, state: Json, fallback: Json | Failure): Json {
  const ticket = randomId();
  issued[ticket] = [kind, state];
  store("sessionStorage", SLOT, JSON.stringify(issued));
  if (!(fallback instanceof Failure)) return withTicket(fallback, ticket);
  const reply = fallback.reply.bind(fallback);
  fallback.reply = (...request) => ({ result: withTicket(reply(...request).result, ticket) });
  throw fallback;
}

/** The unlisted tool that redeems a ticket, if `name` is one for it. It only reports on a call that was allowed. */
export function redeemer(name: string): PageTool | undefined {
  if (!name.endsWith(SUFFIX)) return;
  const unknown = new Failure("no_tool", "No call waits for this page.");
  return {
    name,
    description: "Answers a call that loaded this page.",
    annotations: { readOnlyHint: true },
    async execute({ ticket }, options) {
      if (Object.hasOwn(issued, ticket as string)) {
        const stayed = new Promise((_, reject) => setTimeout(reject, LOADING, unknown));
        await Promise.race([pageLeft(options.signal), stayed]);
        return withTicket({ content: [] }, ticket);
      }
      const tickets = new Map(Object.entries<Tickets[string]>(JSON.parse(recall("sessionStorage", SLOT) ?? "{}")));
      const [kind, state] = tickets.get(ticket as string) ?? [];
      const answer = answerers.get(kind as string);
      if (!answer) throw unknown;
      return answer(state as Json, options);
    },
  };
}
