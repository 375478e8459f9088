/** Finds, before a call's first write, what is already known to stop a later step. It sends nothing. */

import { Misfit } from "../values.ts";
import type { Step } from "./format.ts";
import { formOf, needed, requestOf } from "./requests.ts";
import type { Scope } from "./scope.ts";
import { fillPath, isRecord, namesIn } from "./templates.ts";

const isReady = (template: unknown, scope: Scope) => namesIn(template).every(scope.isKnown);

/** Without the members that wait for a later step's value. */
function readyPart<Part>(template: Part, scope: Scope): Part | undefined {
  if (!isRecord(template)) return isReady(template, scope) ? template : undefined;
  const members = Object.entries(template).map(([key, member]) => [key, readyPart(member, scope)]);
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

/** Throws what the step's request would. */
export function rehearseRequest(step: Step, scope: Scope): void {
  const { get, path = get, follow, submit, from, button, fields, extra, expect, errors, take, ...sent } = step;
  const sofar = (name: string) => (scope.isKnown(name) ? scope.lookup(name) : "x");
  needed(fillPath(path ?? "", sofar), path, scope);
  for (const name of namesIn([sent, fields, extra])) sofar(name);
  const ready = readyPart(sent, scope);
  const hasLink = follow?.from && scope.answerOf(follow.from) && isReady(follow, scope);
  requestOf({ ...ready, ...(hasLink ? { follow } : { get: "" }) }, scope);
  if (!from || !scope.answerOf(from) || !isReady([submit, button], scope)) return;
  try {
    const form = { submit, from, button, fields: readyPart(fields, scope), extra: readyPart(extra, scope) };
    formOf({ ...ready, ...form, path: path === undefined ? path : "" }, scope);
  } catch (thrown) {
    // The form may need a value that is still to come.
    if (thrown instanceof Misfit || isReady([fields, extra], scope)) throw thrown;
  }
}

/** Throws what those of the step's `take` would that need no answer of its own. */
export function rehearseTake({ take = {} }: Step, scope: Scope): void {
  for (const [name, reading] of Object.entries(take))
    if ((reading.from ? scope.answerOf(reading.from) : reading.value) && isReady(reading, scope))
      scope.read(name, reading);
}
