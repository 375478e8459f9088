/** How this load came about, as far as a browser tells. */

import { asksForPassword, isSignInAction, isSignInPlace } from "./signin.ts";
import { recall, store } from "./storage.ts";
import { isTraceArmed } from "./trace.ts";
import { digest } from "./wire/tokens.ts";

/** A browser without `pageswap` that shows the same address again after this long may have reopened the tab. */
const AWAY = 10_000;

/** What a page knew as it left. */
export interface Departure {
  /** A digest of its address, which may hold a secret. */
  from: string;
  time: number;
  /** Undefined if the browser does not tell closing from navigating. */
  closed?: boolean;
}

const timing = () => performance.getEntriesByType("navigation")[0] as PerformanceNavigationTiming | undefined;

const here = () => digest(location.href.replace(/#.*/, ""));

/** Returns a function that describes the departure, to be called on `pagehide`. */
export function watchDeparture(signal: AbortSignal): () => Departure {
  let swapped = false;
  addEventListener("pageswap", () => (swapped = true), { signal });
  addEventListener("pageshow", () => (swapped = false), { signal });
  return () => ({
    from: here(),
    time: Date.now(),
    closed: "onpageswap" in window && window === top ? !swapped : undefined,
  });
}

const wasDiscarded = () => (document as { wasDiscarded?: boolean }).wasDiscarded;

/** Whether this load follows one that was discarded or crashed, and is not a copy of one that still runs. */
export const followsLostPage = (wasHidden: boolean): boolean =>
  // Browsers without `wasDiscarded` may call a duplicated tab a reload. They discard only hidden tabs.
  wasDiscarded() || (timing()?.type === "reload" && (wasDiscarded() === false || wasHidden));

export function wasReopened({ from, time, closed }: Departure): boolean {
  if (wasDiscarded() || window !== top) return false;
  return closed ?? (from === here() && (timing()?.type === "back_forward" || Date.now() > time + AWAY));
}

/** The last page with this script that the tab showed. */
interface LastPage {
  left: number;
  password: boolean;
}

const lastPageKey = () => `pagewire:last-page:1:${window === top ? "" : "frame"}`;

/** A tab without a share leaves this too, since what it sees may hold another tab's. */
export function leaveLastPage(): void {
  if (isTraceArmed()) store("sessionStorage", lastPageKey(), `${Date.now()} ${asksForPassword()}`);
}

export function takeLastPage(): LastPage | undefined {
  const [left, password] = recall("sessionStorage", lastPageKey())?.split(" ") ?? [];
  store("sessionStorage", lastPageKey());
  return left ? { left: +left, password: password === "true" } : undefined;
}

/** Whether the way here led through a sign-in, or through pages that no script of ours saw and that may have been one. */
export function cameThroughSignIn(last?: LastPage): boolean {
  const { type, redirectCount } = timing() ?? {};
  const { referrer } = document;
  if (type !== "navigate" || window !== top) return false;
  if (isSignInAction(referrer) || (redirectCount && isSignInAction(location.href))) return true;
  // For a tab that had been here before, any other site may have been the identity provider.
  if (referrer && !referrer.startsWith(`${location.origin}/`)) return !!last || isSignInPlace(referrer);
  // A page unloads after the next load has begun. One that left earlier was not the page before this one.
  const unseen = last ? last.left < Date.now() - performance.now() : referrer && history.length > 1;
  return !!(redirectCount && unseen);
}
