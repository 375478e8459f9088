/** When the page goes away, and where to. */

interface NavigateEvent extends Event {
  navigationType: string;
  destination: { url: string; sameDocument: boolean };
}

/** Calls `callback` as the page unloads, with a sentence for hosts. Returns a function that stops that. */
export function onLeave(callback: (reason: string) => void): () => void {
  const stop = new AbortController();
  let going: string | undefined;
  // Without the Navigation API, and for the address bar, a browser does not say where it goes.
  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener(
    "navigate",
    (event) => {
      const { navigationType, destination } = event as NavigateEvent;
      if (destination.sameDocument) return;
      // A query or a fragment may hold a secret, such as a single-sign-on code.
      going = navigationType === "reload" ? "reloaded" : `navigated to ${destination.url.replace(/[?#].*/, "")}`;
    },
    stop,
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
