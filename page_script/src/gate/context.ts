/** What all the shares behind one gate have in common. */

import type { ActivityLog } from "../activity.ts";
import type { Clock } from "../clock.ts";
import type { Questions } from "../questions.ts";
import type { Signal } from "../signals.ts";
import type { Policy } from "../wire/policy.ts";

/** The gate has one, and hands it to each share's guard and conversations. */
export interface GateContext {
  readonly clock: Clock;
  readonly questions: Questions;
  readonly activity: ActivityLog;
  /** Ends the shares that must not go on, such as after a change of login. */
  verify(): void;
  /** While true, hosts can list but not call or read. */
  paused: boolean;
  policy: Policy;
  /** That of the policy which the relay last gave this load. A request that names a later one waits. */
  revision: number;
  /** Asks the relay for its policy. */
  renew(): void;
  readonly policyChanged: Signal;
}
