/** When the page goes away, and where to. */

import { publicAddress } from "./addresses.ts";

interface NavigateEvent extends Event {
  navigationType: string;
  destination: { url: string; sameDocument: boolean };
}

/** Resolves when the page starts to load another. It may yet stay, as for a download. iOS does not tell. */
export const loadBegun = (signal: AbortSignal): Promise<unknown> =>
  new Promise((resolve) => addEventListener("beforeunload", resolve, { signal }));

const waiting = new Set<() => void>();

/**
 * Resolves as the page unloads, before `onLeave`'s callbacks. What follows from it in promise jobs alone is still
 * sent, though the browser may drop it.
 */
export function pageLeft(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    waiting.add(resolve);
    signal.addEventListener("abort", () => waiting.delete(resolve));
  });
}

/** Calls `callback` as the page unloads, with a sentence for hosts. Returns a function that stops that. */
export function onLeave(callback: (reason: string) => void): () => void {
  const stop = new AbortController();
  let going: string | undefined;
  // Without the Navigation API, and for the address bar, a browser does not say where it goes.
  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener?.(
    "navigate",
    (event) => {
      const { navigationType, destination } = event as NavigateEvent;
      if (destination.sameDocument) return;
      going = navigationType === "reload" ? "reloaded" : `navigated to ${publicAddress(destination.url)}`;
    },
    stop,
  );
  // Promise jobs run between two listeners. This one captures, because zone.js merges the listeners of one phase.
  addEventListener(
    "pagehide",
    () => {
      for (const resolve of waiting) resolve();
      waiting.clear();
    },
    { capture: true, signal: stop.signal },
  );
  addEventListener(
    "pagehide",
    () => {
      callback(`The page ${going ?? "was closed, reloaded or left"}.`);
      going = undefined;
    },
    stop,
  );
  return () => stop.abort();
}
