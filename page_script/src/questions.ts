/** What a page asks its user, and how long it waits. */

import type { Answer, Approval, Pairing, Question, Share } from "./api.ts";
import type { Clock } from "./clock.ts";
import { LAPSE } from "./timeouts.ts";

export type Decision = Answer | "lapsed";

/** The open questions. Whoever draws `waiting` answers them. */
export class Questions {
  waiting: Question[] = [];
  readonly #clock: Clock;
  readonly #changed: (urgent?: boolean) => void;

  constructor(clock: Clock, changed: (urgent?: boolean) => void) {
    this.#clock = clock;
    this.#changed = changed;
  }

  /** `onDecision` is called once. To take the question back, answer it with "deny". */
  open(share: Share, details: Approval | Pairing, onDecision: (decision: Decision) => void): Question {
    const lapses = this.#clock.now() + LAPSE;
    const settle = (decision: Decision) => {
      if (!this.waiting.includes(question)) return;
      cancel();
      this.waiting = this.waiting.filter((other) => other !== question);
      this.#changed();
      // The timer may be late, as in a hidden tab or after a sleep, so the clock decides.
      onDecision(this.#clock.now() < lapses ? decision : "lapsed");
    };
    const cancel = this.#clock.callLater(LAPSE, () => settle("lapsed"));
    const answer = (decision: Answer) => settle(decision === "once" || decision === "always" ? decision : "deny");
    const question = { ...details, share, lapses, answer };
    this.waiting = [...this.waiting, question];
    this.#changed(true);
    return question;
  }

  withdraw(chosen: (question: Question) => boolean): void {
    for (const question of this.waiting.filter(chosen)) question.answer("deny");
  }
}
