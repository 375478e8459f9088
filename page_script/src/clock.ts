/** The time and timers. The gate and the link get both from a `Clock`, so that tests can run them on fake time. */

export type Cancel = () => void;

/** Timers run late in a hidden tab and after a sleep, and `now` does not. So `now` decides whether a deadline passed. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Like `now`, but it does not go back when the clock is set back. */
  steady(): number;
  callLater(delay: number, callback: () => void): Cancel;
}

const JITTER = 250;
let lastNow = 0;
let lastBoot = 0;
let setBack = 0;

export const systemClock: Clock = {
  now: () => Date.now(),
  steady() {
    const now = Date.now();
    // A call reads this several times within a millisecond.
    if (now === lastNow) return now + setBack;
    lastNow = now;
    const boot = now - performance.now();
    if (boot < lastBoot - JITTER) setBack += lastBoot - boot;
    lastBoot = boot;
    return now + setBack;
  },
  callLater(delay, callback) {
    const timer = setTimeout(callback, delay);
    return () => clearTimeout(timer);
  },
};
