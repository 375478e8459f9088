/** A ticket in a tool result says that the page is loading another, which will answer the call. */

import { type Message, object } from "./jsonrpc.ts";

export const TICKET_KEY = "pagewire/next";
/** With a tool's name, the name of the unlisted tool that redeems its tickets. */
export const SUFFIX = " (next page)";

/** Only a result's own `_meta` holds one. A tool's data may name the key too. */
export function ticketOf(response: Message): string | undefined {
  const ticket = object(response.result?._meta)[TICKET_KEY];
  return typeof ticket === "string" && /^[\w-]{22}$/.test(ticket) ? ticket : undefined;
}
