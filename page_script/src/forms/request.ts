/** The HTTP request that a browser would make of a form. */

import { attribute, type Control, type Form, member } from "./controls.ts";
import { invalid } from "./fill.ts";
import { delay } from "./waiting.ts";

/** Milliseconds in which a browser reports a request that a policy blocked. */
const REPORT = 100;

export const ACCEPT = { Accept: "text/html,application/xhtml+xml,*/*;q=0.8" };

export interface FormRequest extends RequestInit {
  url: string;
  method: "GET" | "POST";
}

/** One of a form's attributes, which its button may override. */
export const setting = (form: Form, button: Control | undefined, name: string): string =>
  button?.getAttribute(`form${name}`) ?? attribute(form, name) ?? "";

/** The address of a live form's page, which is where it goes without an action. */
export const addressOf = (form: Form): string => member(form, "ownerDocument").URL.replace(/#.*/, "");

/** `page` is the address of the form's page, which a parsed one does not know. */
export function actionOf(form: Form, button?: Control, page = form.ownerDocument.URL): URL {
  const action = setting(form, button, "action").trim();
  const { defaultView, baseURI } = form.ownerDocument;
  const base = defaultView ? baseURI : form.ownerDocument.querySelector("base[href]")?.getAttribute("href");
  return action ? new URL(action, new URL(base ?? "", page)) : new URL(page);
}

const withCrLf = (text: string) => text.replace(/\r\n?|\n/g, "\r\n");

/** Percent-encodes in the page's own character set. Only a link's query gives scripts that encoder. */
function legacyEncoded(page: Document, name: string, text: string): string {
  const link = page.createElement("a");
  const encoded = (part: string) => {
    link.href = `http://a/?${part}`;
    // The encoder writes a character that the set lacks as `&#1234;`.
    if (link.search.includes("%26%23")) throw invalid(`${name} has a character that ${page.characterSet} lacks.`);
    return link.search.slice(1);
  };
  return text.replace(/([^\x80-\uffff]+)|[\x80-\uffff]+/g, (part, ascii) =>
    (ascii ? encodeURIComponent : encoded)(part),
  );
}

/** Undefined if only the browser itself can send the form. Throws a `Failure` if a value would be changed. */
export function requestOf(form: Form, button?: Control, url = actionOf(form, button)): FormRequest | undefined {
  const method = setting(form, button, "method").toLowerCase();
  const type = method === "post" ? setting(form, button, "enctype").toLowerCase() : "";
  const data = new FormData(form, button);
  const pairs = [...data].map((pair) => pair.map((part) => withCrLf((part as File).name ?? part)) as [string, string]);
  const page = form.ownerDocument;
  const charset = attribute(form, "accept-charset") || page.characterSet;
  const isLegacy = !/utf-?(8|16)/i.test(charset) && /[\x80-\uffff]/.test(pairs.join());
  const isPlain = type === "text/plain";
  const isMultipart = type === "multipart/form-data";
  if (isLegacy && (isPlain || isMultipart || new TextDecoder(charset).encoding !== page.characterSet.toLowerCase()))
    return;
  const query = isLegacy
    ? pairs.map(([name, text]) => `${legacyEncoded(page, name, name)}=${legacyEncoded(page, name, text)}`).join("&")
    : `${new URLSearchParams(pairs)}`;
  const headers: Record<string, string> = { ...ACCEPT };
  if (method !== "post") return { url: new URL(`?${query}`, url).href, method: "GET", headers };
  if (!isMultipart) headers["Content-Type"] = isPlain ? type : "application/x-www-form-urlencoded";
  const body = isMultipart ? data : isPlain ? pairs.map((pair) => `${pair.join("=")}\r\n`).join("") : query;
  return { url: url.href, method: "POST", headers, body };
}

/** Whether the page's Content Security Policy stops its scripts from asking its own origin. Then nothing was sent. */
export async function forbidsFetch(view: Window): Promise<boolean> {
  // The failed request proves nothing: it may have been stopped only at a redirect.
  const probed = new AbortController();
  const url = `${view.origin}/favicon.ico`;
  let forbidden = false;
  const onViolation = ({ disposition, blockedURI }: SecurityPolicyViolationEvent) => {
    forbidden ||= disposition === "enforce" && blockedURI === url;
  };
  view.addEventListener("securitypolicyviolation", onViolation, probed);
  const probe = view.fetch(url, { method: "HEAD", redirect: "manual" });
  const failed = await probe.then(
    () => false,
    () => delay(REPORT).then(() => true),
  );
  probed.abort();
  return failed && forbidden;
}
