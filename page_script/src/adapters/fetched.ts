/** An answer of the app, read whole, and parsed if it is a page. */

import { type Answer, isData, pageIn } from "../forms/answer.ts";
import { lineOf } from "../forms/text.ts";
import { pictureType } from "../schemas/results.ts";
import { charsetNamed, decode, startOf } from "../webmcp/responses.ts";
import { TEXTUAL } from "../webmcp/results.ts";
import { Failure } from "../wire/failures.ts";
import { MAX_RESULT, MIB } from "../wire/limits.ts";

export interface Fetched extends Answer {
  headers: Headers;
  bytes: Uint8Array;
  /** The character set in which the page's forms are sent. */
  charset: string;
}

/** Some servers call any file text, or name no type. */
const isText = (bytes: Uint8Array, type: string) =>
  (TEXTUAL.test(type) || /^$|html|json|script/i.test(type)) &&
  !pictureType(startOf(bytes)) &&
  (/^utf-16/i.test(charsetNamed(bytes, type) ?? "") ||
    !(startOf(bytes).startsWith("%PDF-") || startOf(bytes).includes("\0")));

async function bodyOf({ body }: Response): Promise<Uint8Array> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  const reader = body?.getReader();
  let size = 0;
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    parts.push(read.value);
    size += read.value.length;
    if (size > MAX_RESULT) {
      await reader?.cancel();
      throw new Failure("limit", `The app's answer is over the limit of ${MAX_RESULT / MIB} MiB.`);
    }
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

/** An inert document of `text`, if that is HTML. Only with `mayBePatch` is markup without a body taken for a fragment. */
export function parsePage(text: string, type = "text/html", mayBePatch = false): ParentNode | undefined {
  const isWhole = !mayBePatch && !isData(text) && !/^\s*<(t[rdh]|tbody|template|turbo-stream)\b/i.test(text);
  try {
    const page = pageIn(isWhole ? `<!doctype html>${text}` : text, type);
    // A script shows one of these at once, and each of the others on a click.
    for (const tab of page?.querySelectorAll("[role=tabpanel]") ?? []) tab.removeAttribute("hidden");
    return page;
  } catch {
    // The page allows only its own Trusted Types policies. The sanitizing parser needs none.
    const parseHTML = Reflect.get(Document, "parseHTML");
    if (parseHTML) return parseHTML(text, { sanitizer: {} });
    throw new Failure("unavailable", "The app's Trusted Types policy keeps this browser from reading its pages.");
  }
}

export async function fetchedOf(response: Response, isWrite = false): Promise<Fetched> {
  const { status, redirected, url, headers } = response;
  const type = headers.get("content-type") ?? "";
  const bytes = await bodyOf(response);
  const named = charsetNamed(bytes, type);
  const isRead = isText(bytes, type);
  const lossy = () => new TextDecoder(named ?? document.characterSet).decode(bytes);
  const text = isRead ? (decode(bytes, type) ?? lossy()) : "";
  const isUtf8 = !named && /[\x80-\uffff]/.test(text) && new TextEncoder().encode(text).length === bytes.length;
  const charset = named ?? (isUtf8 ? "utf-8" : document.characterSet);
  const isFile = /^\s*attachment/i.test(headers.get("content-disposition") ?? "");
  const page =
    isRead && !isFile ? parsePage(text, type || (/^\s*</.test(text) ? "html" : ""), isWrite && !redirected) : undefined;
  return { status, redirected, url, headers, bytes, text, charset, page };
}

export function titleOf(page?: ParentNode): string {
  const heading = page?.querySelector("h1,h2");
  const title = page?.querySelector("title:not(svg *)")?.textContent?.replace(/\s+/g, " ").trim();
  return (title || (heading ? lineOf(heading) : "")).slice(0, 200);
}

/** The address that a page's relative links start from. */
export function baseOf(node: ParentNode, url: string): string {
  const href = (node.ownerDocument ?? node).querySelector("base[href]")?.getAttribute("href");
  return urlOf(href ?? "", url)?.href ?? url;
}

/** Undefined if `address` is none. */
export function urlOf(address: string, base?: string | URL): URL | undefined {
  try {
    return new URL(address, base);
  } catch {
    return undefined;
  }
}
