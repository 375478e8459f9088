/** What a share's level and the company's policy together say of a call. */

import { NAME_KEY } from "../backend.ts";
import { type Access, isReadOnly, verdict } from "../wire/access.ts";
import { Failure } from "../wire/failures.ts";
import { isObject, object } from "../wire/jsonrpc.ts";
import { alwaysAsks, denies, lower, namesTools, type Policy, wrappedNames } from "../wire/policy.ts";
import { SUFFIX } from "../wire/tickets.ts";
import type { Call } from "./call.ts";

export const namesOf = (tool: unknown): unknown[] => [object(tool).name, object(object(tool)._meta)[NAME_KEY]];

const callNames = ({ method, name, params, target }: Call): unknown[] =>
  method === "tools/call"
    ? [name, ...wrappedNames(name, params.arguments), ...namesOf(target?.tool), ...(target?.aliases ?? [])]
    : [];

/** Throws a `Failure` if the call may not run at all. */
export function ruling(policy: Policy, access: Access, call: Call): "run" | "ask" {
  if (namesTools(policy) && denies(policy, ...callNames(call))) {
    throw new Failure("denied", `${policy.by || "The company"} does not allow this tool.`, {
      advice: "The user cannot allow it either.",
    });
  }
  const byLevel = verdict(lower(policy, access), call.method, call.target?.tool);
  if (byLevel === "refuse") {
    throw new Failure("read_only", "This share is read-only.", { advice: "Ask the user for a share that can write." });
  }
  return mustAsk(policy, call) ? "ask" : byLevel;
}

export function mustAsk(policy: Policy, call: Call): boolean {
  if (!policy.ask.length) return false;
  const tool = call.target?.tool;
  // Redeeming a ticket only fetches the result of a call that was approved.
  const redeems = tool?.name.endsWith(SUFFIX) && isReadOnly(tool);
  return !redeems && alwaysAsks(policy, ...callNames(call));
}

export const isListed = (policy: Policy, access: Access, tool: unknown): boolean =>
  isObject(tool) && (access !== "read" || isReadOnly(tool)) && !denies(policy, ...namesOf(tool));
