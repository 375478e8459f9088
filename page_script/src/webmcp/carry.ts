/** A call that loads another page, and that the next page answers. `relay_lambda/front/next_page.py` asks it to. */

import { pageLeft } from "../leaving.ts";
import { recall, store } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { randomId } from "../wire/tokens.ts";
import type { PageTool } from "./types.ts";

export { pageLeft };

const SLOT = "pagewire:carried";
const SUFFIX = "__next_page";

type Tickets = Record<string, [kind: string, state: Json]>;

const answerers = new Map<string, PageTool["execute"]>();
/** What this load leaves for the next. */
const issued: Tickets = {};

/** Says how a page answers the calls of one kind that the page before it carried. */
export function onCarried(kind: string, answer: PageTool["execute"]): void {
  answerers.set(kind, answer);
}

/**
 * Resolves as the page unloads, to the result that `execute` must return at once. The host gets `fallback`, an MCP
 * result, if no page answers in its place.
 */
export async function carry(signal: AbortSignal, kind: string, state: Json, fallback: Json): Promise<Json> {
  await pageLeft(signal);
  const ticket = randomId();
  issued[ticket] = [kind, state];
  store("sessionStorage", SLOT, JSON.stringify(issued));
  return { ...fallback, _meta: { "pagewire/next": ticket } };
}

/** The unlisted tool that redeems a ticket, if `name` is one for it. It only reports on a call that was allowed. */
export function redeemer(name: string): PageTool | undefined {
  const stored = name.endsWith(SUFFIX) && recall("sessionStorage", SLOT);
  if (!stored) return;
  const tickets: Tickets = JSON.parse(stored);
  return {
    name,
    description: "Answers a call that loaded this page.",
    annotations: { readOnlyHint: true },
    execute({ ticket }, options) {
      const [kind, state] = Object.hasOwn(tickets, ticket as string) ? (tickets[ticket as string] ?? []) : [];
      const answer = answerers.get(kind as string);
      if (!answer) throw new Failure("no_tool", "No call waits for this page.");
      return answer(state as Json, options);
    },
  };
}
