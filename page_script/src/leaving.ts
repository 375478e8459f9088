/** When the page goes away, and where to. */

import { publicAddress } from "./addresses.ts";

interface NavigateEvent extends Event {
  navigationType: string;
  destination: { url: string; sameDocument: boolean };
  formData: unknown;
  userInitiated: boolean;
  downloadRequest: string | null;
  intercept(options?: unknown): void;
}

/** Long enough for a reply to leave, in milliseconds. */
const HEAD_START = 50;

/** Without the Navigation API, and for the address bar, a browser does not say where it goes. */
function onNavigate(listener: (event: NavigateEvent) => void, signal: AbortSignal): void {
  const { navigation } = globalThis as { navigation?: EventTarget };
  navigation?.addEventListener?.("navigate", listener as EventListener, { signal });
}

let intercepted: WeakSet<Event> | undefined;

/** An event does not say whether a router took it. */
function watchInterception(): WeakSet<Event> {
  const events = new WeakSet<Event>();
  const prototype = (globalThis as { NavigateEvent?: { prototype: NavigateEvent } }).NavigateEvent?.prototype;
  if (!prototype) return events;
  const { intercept } = prototype;
  prototype.intercept = function (options) {
    events.add(this);
    intercept.call(this, options);
  };
  return events;
}

/**
 * Resolves when a script tells the page to load another, and puts that load off for a moment. Firefox closes a page's
 * sockets as soon as one begins.
 */
export function loadHeld(signal: AbortSignal): Promise<void> {
  intercepted ??= watchInterception();
  return new Promise((resolve) =>
    onNavigate((event) => {
      const { navigationType: type, destination } = event;
      const isPlain = /push|replace/.test(type) && !event.formData && event.downloadRequest === null;
      // A link that the user follows keeps its own referrer policy.
      if (!isPlain || event.userInitiated || destination.sameDocument) return;
      if (intercepted?.has(event) || event.defaultPrevented) return;
      event.preventDefault();
      setTimeout(() => location[type === "push" ? "assign" : "replace"](destination.url), HEAD_START);
      resolve();
    }, signal),
  );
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
  onNavigate(({ navigationType, destination }) => {
    if (destination.sameDocument) return;
    going = navigationType === "reload" ? "reloaded" : `navigated to ${publicAddress(destination.url)}`;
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
