/** What `loader.ts` leaves for the script. */

import type { ModelContext } from "./webmcp/types.ts";

/** `Pagewire.loading`. */
export interface Loading {
  tag: HTMLScriptElement;
  arrived(value?: unknown): void;
  /** Gives new frames a stand-in. */
  observer?: MutationObserver;
}

/** A window's `_pagewire`. */
export interface StandIn {
  /** The context, or the prototype of the browser's. */
  context: ModelContext;
  /** The context's own function, if the browser or a polyfill has one. It has had `calls` already. */
  register?: ModelContext["registerTool"];
  calls: (Parameters<ModelContext["registerTool"]> & { refused?: boolean })[];
}

/** Undefined if the page has no loader, or if a copy of the script has answered it. */
export const loading = (globalThis as { Pagewire?: { loading?: Loading } }).Pagewire?.loading;
