/** Single-use stand-ins for `requestState`. The SDKs accept a replayed state and run the write again. */

import { fingerprint } from "../wire/access.ts";
import { randomId } from "../wire/tokens.ts";
import type { Call } from "./call.ts";

const LIFETIME = 600_000;
const MAX_HANDLES = 1000;

/** A call that waits for its host to come back with input. */
interface Parked {
  /** The server's own `requestState`. */
  state: unknown;
  /** The fingerprint of the tool for which the user allowed this call. */
  approved: string | undefined;
  host: string | undefined;
  binding: string;
  expires: number;
}

const binding = ({ method, params }: Call): string =>
  fingerprint([method, params.name, params.uri, params.arguments ?? {}]);

/** One share's handles. */
export class Handles {
  readonly #parked = new Map<unknown, Parked>();
  readonly #abandoned: (state: unknown) => void;

  /** `abandoned` hears of each state that no host will come back with. */
  constructor(abandoned: (state: unknown) => void) {
    this.#abandoned = abandoned;
  }

  mint(call: Call, state: unknown, now: number): string {
    if (this.#parked.size >= MAX_HANDLES) this.#drop(this.#parked.keys().next().value);
    const handle = randomId();
    const { approved, exchange } = call;
    const expires = now + LIFETIME;
    this.#parked.set(handle, { state, approved, host: exchange.envelope.host, binding: binding(call), expires });
    return handle;
  }

  redeem(call: Call, now: number): Parked | undefined {
    const parked = this.#parked.get(call.params.requestState);
    if (parked?.binding !== binding(call) || now >= parked.expires) return undefined;
    this.#parked.delete(call.params.requestState);
    return parked;
  }

  abandon(chosen = (_parked: Parked) => true): void {
    for (const [handle, parked] of this.#parked) if (chosen(parked)) this.#drop(handle);
  }

  #drop(handle: unknown): void {
    const state = this.#parked.get(handle)?.state;
    this.#parked.delete(handle);
    if (state != null) this.#abandoned(state);
  }
}
