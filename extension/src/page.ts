/** The worker's connection to one document in a tab's main frame. */

import type { Order } from "./messages.ts";
import { run } from "./sites.ts";
import { ignore } from "./turns.ts";

/** From the clock, so that a restarted worker uses no number again. */
let wires = Date.now();

export class Page {
  readonly wire = ++wires;
  typed = false;
  readonly tabId: number;
  readonly origin: string;
  readonly #documentId: string;
  readonly #port: chrome.runtime.Port;
  #sending: Promise<unknown> = Promise.resolve();

  private constructor(port: chrome.runtime.Port, tabId: number, origin: string, documentId: string) {
    this.#port = port;
    this.tabId = tabId;
    this.origin = origin;
    this.#documentId = documentId;
  }

  /** All that identifies the page comes from the browser. */
  static of(port: chrome.runtime.Port): Page | undefined {
    const { tab, frameId, origin, documentId } = port.sender ?? {};
    if (tab?.id === undefined || tab.incognito || frameId !== 0 || !origin || !documentId) return;
    return new Page(port, tab.id, origin, documentId);
  }

  send(text: string): void {
    this.#post(text);
  }

  /** Later messages wait until the chunk has run. */
  bring(chunk: string): void {
    this.#then(() => run(this.tabId, this.#documentId, [`pagewire-${chunk}.js`]));
  }

  /** Marks the tab, so that its next documents run the chunk before their own scripts. */
  keep(chunk: string | null): void {
    this.#post({ keep: chunk });
  }

  /** Closes the connection, and tells the carrier to make no other. */
  dismiss(): void {
    this.#post(null);
    this.#then(() => this.#port.disconnect());
  }

  #post(order: Order): void {
    this.#then(() => this.#port.postMessage(order));
  }

  #then(job: () => unknown): void {
    this.#sending = this.#sending.then(job).catch(ignore);
  }
}
