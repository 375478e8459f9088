/** When the page goes away, and where to. */

import { publicAddress } from "./addresses.ts";

interface NavigateEvent extends Event {
  navigationType: string;
  destination: { url: string; sameDocument: boolean };
}

/** Calls `callback` as the page starts to load another. Without the Navigation API, a browser does not say so. */
function onNavigate(callback: (url: string, reload: boolean) => void, signal: AbortSignal): void {
  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener?.(
    "navigate",
    (event) => {
      const { navigationType, destination } = event as NavigateEvent;
      if (!destination.sameDocument) callback(destination.url, navigationType === "reload");
    },
    { signal },
  );
}

/** Resolves when the page starts to load another. It may yet stay, as for a download. */
export function loadBegun(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => {
    onNavigate(resolve, signal);
    addEventListener("beforeunload", resolve, { signal });
  });
}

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
  onNavigate((url, reload) => {
    going = reload ? "reloaded" : `navigated to ${publicAddress(url)}`;
  }, stop.signal);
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
