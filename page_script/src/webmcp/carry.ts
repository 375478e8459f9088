/** A call that loads another page, and that the next page answers. `relay_lambda/front/next_page.py` asks it to. */

import { pageLeft } from "../leaving.ts";
import { shareOf } from "../servers/host.ts";
import { recall, store } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import { type Json, object } from "../wire/jsonrpc.ts";
import { SUFFIX, TICKET_KEY } from "../wire/tickets.ts";
import { randomId } from "../wire/tokens.ts";
import { parsed } from "./results.ts";
import type { PageTool } from "./types.ts";

const SLOT = "pagewire:carried";
/** How long a page that has begun to load another may take to go. A download or a 204 leaves it where it is. */
const LOADING = 15_000;
/** No relay waits longer for the next page. A page that comes later is no answer to the call. */
const LIFETIME = 120_000;

type Tickets = Record<string, [kind: string, state: Json, until: number, share: unknown]>;

const answerers = new Map<string, PageTool["execute"]>();
/** What this load leaves for the next. */
const issued: Tickets = {};

const save = () => store("sessionStorage", SLOT, Object.keys(issued).length ? JSON.stringify(issued) : undefined);

const inherited = () => new Map(Object.entries(object(parsed(recall("sessionStorage", SLOT))) as Tickets));

/** A ticket holds what a form sent, which must not stay in the tab if nobody redeems it. */
export function expireTickets(): void {
  for (const ticket of inherited().values()) setTimeout(save, ticket?.[2] - Date.now());
}

const withTicket = (result: unknown, ticket: unknown): Json => {
  const { _meta, ...rest } = object(result);
  return { ...rest, _meta: { ...object(_meta), [TICKET_KEY]: ticket } };
};

/** Says how a page answers the calls of one kind that the page before it carried. */
export function onCarried(kind: string, answer: PageTool["execute"]): void {
  answerers.set(kind, answer);
}

/**
 * Call it as the load begins or before, since a browser may drop what a leaving page sends. It returns or throws as
 * `execute` must. The host gets `fallback`, an MCP result or a failure, unless the next page answers `kind`.
 */
export function carryNow(kind: string, state: Json, fallback: Json | Failure, signal: AbortSignal): Json {
  const ticket = randomId();
  issued[ticket] = [kind, state, Date.now() + LIFETIME, shareOf.get(signal)?.id];
  save();
  if (!(fallback instanceof Failure)) return withTicket(fallback, ticket);
  const reply = fallback.reply.bind(fallback);
  fallback.reply = (...request) => ({ result: withTicket(reply(...request).result, ticket) });
  throw fallback;
}

/** The unlisted tool that redeems a ticket, if `name` is one for it. It reports once, to the share that called. */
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
      const [kind, state, until = 0, share] = inherited().get(ticket as string) ?? [];
      const answer = answerers.get(kind as string);
      const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
      // A page that the user went back to says nothing of what the call did.
      if (!answer || Date.now() > until || load?.type === "back_forward") throw unknown;
      if ((share ?? undefined) !== shareOf.get(options.signal)?.id) throw unknown;
      try {
        return await answer(state as Json, options);
      } finally {
        // Not before, as this page may lead on to another. By now it may have left tickets of its own.
        save();
      }
    },
  };
}
