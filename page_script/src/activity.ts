/** What agents did, for the user to read. */

import type { Activity, Outcome } from "./api.ts";
import type { Clock } from "./clock.ts";
import type { Code, Fate } from "./wire/failures.ts";

const KEPT = 200;
export const MAX_NAME = 200;

export type Entry = { -readonly [Key in keyof Activity]: Activity[Key] } & { ticket?: string };

/** The latest entries, oldest first, and how many calls are running. It decides nothing. */
export class ActivityLog {
  entries: Entry[] = [];
  working = 0;
  readonly #clock: Clock;
  readonly #changed: () => void;

  constructor(clock: Clock, changed: () => void) {
    this.#clock = clock;
    this.#changed = changed;
  }

  begin(share: string, method: string, name: string): Entry {
    const entry: Entry = {
      time: this.#clock.now(),
      share,
      method: method.slice(0, MAX_NAME),
      name: name.slice(0, MAX_NAME),
      outcome: "running",
    };
    if (this.entries.push(entry) > KEPT) this.entries.shift();
    this.working++;
    this.#changed();
    return entry;
  }

  /** With a `ticket`, the next page may yet answer the call. */
  end(entry: Entry, outcome: Outcome, fate: Fate, code?: Code, ticket?: string): void {
    this.working--;
    if (ticket) entry.ticket = ticket;
    this.amend(entry, outcome, fate, code);
  }

  amend(entry: Entry, outcome: Outcome, fate: Fate, code?: Code): void {
    entry.outcome = outcome;
    entry.fate = fate;
    entry.code = code;
    this.#changed();
  }

  withTicket(ticket: unknown): Entry | undefined {
    return this.entries.find((entry) => entry.ticket && entry.ticket === ticket);
  }
}
