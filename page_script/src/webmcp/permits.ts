/** Lets a tool that queues its calls ask, as each one's turn comes, whether that call may still start. */

import type { Failure } from "../wire/failures.ts";

/** By the signal of a call. Each calls `start` once the call may run or is refused, or else cancels the call. */
export const permits = new WeakMap<AbortSignal, ((start: (refusal?: Failure) => void) => void) | undefined>();

/** Resolves once the call may start, or is cancelled. A call that came through no gate needs no permit. */
export function permitted(signal: AbortSignal): Promise<unknown> {
  const permit = permits.get(signal);
  return new Promise((resolve, reject) => {
    if (!permit || signal.aborted) return resolve(null);
    signal.addEventListener("abort", resolve);
    permit((refusal) => (refusal ? reject(refusal) : resolve(null)));
  });
}
