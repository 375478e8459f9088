/** One stay of the relay's holder, as the page sees it: a streamed response down, or else polls. */

import type { Route } from "../transport.ts";
import { pack, unpack } from "../wire/frames.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { batchReader } from "./batches.ts";
import { ConnectionSlot } from "./slot.ts";

/** How long a stream may lag behind the answer to `find`, and not count as held back, in milliseconds. */
const STREAM_TIME = 250;
/** Between the polls of a tab that may keep no connection open. */
const SHORT_POLLS = 1000;
const UNLOAD_TIME = 200;
/** A POST that is unanswered for this long is taken to wait for a connection that a stream or a poll has. */
export const CROWDED = 3000;

export const BEAT = pack({ t: "beat" });
const REST = pack({ t: "rest" });

/** What a hold needs of its connection. */
export interface HoldOwner {
  readonly route: Route;
  readonly url: string;
  /** Rejects unless the status is 200. */
  post(request: Json, frames: string[], init: RequestInit): Promise<Response>;
  send(frame: string): void;
  /** The hold has its handle. */
  held(): void;
  received(frame: string): void;
  /** Called once. If it `rests`, the relay has said that nothing needs holding. */
  ended(rests: boolean): void;
}

const sleep = (delay: number) => new Promise((resolve) => setTimeout(resolve, delay));
/** A browser cancels a page's requests just before it tells the page to unload, which sends its last frames again. */
export const unloadTime = () => sleep(UNLOAD_TIME);
const handleIn = (frame = "") => frame.startsWith('{"t":"held"') && (unpack(frame)[0].handle as string);

export class Hold {
  handle = "";
  readonly began = Date.now();
  readonly #owner: HoldOwner;
  readonly #slot: ConnectionSlot;
  readonly #streaming = new AbortController();
  readonly #over = new AbortController();
  /** A POST has got through beside the stream. */
  #hasRoom = false;
  #polls = false;

  constructor(owner: HoldOwner, hello: string) {
    this.#owner = owner;
    this.#slot = new ConnectionSlot(owner.url, () => this.handle && this.#poll(this.handle));
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "-");
    this.#stream(id, hello).then(
      () => this.#streaming.signal.aborted || this.end(false),
      () => this.#streaming.signal.aborted || this.fail(),
    );
    this.#find(id, hello).catch(() => this.handle || this.fail());
    // The stream may have the last connection, which `find` needs. The relay goes on without it.
    sleep(6 * STREAM_TIME).then(() => this.handle || this.#slot.isGranted || this.#streaming.abort());
    sleep(CROWDED).then(() => this.#hasRoom || this.makeRoom());
  }

  /** Tabs of the site's other origins share the browser's connections, and `ConnectionSlot` cannot hear them. */
  makeRoom(): void {
    if (this.#over.signal.aborted) return;
    this.#slot.release();
    if (this.handle) this.#poll(this.handle);
    else this.#streaming.abort();
  }

  /** Its owner hears nothing more. */
  stop(): void {
    if (!this.#over.signal.aborted) this.#slot.leave();
    this.#over.abort();
    this.#streaming.abort();
  }

  end(rests: boolean): void {
    if (this.#over.signal.aborted) return;
    this.stop();
    this.#owner.ended(rests);
  }

  fail = (): void => void unloadTime().then(() => this.end(false));

  async #stream(id: string, hello: string): Promise<void> {
    const { signal } = this.#streaming;
    const { body } = await this.#owner.post({ t: "open", id }, [hello], { signal });
    const [reader, feed] = [(body as ReadableStream<Uint8Array>).getReader(), batchReader()];
    for (let piece = await reader.read(); !piece.done && !signal.aborted; piece = await reader.read()) {
      let isAsked = false;
      for (const frame of feed(piece.value)) {
        const handle = handleIn(frame);
        if (handle) this.#take(handle, "https-stream");
        else if (frame === BEAT) isAsked = true;
        else this.#hasRoom = true;
        this.#deliver(frame);
      }
      if (!isAsked || signal.aborted) continue;
      if (this.#slot.isGranted) this.#owner.send(BEAT);
      else this.#poll(this.handle);
    }
  }

  /** Takes over from a stream that a proxy holds back. */
  async #find(id: string, hello: string): Promise<void> {
    let handle: string | false = false;
    for (let attempt = 1; ; attempt++) {
      await sleep(STREAM_TIME * (handle ? 1 : Math.min(attempt, 4)));
      if (this.handle || this.#over.signal.aborted) return;
      if (handle) return this.#poll(handle);
      handle = handleIn((await this.#ask({ t: "find", id }, [hello]))[0]);
    }
  }

  #poll(handle: string): void {
    if (this.#polls) return;
    this.#polls = true;
    const isInUse = this.handle && this.#hasRoom;
    this.#take(handle, "https-polling");
    const loop = async () => {
      for (let n = 1; !this.#over.signal.aborted; n++) {
        const now = !this.#slot.isGranted;
        const frames = await this.#ask({ t: "poll", handle, n, now }, []);
        this.#streaming.abort();
        for (const frame of frames) this.#deliver(frame);
        if (now && !frames.length) await sleep(SHORT_POLLS);
      }
    };
    // The end of a stream in use would end the hold, so the relay must first have a poll.
    if (!isInUse) this.#streaming.abort();
    loop().catch(this.fail);
  }

  async #ask(request: Json, frames: string[]): Promise<string[]> {
    const response = await this.#owner.post(request, frames, { signal: this.#over.signal });
    this.#hasRoom = true;
    return batchReader()(new Uint8Array(await response.arrayBuffer()));
  }

  #take(handle: string, name: Route["name"]): void {
    this.handle = handle;
    this.#owner.route.name = name;
    this.#owner.held();
  }

  #deliver(frame: string): void {
    if (this.#over.signal.aborted) return;
    if (frame === BEAT) this.#slot.announce();
    // The link ignores the transport's own frames, and takes any as a sign of life.
    this.#owner.received(frame);
    if (frame === REST) this.end(true);
  }
}
