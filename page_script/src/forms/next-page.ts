/** What becomes of the screen when a form's answer is a page. */

import { carryNow, onCarried } from "../webmcp/carry.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { type Answer, answerOf, copyIn, judge, resultOf, type Sent, stepsIn, toolOf, unanswered } from "./answer.ts";
import { controlsByKey, type Form, member } from "./controls.ts";
import { isToken } from "./fields.ts";
import { ACCEPT, actionOf } from "./request.ts";
import { delay, nextTask } from "./waiting.ts";

const KIND = "form";
/** Lines of this page that the next is compared with. They travel in the tab's storage. */
const MAX_CARRIED = 1000;
/** How long a page may take to go, in milliseconds. A download, or "Stay on this page", leaves it where it is. */
const LOADING = 15_000;

/** How long a second look at the form's page may hold an answer up. */
const LOOKING = 5000;

let leavingUntil = 0;

/** Whether a form has made the page load another, which would cut a call short. */
export const isLeaving = (): boolean => Date.now() < leavingUntil;

/** A shell, which shows a page in a frame or through a carrier, does not take a call over to the next page. */
export const canCarry = (): boolean => top === self && !(Symbol.for("pagewire.shell") in self);

/** A page that the browser loaded, as the answer that it is. */
async function loadedResult(view: Window, sent: Sent): Promise<Json> {
  const page = view.document;
  if (page.readyState === "loading") await new Promise((resolve) => page.addEventListener("DOMContentLoaded", resolve));
  const [timing] = view.performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const text = page.contentType === "text/html" ? page.documentElement.outerHTML : (page.body?.textContent ?? "");
  const answer = { status: timing?.responseStatus || 200, redirected: !!timing?.redirectCount, url: page.URL, text };
  return resultOf(judge({ ...answer, page: page.contentType === "text/html" ? page : undefined }, sent));
}

onCarried(KIND, (sent) => loadedResult(window, sent as unknown as Sent));

/**
 * Call it before `view` begins to load. Settles with `fallback` unless the next page answers as `sent` asks. For the
 * page itself it settles at once, since a browser may close a page's sockets as soon as it begins to leave.
 */
async function acrossLoad(view: Window, fallback: Json | Failure, signal: AbortSignal, sent?: Sent): Promise<Json> {
  if (view === window) {
    leavingUntil = Date.now() + LOADING;
    // The Back button may bring this very page back.
    addEventListener("pageshow", () => (leavingUntil = 0), { once: true });
    return carryNow(sent ? KIND : "", { ...sent, standing: sent?.standing.slice(0, MAX_CARRIED) }, fallback, signal);
  }
  const loaded = new Promise((resolve) => view.frameElement?.addEventListener("load", resolve, { once: true }));
  // A frame that went to another origin keeps its page to itself, and has no prototype.
  const isReadable = (await Promise.race([loaded, delay(LOADING)])) && Object.getPrototypeOf(view);
  if (isReadable && sent) return loadedResult(view, sent);
  if (fallback instanceof Failure) throw fallback;
  return fallback;
}

/** The result of a form that the browser is about to send itself, read from the page that it loads. */
export const resultAfterLoad = (view: Window, sent: Sent, signal: AbortSignal): Promise<Json> =>
  acrossLoad(view, unanswered("Its answer is a page that could not be read."), signal, sent);

/** Whether the page that the server sent the form on to would go on serving the share. */
export const servesShare = ({ url, page }: Answer, view: Window): boolean =>
  !!page &&
  (view !== window ||
    new URL(url).pathname === location.pathname ||
    !!page.querySelector("form[toolname],script[src*=pagewire]"));

/** Loads `url`. The host gets `outcome` once that page is there for its next call. */
export function goTo(view: Window, url: string, outcome: Json | Failure, signal: AbortSignal): Promise<Json> {
  nextTask().then(() => view.location.assign(url));
  return acrossLoad(view, outcome, signal);
}

/** The form as a reload would show it. Undefined if its page's markup does not have it. */
export async function reloaded(form: Form, names: string[]): Promise<Form | undefined> {
  const options = { cache: "no-cache", headers: ACCEPT, signal: AbortSignal.timeout(LOOKING) } as const;
  const answer = await fetch(member(form, "ownerDocument").URL, options)
    .then(answerOf)
    .catch(() => {});
  return answer?.page && copyIn(answer.page, names);
}

/**
 * Keeps a form that stays on screen fit to be sent again, with the tokens of `copy`. A record's version moves on only
 * when it was `saved`: after a conflict, the new one would let old values overwrite another person's.
 */
export function renew(form: Form, copy: Form, saved = false): void {
  const fresh = controlsByKey(copy);
  for (const [key, control] of controlsByKey(form))
    if (isToken(control) || (saved && control.type === "hidden" && /version/i.test(control.name)))
      control.value = fresh.get(key)?.value || control.value;
}

const brought = new WeakMap<Form, Form[]>();

/**
 * An answer with no address of its own cannot be loaded without sending the form again. So the tool forms that it
 * adds, such as a next step or a confirmation, are brought to this page.
 */
export function bringForms(form: Form, { page, url }: Answer, sent: Sent): void {
  if (!page) return;
  const earlier = brought.get(form) ?? [];
  const gone = new Set(earlier.map(toolOf));
  for (const old of earlier) member(old, "remove").call(old);
  const added = stepsIn(page, { ...sent, tools: sent.tools.filter((name) => !gone.has(name)) });
  const replaces = added.some((one) => toolOf(one) === toolOf(form));
  for (const one of added) one.setAttribute("action", actionOf(one, undefined, url).href);
  brought.set(form, added);
  member(form, replaces ? "replaceWith" : "after").apply(form, added);
}
