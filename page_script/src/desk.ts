/** What the user is asked and told: open questions and the activity log, with those who draw them. */

import type { Answer, Approval, Outcome, Pairing, Question, Share } from "./api.ts";
import type { Call, Entry } from "./gate/call.ts";
import { READS } from "./wire/access.ts";

/** Hosts give up and retry at 60 s. */
const LAPSE = 50_000;
const KEPT = 200;
const REDRAW = 100;

export class Desk {
  questions: Question[] = [];
  activity: Entry[] = [];
  working = 0;
  /** While true, whatever would be logged is refused. */
  paused = false;
  #listeners = new Set<() => void>();
  #redraw = 0;

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  changed(): void {
    this.#redraw ||= setTimeout(this.#tell, REDRAW);
  }

  #tell = (): void => {
    clearTimeout(this.#redraw);
    this.#redraw = 0;
    for (const listener of this.#listeners) listener();
  };

  /** `keep` is given a function that takes the question back. */
  ask(share: Share, details: Approval | Pairing, keep: (withdraw: () => void) => void): Promise<Answer | "lapsed"> {
    return new Promise((resolve) => {
      const lapses = Date.now() + LAPSE;
      const settle = (reply: Answer | "lapsed") => {
        clearTimeout(timer);
        this.questions = this.questions.filter((other) => other !== question);
        this.changed();
        // A hidden tab's timers run late, so the clock decides.
        resolve(Date.now() < lapses ? reply : "lapsed");
      };
      const timer = setTimeout(settle, LAPSE, "lapsed");
      const answer = (reply: Answer) => settle(reply === "once" || reply === "always" ? reply : "deny");
      const question = { ...details, share, lapses, answer };
      this.questions = [...this.questions, question];
      // A host waits on this, and a hidden tab's timers run late.
      queueMicrotask(this.#tell);
      keep(() => settle("deny"));
    });
  }

  begin(share: Share, { method, params }: Call): Entry | undefined {
    if (READS.has(method) && method !== "prompts/get" && method !== "resources/read") return undefined;
    const name = String(params.name ?? params.uri ?? "").slice(0, 200);
    const entry: Entry = {
      time: Date.now(),
      share: share.name,
      method: method.slice(0, 200),
      name,
      outcome: "running",
    };
    if (this.activity.push(entry) > KEPT) this.activity.shift();
    this.working++;
    this.changed();
    return entry;
  }

  end(entry: Entry, outcome: Outcome): void {
    entry.outcome = outcome;
    this.working--;
    this.changed();
  }
}
