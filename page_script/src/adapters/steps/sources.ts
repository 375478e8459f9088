/** The values that the page itself supplies, and those that are made afresh. */

import { allStored, stored } from "../../storage.ts";
import { signsOut } from "../actions.ts";
import { cookies, SECRET_NAME } from "../secrets.ts";
import type { Site } from "../site.ts";
import { watchPageRequests } from "../watch.ts";
import type { Reading } from "./format.ts";

const ALPHABETS = { hex: "0123456789abcdef", digits: "0123456789", letters: "abcdefghijklmnopqrstuvwxyz" };

/** By their names in lower case. They outlast a change of settings, since the page may not send them again soon. */
const sentHeaders = new Map<string, { value: string; wasStored: boolean }>();

/** Whether the page keeps a header's token in web storage or a cookie. */
function isStored(value: string): boolean {
  const token = value.replace(/^\w+ /, "");
  const texts = allStored().map(([, text]) => text);
  return [...texts, ...cookies().values()].some((text) => text.includes(token));
}

export function rememberHeaders(site: Site, signal: AbortSignal): void {
  watchPageRequests(({ url, headers }) => {
    if (!site.has(url)) return;
    if (signsOut(new URL(url.pathname, url))) return sentHeaders.clear();
    for (const [name, value] of headers)
      if (sentHeaders.get(name)?.value !== value)
        sentHeaders.set(name, { value, wasStored: SECRET_NAME.test(name) && isStored(value) });
  }, signal);
}

/** Many apps sign out only by dropping their token, which their server would still take. */
function sentHeader(name: string): string | undefined {
  const sent = sentHeaders.get(name);
  if (sent?.wasStored && !isStored(sent.value)) sentHeaders.delete(name);
  return sentHeaders.get(name)?.value;
}

function random(alphabet: string, length: number): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(length)), (word) => alphabet[word % alphabet.length]).join(
    "",
  );
}

export function nonceOf({ nonce = "hex", length = 16 }: Reading): string {
  // Digits may be sent as a number, which cannot begin with 0.
  if (nonce === "digits") return random("123456789", 1) + random(ALPHABETS.digits, length - 1);
  if (nonce !== "uuid") return random(ALPHABETS[nonce], length);
  // Pages on plain http have no `crypto.randomUUID`.
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (kind) =>
    random(kind === "x" ? ALPHABETS.hex : "89ab", 1),
  );
}

export const metaIn = (page: ParentNode | undefined, name: string): string | undefined =>
  [...(page?.querySelectorAll<HTMLMetaElement>("meta[name][content]") ?? [])].find((one) => one.name === name)?.content;

/** `fetched` is the call's latest page, whose meta tags are fresher than those on screen. */
export function credentialOf(reading: Reading, fetched?: ParentNode): string | null | undefined {
  if (reading.cookie) return cookies().get(reading.cookie);
  if (reading.meta) return metaIn(fetched, reading.meta) ?? metaIn(document, reading.meta);
  if (reading.localStorage) return stored("localStorage", reading.localStorage);
  if (reading.sessionStorage) return stored("sessionStorage", reading.sessionStorage);
  return sentHeader(`${reading.sentHeader}`.toLowerCase());
}
