/** What state a frame's page is in, and why. The sentences here are for agents; `notices.ts` has those for people. */

import { attempt } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import type { App } from "./apps.ts";
import type { LoginProblem } from "./logins.ts";
import { ANSWER_TIMEOUT } from "./page.ts";

export type Status = "loading" | "ready" | "login" | "no_tools" | "refused" | "error";

export type Cause =
  | LoginProblem
  | "loading"
  | "ready"
  | "outdated"
  | "elsewhere"
  | "went_on"
  | "left_app"
  | "unlisted_page"
  | "no_tools"
  | "engine_failed"
  | "no_script"
  | "not_listed"
  | "not_joined"
  | "refuses_frames"
  | "blocked"
  | "http_error"
  | "unreachable"
  | "timed_out"
  | "silent";

export interface Diagnosis {
  cause: Cause;
  /** An origin, an app's id, an HTTP status or the page's own words, as the cause's sentence has it. */
  detail?: string;
}

const SIGN_IN = "The user must sign in to it in the portal.";
const NO_TOOLS = "The page is open, but has no tools";
const OUTSIDE = "The user can open it in a tab of its own, or in the Pagewire shell, and share it there.";

const CAUSES: Record<Cause, [Status, string]> = {
  loading: ["loading", "The page is loading."],
  ready: ["ready", "The page is ready."],
  needs_login: ["login", `The page needs a login. ${SIGN_IN}`],
  login_changed: [
    "login",
    "The login changed, so the app is suspended. The user must press Continue above its page in the portal.",
  ],
  undeclared: ["login", "The page has not said who is logged in, as the app did before."],
  outdated: ["login", "The login changed after the page was loaded. open_app loads it again."],
  elsewhere: ["login", `The page went to another site, most likely for a login. ${SIGN_IN}`],
  went_on: [
    "login",
    `The frame went on to a page that does not join the portal, most likely for a login. ${SIGN_IN} ` +
      "If it shows another page, close_app and open_app bring the app back.",
  ],
  left_app: ["error", 'The frame went on to the app "{detail}". open_app brings it back.'],
  unlisted_page: ["error", "The frame went on to a page of no listed app. open_app brings it back."],
  no_tools: ["no_tools", `${NO_TOOLS}.`],
  engine_failed: ["no_tools", "The app's page tools and adapters did not start: {detail}."],
  no_script: ["no_tools", `${NO_TOOLS}: it does not load Pagewire, or its tag lacks data-connect.`],
  not_listed: ["no_tools", `${NO_TOOLS}: its Pagewire script tag lacks data-shell="{portal}".`],
  not_joined: [
    "no_tools",
    "The page did not join the portal, and has no tools. A browser does not say why. Either it shows a sign-on page, " +
      "where the user must sign in, or the site refuses to be shown in a frame (X-Frame-Options or frame-ancestors), " +
      'or it does not load Pagewire with data-connect and data-shell="{portal}". ' +
      `Ask the user what the frame shows. ${OUTSIDE}`,
  ],
  refuses_frames: ["refused", `The page refuses to be shown in a frame. ${OUTSIDE}`],
  blocked: ["refused", "The portal's own Content-Security-Policy forbids this frame: its frame-src lacks {detail}."],
  http_error: ["error", "The site answered {detail}."],
  unreachable: ["error", "Cannot reach {detail}, or the site lets no other site load it."],
  timed_out: ["error", "The page did not load in time."],
  silent: ["error", "The page does not answer. open_app loads it again."],
};

const COOKIES =
  " If they are signed in elsewhere, or the login does not last, the browser withholds the app's cookies from frames " +
  `of another site. ${OUTSIDE}`;

export const statusOf = ({ cause }: Diagnosis): Status => CAUSES[cause][0];

/** A guess, since a page has no list of public suffixes. It only chooses advice. */
export function isThirdParty({ url }: App): boolean {
  const site = ({ hostname }: URL | Location) => /^[\d.]+$|[^.]*\.?[^.]*$/.exec(hostname)?.[0];
  return site(new URL(url)) !== site(location);
}

export function sentenceOf(app: App, { cause, detail = "" }: Diagnosis): string {
  const sentence = CAUSES[cause][1].replace("{portal}", location.origin).replace("{detail}", () => detail);
  return sentence + (cause === "needs_login" && isThirdParty(app) ? COOKIES : "");
}

export const failureOf = (app: App, diagnosis: Diagnosis): Failure =>
  new Failure(
    diagnosis.cause === "login_changed" ? "paused" : "unavailable",
    `${app.id}: ${sentenceOf(app, diagnosis)}`,
  );

/**
 * Asks for the start page, and drops its body, since some servers take no HEAD.
 * Undefined if the portal's own policy forbids the request.
 */
async function probe(app: App): Promise<Response | "failed" | undefined> {
  const stop = new AbortController();
  let isForbidden = false;
  const onViolation = ({ effectiveDirective }: SecurityPolicyViolationEvent) => {
    isForbidden ||= effectiveDirective === "connect-src";
  };
  addEventListener("securitypolicyviolation", onViolation, stop);
  const how: RequestInit = app.origin === location.origin ? { redirect: "manual" } : { mode: "no-cors" };
  const timer = setTimeout(() => stop.abort(), ANSWER_TIMEOUT);
  try {
    return await fetch(app.url, { ...how, cache: "no-store", signal: stop.signal });
  } catch {
    // The event comes in a later task.
    await new Promise((resolve) => setTimeout(resolve, 100));
    return isForbidden ? undefined : "failed";
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

/** Why a frame that has loaded did not join, as far as a page can find out. */
export async function diagnose(app: App, frame: HTMLIFrameElement): Promise<Diagnosis> {
  const shown = attempt(() => frame.contentDocument);
  if (shown?.querySelector("input[type=password]")) return { cause: "needs_login" };
  const response = await probe(app);
  if (response === "failed") return { cause: "unreachable", detail: app.origin };
  if (response && response.status >= 400)
    return response.status === 401 ? { cause: "needs_login" } : { cause: "http_error", detail: `${response.status}` };
  if (shown) return { cause: "no_script" };
  if (response?.type === "opaqueredirect") return { cause: "elsewhere" };
  const ancestors = /frame-ancestors([^;,]*)/i.exec(response?.headers.get("content-security-policy") ?? "")?.[1];
  const refuses =
    ancestors === undefined
      ? /deny/i.test(response?.headers.get("x-frame-options") ?? "")
      : !["'self'", "*", location.host].some((allowed) => ancestors.includes(allowed));
  return { cause: refuses ? "refuses_frames" : "not_joined" };
}
