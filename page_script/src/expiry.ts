/** Keeps shares' expiries true when the app's clock is wrong, or is set while it runs. */

import type { Clock } from "./clock.ts";

/** Clocks that differ by less than this many milliseconds agree. */
const TOLERANCE = 2000;

/**
 * A share ends at a fixed moment of the relay's clock: its `expires` plus `skew`. Whenever the app's clock proves to
 * have moved, `skew` and every `expires` move in opposite ways, so that moment stays.
 */
export class ExpiryClock {
  /** The relay's time less the app's. Undefined until a relay was first reached. */
  skew: number | undefined;
  /** False from a new load or a jump until the relay has told the time again. */
  synced = false;
  readonly #clock: Clock;
  readonly #uptime: (() => number) | undefined;
  readonly #shares: () => { expires: number; since?: number }[];
  #boot: number | undefined;
  #checked = 0;

  constructor(clock: Clock, uptime: (() => number) | undefined, shares: () => { expires: number; since?: number }[]) {
    this.#clock = clock;
    this.#uptime = uptime;
    this.#shares = shares;
  }

  /** Begins a new load, with the skew that its shares were saved under. */
  reset(skew: number | undefined): void {
    this.skew = skew;
    this.synced = false;
    this.#boot = undefined;
  }

  /** True if the clock has jumped. Only the relay can tell a sleep from a setting, and it refuses what has expired. */
  noticeJump(): boolean {
    const now = this.#clock.now();
    // This runs for every frame.
    if (!this.#uptime || (this.#boot !== undefined && Math.abs(now - this.#checked) < TOLERANCE / 4)) return false;
    this.#checked = now;
    const boot = now - this.#uptime();
    const jump = boot - (this.#boot ?? boot);
    this.#boot = boot;
    if (Math.abs(jump) < TOLERANCE) return false;
    this.#move(jump);
    this.synced = false;
    return true;
  }

  /** Takes the relay's time. True if the relay must be told the expiries again. */
  sync(relayNow: number): boolean {
    this.synced = true;
    const error = relayNow - this.#clock.now() - (this.skew ?? 0);
    const wrong = Math.abs(error) >= TOLERANCE;
    if (this.skew !== undefined) {
      if (wrong) this.#move(-error);
      return false;
    }
    this.skew = wrong ? error : 0;
    return wrong;
  }

  /** An expiry as the relay's row has it, in seconds. */
  onRelay(expires: number): number {
    return Math.ceil((expires + (this.skew ?? 0)) / 1000);
  }

  #move(by: number): void {
    const whole = Math.round(by);
    for (const share of this.#shares()) {
      share.expires += whole;
      if (share.since) share.since += whole;
    }
    if (this.skew !== undefined) this.skew -= whole;
  }
}
