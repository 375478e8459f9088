/** The time and timers. The gate and the link get both from a `Clock`, so that tests can run them on fake time. */

export type Cancel = () => void;

/** Timers run late in a hidden tab and after a sleep, and `now` does not. So `now` decides whether a deadline passed. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  callLater(delay: number, callback: () => void): Cancel;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  callLater(delay, callback) {
    const timer = setTimeout(callback, delay);
    return () => clearTimeout(timer);
  },
};
