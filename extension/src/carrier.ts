/**
 * The content script, in a world that the page cannot reach. It carries the bridge between one document and the worker.
 * The browser tells the worker which tab, frame and origin that is, so nothing here names them.
 */

import { DOWN, HANG_UP, KEEP, type Order, type Report, UP } from "./messages.ts";

interface NavigateEvent extends Event {
  destination: { url: string; sameDocument: boolean };
  formData: unknown;
  userInitiated: boolean;
}

/** It outlasts one run of this script, since the worker runs it again whenever it has no connection from the page. */
interface Kept {
  port?: chrome.runtime.Port;
  listening?: AbortController;
  touched: boolean;
  typed: boolean;
}

const RECONNECT = 200;

const scope = globalThis as { pagewire?: Kept; navigation?: EventTarget };
// What the user did in a page before this script came is unknown.
const used = document.readyState !== "loading" && navigator.userActivation.hasBeenActive;
scope.pagewire ??= { touched: used, typed: used };
const kept = scope.pagewire;

const deliver = (detail: string) => document.dispatchEvent(new CustomEvent(DOWN, { detail }));

function report(message: Report): void {
  try {
    kept.port?.postMessage(message);
  } catch {
    // The extension was reloaded or removed, which fires no event here.
    kept.port = undefined;
  }
}

function mark(chunk: string | null): void {
  try {
    if (chunk) sessionStorage.setItem(KEEP, chunk);
    else sessionStorage.removeItem(KEEP);
  } catch {
    // Where storage is blocked, the chunk comes only once the document has joined.
  }
}

const reportUse = () => report({ touched: kept.touched, typed: kept.typed });

function connect(): void {
  if (kept.port || !chrome.runtime?.id || (document as { prerendering?: boolean }).prerendering) return;
  const port = chrome.runtime.connect({ name: "page" });
  let dismissed = false;
  kept.port = port;
  port.onMessage.addListener((order: Order) => {
    if (order === null) dismissed = true;
    else if (typeof order === "string") deliver(order);
    else mark(order.keep);
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    if (kept.port !== port) return;
    kept.port = undefined;
    deliver(HANG_UP);
    // This wakes a worker that the browser has stopped.
    if (!dismissed) setTimeout(connect, RECONNECT);
  });
  reportUse();
}

function listen(signal: AbortSignal): void {
  const note = (what: "touched" | "typed") => (event: Event) => {
    if (!event.isTrusted || kept[what]) return;
    kept.touched = kept[what] = true;
    reportUse();
  };
  const options = { capture: true, passive: true, signal };
  for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, note("touched"), options);
  addEventListener("input", note("typed"), options);
  // Keys that go to a frame of the page, as to many editors, are not heard here.
  addEventListener("blur", (event) => document.activeElement?.localName === "iframe" && note("typed")(event), options);

  const forward = ({ detail }: CustomEvent<unknown>) => typeof detail === "string" && report(detail);
  document.addEventListener(UP, forward as unknown as EventListener, { signal });
  document.addEventListener("prerenderingchange", connect, { signal });

  const leave = ({ destination: { url, sameDocument }, userInitiated, formData, isTrusted }: NavigateEvent) => {
    if (sameDocument || !isTrusted) return;
    report({ going: url, byLink: userInitiated && !formData && new URL(url).origin !== location.origin });
  };
  scope.navigation?.addEventListener("navigate", leave as EventListener, { signal });

  // The browser closes the port of a page that it keeps for the Back button.
  const comeBack = ({ persisted, isTrusted }: PageTransitionEvent) => {
    if (!persisted || !isTrusted) return;
    kept.port?.disconnect();
    kept.port = undefined;
    connect();
  };
  addEventListener("pageshow", comeBack, { signal });
}

kept.listening?.abort();
kept.listening = new AbortController();
listen(kept.listening.signal);
reportUse();
connect();
