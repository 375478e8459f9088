/** Tells the shell who is signed in to a page that does not say so itself. */

import { cameThroughSignIn, leaveLastPage, takeLastPage } from "../arrival.ts";
import type { Engine } from "../servers/engine.ts";
import { watchForSigns } from "../signin.ts";
import { reportSign } from "../trace.ts";

/**
 * Returns a function that posts the account if it has changed, or `anew` in any case.
 * From a change until the shell's echo, `engine` refuses calls, since the shell let them in for the last account.
 */
export function reportAccounts(
  engine: Engine,
  post: (...message: unknown[]) => void,
  signal: AbortSignal,
): (anew?: boolean) => void {
  let wasLapsed = false;
  const report = (anew?: boolean) => {
    if (engine.declared) {
      engine.told = undefined;
      return;
    }
    // Tabs of one app must agree, so their own `sessionStorage` is left out.
    const { name, key, lapsed = false } = engine.login(["localStorage"]);
    if (key === engine.told && lapsed === wasLapsed && !anew) return;
    engine.told = key;
    wasLapsed = lapsed;
    post("account", name, key, lapsed);
  };
  const last = takeLastPage();
  if (cameThroughSignIn(last)) reportSign();
  watchForSigns(signal, !!last?.password, report);
  addEventListener("pagehide", leaveLastPage, { signal });
  engine.onAccount = report;
  return report;
}
