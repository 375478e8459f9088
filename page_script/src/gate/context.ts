/** What all the shares behind one gate have in common. */

import type { ActivityLog } from "../activity.ts";
import type { Clock } from "../clock.ts";
import type { Questions } from "../questions.ts";

/** The gate has one, and hands it to each share's guard and conversations. */
export interface GateContext {
  readonly clock: Clock;
  readonly questions: Questions;
  readonly activity: ActivityLog;
  /** Ends the shares that must not go on, such as after a change of login. */
  verify(): void;
  /** While true, hosts can list but not call or read. */
  paused: boolean;
}
