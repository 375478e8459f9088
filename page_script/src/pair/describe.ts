/** Asks the relay what a token opens. */

import type { Access } from "../api.ts";

/** What an app that is away, or of an earlier release, does not tell is null. */
export interface About {
  name: string | null;
  origin: string | null;
  access: Access | null;
  /** Seconds since the epoch, or null if it lasts until it is revoked. */
  expires: number | null;
  online: boolean;
}

/** A relay that has just started waits for its apps before it answers. */
const PATIENCE = 20_000;

/** Undefined if the relay did not say. */
export async function describe(token: string): Promise<About | "ended" | undefined> {
  try {
    const response = await fetch("pair", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ token }),
      signal: AbortSignal.timeout(PATIENCE),
    });
    const answer = await response.json();
    return answer.why === "ended" ? "ended" : response.ok ? answer : undefined;
  } catch {
    return undefined;
  }
}
