/** The transport over plain HTTPS: a streamed response or polls down, and POSTs up. docs/protocol.md describes it. */

import { RELAY } from "../timeouts.ts";
import type { Connection, Listener, Route } from "../transport.ts";
import { pack } from "../wire/frames.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { join, MAX_BATCH, nextBatch, sizeOf } from "./batches.ts";
import { CROWDED, Hold, type HoldOwner, unloadTime } from "./hold.ts";

/** A hold that breaks sooner is a failure, and not one to be renewed in silence. In milliseconds. */
const SHORTEST_HOLD = 1000;
/** Requests that outlive their page may have 64 KiB in all, and a character takes up to three bytes. */
const KEEPALIVE = 20_000;
/** No proxy refuses a request of this many characters for its size. */
const SMALL = 4096;

/** Under `no-referrer`, a browser would hide the page's origin from a relay on that same origin. */
const OPTIONS: RequestInit = { method: "POST", cache: "no-store", priority: "high", referrerPolicy: "origin" };

/** A series of holds. While nothing is shared there is none, and each `hello` is a request of its own. */
export class HttpsConnection implements Connection, HoldOwner {
  readonly route: Route;
  readonly url: string;
  readonly #listener: Listener;
  #closed = false;
  #hello = "";
  #hold: Hold | undefined;
  /** A frame stays here until its POST is answered. */
  #outbox: string[] = [];
  /** The hold whose POST is under way. */
  #posting: Hold | undefined;
  /** What a POST may carry. A proxy may refuse a large one, with any status or by closing the connection. */
  #room = Infinity;

  constructor(route: Route, url: string, listener: Listener) {
    this.route = route;
    this.url = url;
    this.#listener = listener;
  }

  send(frame: string): void {
    if (frame.startsWith('{"t":"hello"')) this.#hello = frame;
    this.#outbox.push(frame);
    this.#flush();
  }

  close(): void {
    this.#closed = true;
    this.#hold?.stop();
    this.#sayBye();
  }

  /** The body is plain text, which needs no preflight. */
  async post(request: Json, frames: string[], init: RequestInit): Promise<Response> {
    const body = join([pack(request), ...frames]);
    const response = await this.route.fetch(this.url, { ...OPTIONS, body, ...init });
    if (response.status !== 200) throw Error();
    return response;
  }

  held(): void {
    this.#flush();
  }

  received(frame: string): void {
    this.#listener.received(frame);
  }

  ended(rests: boolean): void {
    const { handle, began } = this.#hold as Hold;
    if (rests) {
      this.#hold = undefined;
      return void this.#flush();
    }
    this.#sayBye();
    if (handle && Date.now() >= began + SHORTEST_HOLD) this.#listener.opened();
    else this.#listener.closed(this.route.timedOut);
  }

  /** One POST at a time, so that frames keep their order. */
  #flush(): void {
    const [hold, outbox] = [this.#hold, this.#outbox];
    if (!outbox.length || this.#closed) return;
    if (!hold) {
      // What else waits here is asked for again, or repeated, once the relay has the new connection.
      this.#outbox = [];
      this.#room = Infinity;
      this.#hold = new Hold(this, this.#hello);
    } else if (hold.handle && this.#posting !== hold) {
      this.#posting = hold;
      const timer = setTimeout(() => hold.end(false), RELAY);
      this.#sendBatch(hold, outbox)
        .then(() => {
          if (this.#posting === hold) this.#posting = undefined;
          this.#flush();
        }, hold.fail)
        .finally(() => clearTimeout(timer));
    }
  }

  /** Rejects if the hold is of no more use. */
  async #sendBatch(hold: Hold, outbox: string[]): Promise<void> {
    const frames = nextBatch(outbox, this.#room);
    // Other tabs may take the browser's last connection at any time. A large POST may be slow for its size.
    const crowded = setTimeout(() => sizeOf(frames) > SMALL || hold.makeRoom(), CROWDED);
    try {
      await this.#sendFrames(hold.handle, frames).finally(() => clearTimeout(crowded));
    } catch (problem) {
      if (hold !== this.#hold) return;
      if (frames.length > 1) {
        this.#room = sizeOf(frames) / 2;
        return;
      }
      // A browser hides the status of a proxy's refusal. A large frame is left out, so that other calls go on.
      if (sizeOf(frames) <= SMALL) throw problem;
      await unloadTime();
    }
    outbox.splice(0, frames.length);
  }

  async #sendFrames(handle: string, frames: string[], init: RequestInit = {}): Promise<void> {
    // Chromium counts a request as under way, and keeps its buffers, until the body is read.
    (await this.post({ t: "send", handle }, frames, init)).text().catch(() => {});
  }

  /** A page that unloads takes its POST with it, so those frames go again, in a request that outlives the page. */
  #sayBye(): void {
    const [handle, outbox] = [this.#hold?.handle, this.#outbox];
    this.#hold = undefined;
    this.#outbox = [];
    if (!handle) return;
    const [small, large]: [string[], string[]] = [[], []];
    let room = KEEPALIVE;
    for (const frame of outbox) {
      const fits = frame.length <= room;
      (fits ? small : large).push(frame);
      if (fits) room -= frame.length;
    }
    for (const frames of [[...small, pack({ t: "bye" })], large]) {
      const keepalive = frames !== large;
      while (frames.length) this.#sendFrames(handle, frames.splice(0, MAX_BATCH), { keepalive }).catch(() => {});
    }
  }
}
